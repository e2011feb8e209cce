// A batch costs a dozen statements and a job, however few items it has. When small commits follow each other so fast
// that the last batch has not even started, the feeder leaves their line alone for a moment and then makes one batch.
import { HIGH } from '#libs/platform/contracts/priorities';
import type { LineState } from './turns.js';
import { keyOfLine, type Line } from './wake-ups.js';

export const GATHER_MS = 25;

/** Urgent work never counts, because it must not wait. */
export const isTrickle = ({ priority, flows, flowsOut }: Line & LineState, jobSize: number) =>
  priority !== HIGH &&
  flowsOut.length > 0 &&
  flows.reduce((sum, { items }) => sum + (items ?? Infinity), 0) < jobSize;

/** The lines in which a feeder is letting items gather. */
export class Trickles {
  private readonly keys = new Set<string>();

  /** @param onGathered Has the feeder look at the line again, since it has ignored the line's signals meanwhile. */
  constructor(private readonly onGathered: (line: Line) => void) {}

  isGathering(line: Line): boolean {
    return this.keys.has(keyOfLine(line));
  }

  gather(line: Line): void {
    const key = keyOfLine(line);
    this.keys.add(key);
    setTimeout(() => {
      this.keys.delete(key);
      this.onGathered(line);
    }, GATHER_MS).unref();
  }
}
