import { setMaxListeners } from 'node:events';
import { sql } from 'drizzle-orm';
import { HIGH } from '#libs/platform/contracts/priorities';
import { bigints, type Db, ofAnyLength } from '#libs/platform/db/database';
import { isOutage, tookTooLong } from '#libs/platform/db/faults';
import { Batcher } from '#libs/platform/runtime/batcher';
import { startLoop, type Task } from '#libs/platform/runtime/loop';
import { type BacklogRow, insertBacklogRows } from './backlog.js';
import type { QueueContext } from './context.js';
import { Feeder } from './feeder.js';
import { acceptHandOvers } from './hand-over.js';
import { type Batch, LeaseLostError, type UnfinishedItem, type WorkHandler } from './handler.js';
import { Leases } from './leases.js';
import { flowsOfItems, type Job, unpack } from './packing.js';
import { hasPendingWork } from './pending-work.js';
import { Reconciler } from './reconciler.js';
import { announceLine, workTopic } from './wake-ups.js';

const putBack = (tx: Db, row: Job, unfinished: UnfinishedItem[]) =>
  insertBacklogRows(tx, unpack(row, unfinished));

async function closeBatch(tx: Db, row: Job, unfinished: UnfinishedItem[]): Promise<void> {
  const closed = await tx.query(
    sql`delete from batches where id = ${row.id} and queue = ${row.queue} returning id`,
  );
  if (closed.length === 0) throw new LeaseLostError();
  await putBack(tx, row, unfinished);
}

/** Deletes batches that are done. If a crash loses the commit, they are run again and find nothing left to do. */
function closingTogether(db: Db, queue: string) {
  const close = (tx: Db, ids: number[]) =>
    tx.execute(sql`delete from batches where id = any(${ofAnyLength(bigints(ids))}) and queue = ${queue}`);
  return new Batcher<number, void>({
    maxWeight: 500,
    spacingMs: 25,
    flush: (ids) => db.hot.transaction((tx) => close(tx, ids), { durable: false }).then(() => []),
  });
}

/** Runs one queue in this process: its feeder, its BullMQ worker, its leases and its reconciler. */
export function startWorkQueue(context: QueueContext, handler: WorkHandler): Task {
  const { db, urgentDb, queueDb, broker, signals, settings, log } = context;
  const { queue } = handler;
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const leases = new Leases(queueDb, queue, settings.leaseMs);
  const feeder = new Feeder(context, handler, () => feeding.wake());
  const reconciler = new Reconciler(context, handler);
  const closing = closingTogether(queueDb, queue);
  const running = new Set<Promise<void>>();
  /**
   * Batches that stopped early, each with whether that counts as a failure of its items. They are remembered until they
   * are back in the backlog, which has to wait if the database is unreachable.
   */
  const interrupted = new Map<number, boolean>();

  async function returnInterrupted(): Promise<void> {
    for (const [id, countsAsFailure] of interrupted) {
      await reconciler.giveBack(sql`id = ${id}`, countsAsFailure);
      interrupted.delete(id);
    }
  }

  const polling = (name: string) => ({ name: `${name} ${queue}`, everyMs: settings.pollMs, log });
  const isWorthPolling = () => hasPendingWork(queueDb, queue);
  const feeding = startLoop({ ...polling('Feeding'), isWorthPolling, runOnce: () => feeder.runOnce() });
  const renewing = startLoop({
    ...polling('Renewing leases on'),
    runOnce: () => leases.renew().then(returnInterrupted),
  });
  const reconciling = startLoop({
    ...polling('Reconciling'),
    isWorthPolling,
    runOnce: () => reconciler.runOnce(),
  });
  signals.subscribe(workTopic(queue), (payload) => {
    feeder.notice(payload);
    feeding.wake();
  });

  /** A feeder counts only the batches that it made, so it need not hear when one that was handed over leaves room. */
  function batchOf(row: Job, wasFed: boolean): Batch {
    const announceRoom = () => {
      if (wasFed) announceLine(db, row);
    };
    const finish = async (tx: Db, unfinished: UnfinishedItem[]) => {
      await closeBatch(tx, row, unfinished);
      if (wasFed || unfinished.length > 0) announceLine(tx, row);
    };
    return {
      ...row,
      flowOf: flowsOfItems(row),
      db: row.priority === HIGH ? urgentDb : db,
      stopping: stopping.signal,
      holdsLease: () => leases.holds(row.id),
      announceRoom,
      close: () => closing.add(row.id).then(announceRoom),
      finish: (tx, unfinished = []) =>
        tx.hot.transaction((inner) => finish(inner, unfinished), { durable: false }),
      putBack: (tx, unfinished) => putBack(tx, row, unfinished),
    };
  }

  /** @param handedOver The batch, if this process has leased it already. */
  async function runBatch(id: number, handedOver?: Job): Promise<void> {
    try {
      const row = handedOver ?? (await leases.take(id));
      if (row) await handler.process(batchOf(row, !handedOver));
    } catch (err) {
      // An outage is not the items' fault, but a timeout may be: the batch may be too large, or one item too slow.
      // Counting it as a failure gets the batch halved, which deals with both.
      const countsAsFailure = !(err instanceof LeaseLostError) && (tookTooLong(err) || !isOutage(err));
      if (countsAsFailure)
        log.error({ err, queue, batch: id }, 'A batch failed and goes back to the backlog');
      interrupted.set(id, countsAsFailure);
      renewing.wake();
    } finally {
      leases.forget(id);
    }
  }

  function track(work: Promise<void>): Promise<void> {
    const run = work.finally(() => running.delete(run));
    running.add(run);
    return run;
  }

  async function takeOver(tx: Db, rows: BacklogRow[]): Promise<Job[]> {
    if (running.size + rows.length > handler.concurrency) return [];
    // Stopping waits for the transaction, or its batches could stay leased with nobody to run them or give them back.
    void track(
      new Promise((ended) => {
        tx.afterCommit(ended);
        tx.afterFailure(ended);
      }),
    );
    const taken = await leases.takeNew(tx, rows);
    tx.afterCommit(() => {
      for (const row of taken) void track(runBatch(row.id, row));
    });
    return taken;
  }

  const worker = broker.work(queue, handler.concurrency, (job) =>
    track(runBatch((job.data as { batchId: number }).batchId)),
  );
  const refuseHandOvers = acceptHandOvers(broker, queue, takeOver);

  return {
    async stop() {
      refuseHandOvers();
      stopping.abort();
      await Promise.all([feeding.stop(), reconciling.stop(), worker.stop()]);
      while (running.size > 0) await Promise.all(running);
      await renewing.stop();
      await returnInterrupted();
    },
  };
}
