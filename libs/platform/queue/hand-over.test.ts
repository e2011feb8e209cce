import { sql } from 'drizzle-orm';
import { Database } from '#libs/platform/db/database';
import { migrate } from '#libs/platform/db/migrate';
import { connectToServer } from '#libs/platform/db/server-engine';
import { createLogger } from '#libs/platform/runtime/logger';
import { Stack } from '#libs/testing/stack';
import { describeWithServers, stoppedAfter } from '#libs/testing/suites';
import { eventually } from '#libs/testing/waiting';
import { enqueue } from './backlog.js';
import { handingOver } from './hand-over.js';
import { Signals } from './signals.js';
import { startWorkQueue } from './work-queue.js';

const range = (count) => Array.from({ length: count }, (_, n) => n + 1);

describeWithServers('handing work over in one process', () => {
  let stack, engine, db;
  let queues = 0;
  const keep = stoppedAfter('each');
  const signals = new Signals();
  const log = createLogger('silent');

  beforeAll(async () => {
    stack = await Stack.create();
    engine = connectToServer({ url: stack.env.DATABASE_URL, poolSize: 4 }, 7500, log);
    await migrate(engine.directPool);
    db = new Database(engine.pool, signals.publish);
  });

  afterAll(async () => {
    await engine.close();
    await stack.stop();
  });

  /** A queue whose lanes are closed to the feeder, so that only a hand-over can start work. */
  async function newQueue(process = (batch) => batch.close()) {
    const queue = `queue-${queues++}`;
    const started = [];
    const broker = { isReady: () => true, work: () => ({ stop: async () => {} }) };
    const settings = { pollMs: 3_600_000, leaseMs: 3_600_000 };
    const context = { db, urgentDb: db, queueDb: db, broker, signals, log, clock: Date, settings };
    const task = await keep(
      startWorkQueue(context, {
        queue,
        concurrency: 10,
        jobSize: () => 0,
        process: (batch) => (
          started.push({ ids: batch.itemIds, leased: batch.holdsLease() }),
          process(batch)
        ),
      }),
    );
    const idsIn = async (table) =>
      (
        await db.query(
          sql`select unnest(item_ids) as id from ${sql.raw(table)} where queue = ${queue} order by 1`,
        )
      ).map(({ id }) => id);
    const itemsOf = (ids, more) =>
      ids.map((id) => ({ queue, lane: '', priority: 1, flow: 'f', id, ...more }));
    const offer = (tx, items) => enqueue(tx, items, handingOver(context));
    return {
      ...{ queue, broker, task, started, idsIn, itemsOf, offer },
      add: (ids, more) => db.transaction((tx) => offer(tx, itemsOf(ids, more))),
    };
  }

  it('starts a few items under a lease once they have committed, and then deletes their batch', async () => {
    const q = await newQueue();
    await db.transaction(async (tx) => {
      await q.offer(tx, q.itemsOf([1, 2]));
      expect(q.started).toEqual([]);
    });
    expect(q.started).toEqual([{ ids: [1, 2], leased: true }]);
    expect(await q.idsIn('backlog')).toEqual([]);
    await eventually(async () => (await q.idsIn('batches')).length === 0);
  });

  it('counts the lease from the offer, however long the transaction has run', async () => {
    const q = await newQueue();
    const [{ isWhole }] = await db.transaction(async (tx) => {
      const [{ at }] = await tx.query(sql`select clock_timestamp()::text as at`);
      await q.offer(tx, q.itemsOf([1]));
      return tx.query(sql`select lease_until >= ${at}::timestamptz + interval '1 hour' as "isWhole"
        from batches where queue = ${q.queue}`);
    });
    expect(isWhole).toBe(true);
  });

  it('starts nothing from a transaction that fails, and can still stop', async () => {
    const q = await newQueue();
    const failing = db.transaction(async (tx) => {
      await q.offer(tx, q.itemsOf([1]));
      throw new Error('Changed its mind');
    });
    await expect(failing).rejects.toThrow('Changed its mind');
    await q.task.stop();
    expect([q.started, await q.idsIn('batches')]).toEqual([[], []]);
  });

  it('passes nothing that waits in the same line, but is not held up by other lines', async () => {
    const q = await newQueue();
    await enqueue(db, q.itemsOf([1], { flow: 'earlier' }));
    await q.add([2]);
    await q.add([3], { priority: 0 });
    await q.add([4], { lane: 'other' });
    expect(q.started.map(({ ids }) => ids)).toEqual([[3], [4]]);
    expect(await q.idsIn('backlog')).toEqual([1, 2]);
  });

  it('does not pass a batch whose items have not started', async () => {
    const q = await newQueue(() => Promise.resolve());
    await q.add([1]);
    await q.add([2]);
    expect([await q.idsIn('batches'), await q.idsIn('backlog')]).toEqual([[1], [2]]);
  });

  it.each([
    ['more than a few items', (q) => q.add(range(21)), 21],
    ['items for later', (q) => q.add([1], { dueAt: Date.now() + 60_000 }), 1],
    [
      'flows that have to take turns',
      (q) => db.transaction((tx) => q.offer(tx, [...q.itemsOf([1]), ...q.itemsOf([2], { flow: 'g' })])),
      2,
    ],
    [
      'the work of a paused queue',
      (q) => db.execute(sql`insert into queue_pauses (queue) values (${q.queue})`).then(() => q.add([1])),
      1,
    ],
    ['work while the queues cannot be reached', (q) => ((q.broker.isReady = () => false), q.add([1])), 1],
    ['work for a worker that has stopped', (q) => q.task.stop().then(() => q.add([1])), 1],
  ])('leaves %s in the backlog', async (_, add, count) => {
    const q = await newQueue();
    await add(q);
    expect([q.started, await q.idsIn('backlog')]).toEqual([[], range(count)]);
  });

  it('returns the items to the backlog if the worker stops while they commit', async () => {
    const q = await newQueue((batch) => batch.finish(db, batch.stopping.aborted ? [{ id: 1 }] : []));
    let stopped;
    await db.transaction(async (tx) => {
      await q.offer(tx, q.itemsOf([1]));
      stopped = q.task.stop().then(() => Promise.all([q.idsIn('batches'), q.idsIn('backlog')]));
      await tx.query(sql`select pg_sleep(0.05)`);
    });
    expect(await stopped).toEqual([[], [1]]);
  });
});
