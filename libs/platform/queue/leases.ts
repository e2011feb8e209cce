import { sql } from 'drizzle-orm';
import { bigints, type Db } from '#libs/platform/db/database';
import { type BacklogRow, givenRows, givenValues, storedRowColumns } from './backlog.js';
import type { Job } from './packing.js';

/** In `batches.fed_by`, for a batch that no feeder made. */
const HANDED_OVER = 'hand-over';

/** The leases that this process holds on batches. A lease keeps other processes from working on the same batch. */
export class Leases {
  /**
   * When each lease ends, by this process's monotonic clock. It is counted from before the query was sent, so it is
   * never later than the end that the database has recorded.
   */
  private readonly validUntil = new Map<number, number>();

  constructor(
    private readonly db: Db,
    private readonly queue: string,
    private readonly leaseMs: number,
  ) {}

  /** It does not count from `now()`, which is the start of the transaction and may be long before the lease is asked for. */
  private get expiry() {
    return sql`statement_timestamp() + make_interval(secs => ${this.leaseMs / 1000})`;
  }

  /**
   * Leases a batch. Returns undefined if the batch is leased or closed already, or belongs to another queue. That can
   * happen because a job can outlive its batch, and a database that is restored or fails over uses ids again.
   */
  async take(batchId: number): Promise<Job | undefined> {
    const askedAt = performance.now();
    // This commit waits for the disk, unlike the feeder's. Otherwise, after a crash, the database could give the same
    // id to a new batch while this process still believes that it holds the lease.
    const [row] = await this.db.hot.query<Job>(sql`
      update batches set lease_until = ${this.expiry} where id = ${batchId} and queue = ${this.queue} and lease_until is null
      returning ${storedRowColumns}, flow_runs as "flowRuns"`);
    if (row) this.validUntil.set(batchId, askedAt + this.leaseMs);
    return row;
  }

  /**
   * Makes a leased batch of each row whose line has no other work waiting. The transaction's commit must wait for the
   * disk, for the reason that `take` gives.
   */
  async takeNew(tx: Db, rows: BacklogRow[]): Promise<Job[]> {
    const askedAt = performance.now();
    const inLine = sql`queue = ${this.queue} and lane = given.lane and priority = given.priority`;
    // The ordered look-up keeps PostgreSQL on the index, however long it believes the backlog to be.
    const batches = await tx.query<Job>(sql`
      insert into batches (queue, lane, priority, flow, item_ids, size, due_at, deadline, failures, fed_by, lease_until)
      select ${givenValues}, ${HANDED_OVER}, ${this.expiry} from ${givenRows(rows)}
      where (select id from backlog where ${inLine} and ready order by flow limit 1) is null
        and not exists (select from batches where ${inLine} and size > 0 offset 0)
        and not exists (select from queue_pauses where queue = ${this.queue})
      returning ${storedRowColumns}`);
    tx.afterCommit(() => {
      for (const { id } of batches) this.validUntil.set(id, askedAt + this.leaseMs);
    });
    return batches;
  }

  holds(batchId: number): boolean {
    return performance.now() < (this.validUntil.get(batchId) ?? 0);
  }

  forget(batchId: number): void {
    this.validUntil.delete(batchId);
  }

  async renew(): Promise<void> {
    if (this.validUntil.size === 0) return;
    const askedAt = performance.now();
    const renewed = await this.db.query<{ id: number }>(sql`
      update batches set lease_until = ${this.expiry}
      where id = any(array(
        select id from batches where id = any(${bigints([...this.validUntil.keys()])}) and queue = ${this.queue}
        for update skip locked))
      returning id`);
    for (const { id } of renewed)
      if (this.validUntil.has(id)) this.validUntil.set(id, askedAt + this.leaseMs);
  }
}
