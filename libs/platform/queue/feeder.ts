import { randomUUID } from 'node:crypto';
import { chunksOf, groupBy } from '#libs/platform/runtime/collections';
import { announceDelayed, keyOfLine, type Line, WakeUps } from './wake-ups.js';
import { insertBacklogRows, MAX_JOB_SIZE } from './backlog.js';
import type { QueueContext } from './context.js';
import {
  type DueLine,
  findDueLines,
  insertBatches,
  surveyLines,
  takeFromFlows,
  takeOverdue,
} from './feeder-queries.js';
import { jobIdOf, type WorkHandler } from './handler.js';
import { packJobs, packShares } from './packing.js';
import { isTrickle, Trickles } from './trickles.js';
import { type Allotment, JOBS_AHEAD, planTurns } from './turns.js';

/** This bounds the ids that one transaction holds in memory. */
const LINES_AT_ONCE = 200;

type OpenLine = Line & Allotment & { jobSize: number };
/** From a closed line only rows whose deadline has passed are taken, so that no item waits for ever. */
type ClosedLine = Line & { maxJobs: number; items: number };

/**
 * Moves due backlog rows into batches, and adds a BullMQ job for each batch. It stays only a few batches ahead of the
 * workers, so Redis holds just seconds of work. One transaction serves all the lines that have work.
 */
export class Feeder {
  private readonly id = randomUUID();
  private wakeUps = new WakeUps();
  private everyLineAt = 0;
  /** For each line in which flows compete, the one that had the last turn. */
  private readonly lastTurns = new Map<string, string>();
  private readonly trickles = new Trickles((line) => {
    this.wakeUps.addLine(line);
    this.wake();
  });

  /** @param wake Asks for another pass. */
  constructor(
    private readonly context: QueueContext,
    private readonly handler: WorkHandler,
    private readonly wake: () => void,
  ) {}

  /** Notes where a signal says that the next pass should look. */
  notice(payload?: string): void {
    this.wakeUps.add(payload);
  }

  async runOnce(): Promise<void> {
    if (!this.context.broker.isReady()) return;
    try {
      await this.serve(await this.linesToServe());
    } catch (error) {
      this.wakeUps.everyLine = true;
      throw error;
    }
  }

  private async linesToServe(): Promise<Line[]> {
    const { queueDb, settings } = this.context;
    const { queue } = this.handler;
    const { wakeUps } = this;
    this.wakeUps = new WakeUps();
    // A signal can be lost, so every line is looked at in each poll, and as often if signals leave no time for polls.
    const everyLine = wakeUps.everyLine || wakeUps.isEmpty || performance.now() > this.everyLineAt;
    if (everyLine) this.everyLineAt = performance.now() + settings.pollMs;
    if (everyLine || wakeUps.delayedWork) {
      const { lines, hasMore } = await findDueLines(queueDb.hot, queue, everyLine);
      for (const line of lines) wakeUps.addLine(line);
      if (hasMore) announceDelayed(queueDb, queue);
    }
    return wakeUps.lines.filter((line) => !this.trickles.isGathering(line));
  }

  private async serve(lines: Line[]): Promise<void> {
    const failures: unknown[] = [];
    for (const some of chunksOf(lines, LINES_AT_ONCE)) {
      const open: OpenLine[] = [];
      const closed: ClosedLine[] = [];
      const planning = (await this.survey(some)).map(async (due) => {
        const jobSize = due.paused ? 0 : Math.min(MAX_JOB_SIZE, await this.handler.jobSize(due.lane));
        if (jobSize > 0) open.push(...this.planOpen(due, jobSize));
        else closed.push(...planClosed(due));
      });
      // A lane whose job size cannot be found must not keep the others from being served.
      for (const result of await Promise.allSettled(planning))
        if (result.status === 'rejected') failures.push(result.reason);
      if (open.length + closed.length > 0) await this.feed(open, closed);
    }
    if (failures.length > 0) throw failures[0];
  }

  private async survey(lines: Line[]): Promise<DueLine[]> {
    const asked = lines.map((line) => ({ ...line, after: this.lastTurns.get(keyOfLine(line)) ?? '' }));
    const found = await surveyLines(this.context.queueDb.hot, this.handler.queue, this.id, asked);
    return found.filter((line) => {
      if (line.flows.length === 0 && line.flowsOut.length === 0) this.lastTurns.delete(keyOfLine(line));
      return line.flows.length > 0;
    });
  }

  private planOpen(due: DueLine, jobSize: number): OpenLine[] {
    const { lane, priority } = due;
    const { allotments, last } = planTurns(due, jobSize);
    if (last !== undefined) this.lastTurns.set(keyOfLine(due), last);
    if (isTrickle(due, jobSize)) this.trickles.gather(due);
    return allotments.map((allotment) => ({ ...allotment, lane, priority, jobSize }));
  }

  private async feed(open: OpenLine[], closed: ClosedLine[]): Promise<void> {
    const { queueDb, broker } = this.context;
    const { queue } = this.handler;
    const shares = open.flatMap(({ lane, priority, shares }) =>
      [...shares].map(([flow, items]) => ({ lane, priority, flow, items })),
    );
    const batches = await queueDb.hot.transaction(
      async (tx) => {
        const taken = await Promise.all([takeFromFlows(tx, queue, shares), takeOverdue(tx, queue, closed)]);
        const rowsByLine = groupBy(taken.flat(), keyOfLine);
        const rowsOf = (line: Line) => rowsByLine.get(keyOfLine(line)) ?? [];
        const packed = [
          ...open.map((line) => packShares(rowsOf(line), line, line.jobSize)),
          ...closed.map((line) => packJobs(rowsOf(line), MAX_JOB_SIZE, line.maxJobs)),
        ];
        const jobs = packed.flatMap(({ jobs }) => jobs);
        await insertBacklogRows(
          tx,
          packed.flatMap(({ leftovers }) => leftovers),
        );
        return jobs.length === 0 ? [] : insertBatches(tx, this.id, jobs);
      },
      { durable: false },
    );
    if (batches.length === 0) return;
    const jobs = batches.map(({ id, lane, priority, size }) => ({
      name: 'batch',
      data: { batchId: id, lane, size },
      // BullMQ runs a job with no priority before all others, so every job gets one.
      opts: { jobId: jobIdOf(id), priority: priority + 1 },
    }));
    await broker.call(queue, (jobQueue) => jobQueue.addBulk(jobs));
  }
}

function planClosed({ lane, priority, flowsOut }: DueLine): ClosedLine[] {
  const maxJobs = JOBS_AHEAD - flowsOut.length;
  return maxJobs > 0 ? [{ lane, priority, maxJobs, items: maxJobs * MAX_JOB_SIZE }] : [];
}
