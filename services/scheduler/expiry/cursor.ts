import { eq, sql } from 'drizzle-orm';
import { belongsTo, type Position, rowsAfter, forceIndexOrder } from '#libs/features/expiry/ranges';
import { expiryBatches, expirySweeps } from '#libs/features/expiry/tables';
import { LOW } from '#libs/platform/contracts/priorities';
import type { Db } from '#libs/platform/db/database';
import { enqueue } from '#libs/platform/queue/backlog';
import { only } from '#libs/platform/runtime/collections';

export const EXPIRY_QUEUE = 'expiry';
/** Under the 1 MB that common proxies take by default, with room for escapes. */
const MAX_BATCH_BYTES = 900_000;
/** The keys and punctuation of an item in a webhook, with a `null` for each optional field. */
const ITEM_FRAME_BYTES = 49;
/** An item has the key `tenant` only if it has a tenant. */
const TENANT_FRAME_BYTES = 12;

export type Sweep = typeof expirySweeps.$inferSelect;

interface BatchRange {
  span: number;
  size: number;
  bytes: number;
  throughAt: number;
  throughSeq: number;
}

async function measure(tx: Db, sweep: Sweep, position: Position, limit: number): Promise<BatchRange> {
  const ranges = await tx.query<BatchRange>(sql`
    select count(*) as span, count(*) filter (where ${belongsTo(sweep)}) as size,
      coalesce(sum(${ITEM_FRAME_BYTES}::int + octet_length(i.id) + coalesce(octet_length(i.user_id), 0)
        + coalesce(octet_length(i.tenant) + ${TENANT_FRAME_BYTES}::int, 0)
        + coalesce(octet_length(i.group_name), 0) + coalesce(octet_length(i.data), 0)), 0) as bytes,
      ${sweep.groupName === null ? sql`max(i.sweep_at)` : sql`0`} as "throughAt", (array_agg(i.seq))[count(*)] as "throughSeq"
    from ${rowsAfter(sweep, position, limit)} i`);
  return only(ranges);
}

export interface BatchLimits {
  batches: number;
  batchSize: number;
  lane: string;
}

/**
 * Makes a sweep's next batches, queues them and moves its cursor, all in one transaction. Gives how many items they
 * hold.
 */
export async function advanceCursor(tx: Db, sweep: Sweep, limits: BatchLimits): Promise<number> {
  const batches: (typeof expiryBatches.$inferInsert)[] = [];
  let position: Position = { afterAt: sweep.cursorAt, afterSeq: sweep.cursorSeq };
  let limit = limits.batchSize;
  let exhausted = false;
  await forceIndexOrder(tx);
  for (let cut = 0; cut < limits.batches && !exhausted;) {
    const { bytes, ...range } = await measure(tx, sweep, position, limit);
    if (bytes > MAX_BATCH_BYTES) {
      limit = Math.max(1, Math.floor((range.span * MAX_BATCH_BYTES * 0.95) / bytes));
      continue;
    }
    cut++;
    exhausted = range.span < limit;
    if (range.size > 0) batches.push({ sweepId: sweep.id, ...position, ...range });
    if (range.span > 0) position = { afterAt: range.throughAt, afterSeq: range.throughSeq };
  }

  const count = batches.reduce((sum, { size }) => sum + size, 0);
  const queued = sweep.queued + count;
  await tx.orm
    .update(expirySweeps)
    .set({
      cursorAt: position.afterAt,
      cursorSeq: position.afterSeq,
      queued,
      exhausted,
      ...(exhausted && { total: queued }),
      ...(!sweep.resumedAt && { resumedAt: sql`now()`, reportedBefore: sql`reported` }),
    })
    .where(eq(expirySweeps.id, sweep.id));
  if (batches.length > 0) {
    const stored = await tx.orm.insert(expiryBatches).values(batches).returning({ id: expiryBatches.id });
    await enqueue(
      tx,
      stored.map(({ id }) => ({ queue: EXPIRY_QUEUE, lane: limits.lane, priority: LOW, id })),
    );
  }
  return count;
}
