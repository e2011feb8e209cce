import type { Rank } from '#libs/platform/contracts/priorities';
import type { Db } from '#libs/platform/db/database';

export interface UnfinishedItem {
  id: number;
  deadline?: number;
}

/**
 * A batch that this process has leased. If the process dies, the items are processed again, so a handler must skip
 * those that are already done.
 */
export interface Batch {
  id: number;
  queue: string;
  lane: string;
  priority: Rank;
  /** In the order in which to start them. */
  itemIds: number[];
  /** The flow that an item waited in, for a handler that queues it again. */
  flowOf(id: number): string;
  /** The database, through the connections that suit the batch's priority. */
  db: Db;
  /** Aborted when the process begins to shut down. The handler should then start no further item. */
  stopping: AbortSignal;
  /** False once another process may have taken the items. */
  holdsLease(): boolean;
  /** Tells the feeder that this batch has no unstarted items left, so that it can make the line's next batch. */
  announceRoom(): void;
  /**
   * Closes the batch, and returns the unfinished items to the backlog. It throws if the lease was lost, which rolls
   * back whatever else the transaction wrote.
   */
  finish(tx: Db, unfinished?: UnfinishedItem[]): Promise<void>;
  /** Closes a batch whose items are all done and committed. Batches that end at about the same time share one write. */
  close(): Promise<void>;
  /** Returns items to the front of their flows. Call it in the transaction that closes the batch. */
  putBack(tx: Db, unfinished: UnfinishedItem[]): Promise<void>;
}

export class LeaseLostError extends Error {}

export interface WorkHandler {
  queue: string;
  /** How many batches one process works on at once. */
  concurrency: number;
  /** How many items a job for this lane should hold. Zero closes the lane. */
  jobSize(lane: string): number | Promise<number>;
  /** Must end by calling `batch.finish` or `batch.close`. If it throws, the items go back to the backlog. */
  process(batch: Batch): Promise<void>;
  /** Records that one item fails every time it is processed. Without it, the item is retried slowly for ever. */
  abandon?(tx: Db, itemId: number): Promise<void>;
}

// BullMQ refuses an id that is all digits.
export const jobIdOf = (batchId: number) => `b${batchId}`;
