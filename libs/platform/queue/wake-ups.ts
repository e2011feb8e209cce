// The signals that wake a queue's feeders. A signal names where work may be waiting, so that a feeder need not look at
// a thousand lanes to serve one. A signal that names nothing, as all of release 0.1.0's do, means every lane.
import { PRIORITIES, type Rank, rankOf } from '#libs/platform/contracts/priorities';
import type { Db } from '#libs/platform/db/database';

/** One lane at one priority. The work in it waits in line together. */
export interface Line {
  lane: string;
  priority: Rank;
}

export const workTopic = (queue: string) => `work:${queue}`;

const DELAYED_WORK = 'due';

export const keyOfLine = ({ lane, priority }: Line) => `${priority}${lane}`;
const lineOfKey = (key: string): Line => ({ lane: key.slice(1), priority: Number(key[0]) as Rank });

/** Tells the feeders that a line has new work, or room for more. */
export const announceLine = (db: Db, line: Line & { queue: string }) =>
  db.announce(workTopic(line.queue), keyOfLine(line));

/** Tells the feeders to look at a lane at every priority or, if none is named, at all lanes. */
export function announceLane(db: Db, queue: string, lane: string | undefined): void {
  if (lane === undefined) db.announce(workTopic(queue));
  else for (const priority of PRIORITIES) announceLine(db, { queue, lane, priority: rankOf(priority) });
}

/** Tells the feeders that work which was queued for later may have come due. */
export const announceDelayed = (db: Db, queue: string) => db.announce(workTopic(queue), DELAYED_WORK);

/** What a feeder has been told since its last pass. */
export class WakeUps {
  private readonly keys = new Set<string>();
  everyLine = false;
  delayedWork = false;

  add(payload?: string): void {
    if (!payload) this.everyLine = true;
    else if (payload === DELAYED_WORK) this.delayedWork = true;
    else this.keys.add(payload);
  }

  addLine(line: Line): void {
    this.keys.add(keyOfLine(line));
  }

  get isEmpty(): boolean {
    return !this.everyLine && !this.delayedWork && this.keys.size === 0;
  }

  /** The most urgent come first. */
  get lines(): Line[] {
    return [...this.keys].map(lineOfKey).sort((one, other) => one.priority - other.priority);
  }
}
