// A short cut for a few items that nothing waits in front of. If their queue's worker runs in this process, the
// transaction that writes them also makes and leases their batch, and the worker starts as soon as that commits. This
// saves the backlog row, the feeder's transaction, the BullMQ job and the lease's own commit.
import type { Db } from '#libs/platform/db/database';
import { groupBy } from '#libs/platform/runtime/collections';
import type { BacklogRow, HandOver } from './backlog.js';
import type { Broker } from './broker.js';
import type { QueueContext } from './context.js';
import { FEW_ITEMS } from './turns.js';
import { keyOfLine, type Line } from './wake-ups.js';

/** Takes those of the rows that it can start, and gives their lines. */
type Taker = (tx: Db, rows: BacklogRow[]) => Promise<Line[]>;

/** By queue. A process has one broker, which all of its services share. */
const takers = new WeakMap<Broker, Map<string, Taker>>();

/** Offers a worker of this process for hand-overs. Returns the function that withdraws it. */
export function acceptHandOvers(broker: Broker, queue: string, taker: Taker): () => void {
  const byQueue = takers.get(broker) ?? new Map<string, Taker>();
  takers.set(broker, byQueue.set(queue, taker));
  return () => byQueue.delete(queue);
}

/** The small rows that are due. Rows that share a line are left to the feeder, which makes their flows take turns. */
function loneRows(rows: BacklogRow[]): BacklogRow[] {
  const due = rows.filter(({ dueAt }) => dueAt === undefined);
  return [...groupBy(due, keyOfLine).values()].flatMap(([row, ...others]) =>
    others.length === 0 && row.itemIds.length <= FEW_ITEMS ? [row] : [],
  );
}

/** Use it only in a transaction whose commit waits for the disk. */
export function handingOver({ broker }: Pick<QueueContext, 'broker'>): HandOver {
  return async (tx, rows) => {
    // While the queues cannot be reached, no new work starts anywhere, so that it starts in order afterwards.
    if (!broker.isReady()) return rows;
    const taken = new Set<BacklogRow>();
    const offers = [...groupBy(rows, ({ queue }) => queue)].map(async ([queue, own]) => {
      const take = takers.get(broker)?.get(queue);
      const offered = loneRows(own);
      if (!take || offered.length === 0) return;
      const lines = new Set((await take(tx, offered)).map(keyOfLine));
      for (const row of offered) if (lines.has(keyOfLine(row))) taken.add(row);
    });
    await Promise.all(offers);
    return rows.filter((row) => !taken.has(row));
  };
}
