import { jest } from '@jest/globals';
import { sql } from 'drizzle-orm';
import { Database } from '#libs/platform/db/database';
import { migrate } from '#libs/platform/db/migrate';
import { connectToServer } from '#libs/platform/db/server-engine';
import { createLogger } from '#libs/platform/runtime/logger';
import { Stack } from '#libs/testing/stack';
import { describeWithServers } from '#libs/testing/suites';
import { enqueue } from './backlog.js';
import { Feeder } from './feeder.js';
import { flowInGroup } from './flow-groups.js';
import { Reconciler } from './reconciler.js';
import { Signals } from './signals.js';
import { GATHER_MS } from './trickles.js';
import { workTopic } from './wake-ups.js';

const range = (from, count) => Array.from({ length: count }, (_, n) => from + n);

describeWithServers('the feeder', () => {
  let stack, engine, db;
  let statements = 0;
  let queues = 0;
  const signals = new Signals();
  const log = createLogger('silent');

  beforeAll(async () => {
    stack = await Stack.create();
    engine = connectToServer({ url: stack.env.DATABASE_URL, poolSize: 4 }, 7500, log);
    await migrate(engine.directPool);
    engine.pool.on('connect', (client) => {
      const query = client.query.bind(client);
      client.query = (...args) => (statements++, query(...args));
    });
    db = new Database(engine.pool, signals.publish);
  });

  afterAll(async () => {
    await engine.close();
    await stack.stop();
  });

  /** A queue whose jobs are only noted. The test plays its worker. */
  function newQueue(jobSize) {
    const queue = `queue-${queues++}`;
    const jobs = [];
    const broker = {
      isReady: () => true,
      call: (_, action) => action({ addBulk: (added) => jobs.push(...added) }),
    };
    const context = { queueDb: db, broker, log, clock: Date, settings: { pollMs: 3_600_000 } };
    const handler = { queue, jobSize: typeof jobSize === 'number' ? () => jobSize : jobSize };
    const wakes = [];
    const feeder = new Feeder(context, handler, () => wakes.push('wake'));
    signals.subscribe(workTopic(queue), (payload) => feeder.notice(payload));
    const item = (id, flow, more) => ({ queue, lane: '', priority: 1, flow, id, ...more });
    const out = async () =>
      (await db.query(sql`select item_ids as ids from batches where queue = ${queue} order by id`)).map(
        ({ ids }) => ids,
      );
    return {
      queue,
      jobs,
      wakes,
      item,
      out,
      add: (flow, ids, more) =>
        enqueue(
          db,
          ids.map((id) => item(id, flow, more)),
        ),
      feed: () => feeder.runOnce(),
      giveBack: (failed) => new Reconciler(context, handler).giveBack(sql`true`, failed),
      /** Feeds, finishes every batch, and gives the items of each. */
      async round() {
        await feeder.runOnce();
        const fed = await out();
        await db.execute(sql`delete from batches where queue = ${queue}`);
        return fed;
      },
    };
  }

  it('gives floods equal shares, and keeps the order within each', async () => {
    const q = newQueue(10);
    for (const [n, flow] of ['a', 'b', 'c'].entries()) await q.add(flow, range(n * 1000, 600));
    const fed = [...(await q.round()), ...(await q.round())].flat();
    for (const n of [0, 1, 2])
      expect(fed.filter((id) => Math.floor(id / 1000) === n)).toEqual(range(n * 1000, 20));
  });

  it.each([1, 10])('gives a group of flows as many turns as one flow, in jobs of %i', async (jobSize) => {
    const q = newQueue(jobSize);
    for (const n of range(0, 5)) await q.add(flowInGroup('many', `flow ${n}`), range(n * 200, 200));
    await q.add(flowInGroup('one', 'flow'), range(1000, 300));
    await q.add('plain', range(2000, 300));
    const fed = [];
    while (fed.length < 30) fed.push(...(await q.round()).flat());
    expect([0, 1, 2].map((n) => fed.filter((id) => Math.floor(id / 1000) === n).length)).toEqual([
      10, 10, 10,
    ]);
  });

  it('comes round to every flow when there are more flows than places', async () => {
    const q = newQueue(1);
    for (const n of range(0, 7)) await q.add(`flow ${n}`, range(n * 100, 50));
    const fed = [];
    while (fed.length < 21) fed.push(...(await q.round()).flat());
    expect(fed.sort((a, b) => a - b)).toEqual(range(0, 7).flatMap((n) => range(n * 100, 3)));
  });

  it('gives a lone item a job while a flood has all the ordinary ones, and gives the flood no more', async () => {
    const q = newQueue(100);
    await q.add('flood', range(0, 2000));
    await q.feed();
    await q.add('flood', [2000]);
    await q.add('lone', [5000]);
    await q.feed();
    expect(await q.out()).toEqual([range(0, 100), range(100, 100), range(200, 100), [5000]]);
  });

  describe('when small commits come faster than their jobs start', () => {
    afterEach(() => jest.restoreAllMocks());

    /** Only the timer that ends the gathering is held back, so that the test decides when that is. */
    async function trickle(more) {
      const q = newQueue(100);
      const timers = [];
      const { setTimeout } = globalThis;
      jest
        .spyOn(globalThis, 'setTimeout')
        .mockImplementation((action, ms, ...rest) =>
          ms === GATHER_MS ? (timers.push(action), { unref() {} }) : setTimeout(action, ms, ...rest),
        );
      for (const id of [1, 2, 3, 4]) {
        await q.add('a', [id], more);
        await q.feed();
      }
      return { q, endGathering: () => timers.forEach((action) => action()) };
    }

    it('gathers them into one batch, without a further signal', async () => {
      const { q, endGathering } = await trickle();
      expect([await q.out(), q.wakes]).toEqual([[[1], [2]], []]);
      endGathering();
      expect(q.wakes).toHaveLength(1);
      await q.feed();
      expect(await q.out()).toEqual([[1], [2], [3, 4]]);
    });

    it('serves other lanes meanwhile', async () => {
      const { q } = await trickle();
      await q.add('a', [5], { lane: 'other' });
      await q.feed();
      expect(await q.out()).toEqual([[1], [2], [5]]);
    });

    it('never makes urgent ones gather', async () => {
      const { q } = await trickle({ priority: 0 });
      expect(await q.out()).toEqual([[1], [2], [3]]);
    });
  });

  it('lets delayed work take its turn when it comes due, and not before', async () => {
    const q = newQueue(10);
    await q.add('flood', range(0, 500));
    await q.add('retry', [5000], { dueAt: Date.now() + 3_600_000 });
    expect((await q.round()).flat()).toEqual(range(0, 30));
    await db.execute(sql`update backlog set due_at = now() where flow = 'retry'`);
    expect((await q.round())[0][0]).toBe(5000);
  });

  it('returns the items of a mixed batch to their own flows', async () => {
    const q = newQueue(10);
    await q.add('flood', range(0, 100));
    await q.add('lone', [5000]);
    await q.feed();
    await q.giveBack(false);
    const flows = await db.query(sql`
      select flow, sum(size) as items from backlog where queue = ${q.queue} group by flow order by flow`);
    expect(flows).toEqual([
      { flow: 'flood', items: 100 },
      { flow: 'lone', items: 1 },
    ]);
  });

  it('finds a job for a batch that has failed, beside a flood', async () => {
    const q = newQueue(10);
    await q.add('unlucky', range(5000, 30));
    await q.feed();
    await q.giveBack(true);
    await q.add('flood', range(0, 500));
    const fed = [...(await q.round()), ...(await q.round()), ...(await q.round())];
    expect(fed).toEqual(expect.arrayContaining([range(5000, 10), range(5010, 10), range(5020, 10)]));
  });

  it('serves the rows of release 0.1.0, which name no flow, in turn with the others', async () => {
    const q = newQueue(10);
    await q.add('flood', range(0, 500));
    await db.execute(sql`
      insert into backlog (queue, lane, priority, item_ids, size, due_at) values (${q.queue}, '', 1, '{5000}', 1, now())`);
    signals.publish(workTopic(q.queue));
    expect((await q.round())[0][0]).toBe(5000);
  });

  it('stores 10,000 small flows in few rows, packs them into full batches, and lets a quiet one pass them', async () => {
    const q = newQueue(500);
    const commit = (ids) =>
      enqueue(
        db,
        ids.map((id) => q.item(id, `flow ${id % 10_000}`)),
      );
    for (const n of range(0, 40)) await commit(range(n * 500, 500));
    expect(await db.query(sql`select count(*) from backlog where queue = ${q.queue}`)).toEqual([
      { count: 40 },
    ]);
    const fed = [];
    for (let round; (round = await q.round()).length > 0;) fed.push(...round);
    expect(fed.map(({ length }) => length)).toEqual(Array(40).fill(500));
    expect(new Set(fed.flat()).size).toBe(20_000);

    for (const n of range(40, 20)) await commit(range(n * 500, 500));
    await enqueue(db, [
      ...range(30_000, 499).map((id) => q.item(id, `flow ${id % 10_000}`)),
      q.item(99_999, 'quiet'),
    ]);
    expect((await q.round())[0][0]).toBe(99_999);
  });

  it('serves 150 lanes with as many statements as 3, urgent ones first', async () => {
    const counts = [];
    for (const lanes of [3, 150]) {
      const q = newQueue(10);
      await enqueue(
        db,
        range(0, lanes).map((id) => q.item(id, 'a', { lane: `lane ${id}`, priority: id % 3 })),
      );
      const before = statements;
      await q.feed();
      counts.push(statements - before);
      expect(new Set(q.jobs.map(({ data }) => data.lane)).size).toBe(lanes);
      expect(q.jobs[0].opts.priority).toBe(1);
    }
    // Each pass may also have had to discard the plans of its connection.
    expect(counts[0]).toBeGreaterThan(0);
    expect(counts[1]).toBeLessThanOrEqual(counts[0] + 2);
  });

  it('takes only overdue rows from a closed lane, and is not stopped by a lane that it cannot size', async () => {
    const q = newQueue((lane) =>
      lane === 'broken' ? Promise.reject(new Error('No size')) : lane === 'open' ? 10 : 0,
    );
    await q.add('a', [1], { lane: 'broken' });
    await q.add('a', [2], { lane: 'closed', deadline: Date.now() + 3_600_000 });
    await q.add('b', [3], { lane: 'closed', deadline: Date.now() - 1000 });
    await q.add('a', [4], { lane: 'open' });
    await expect(q.feed()).rejects.toThrow('No size');
    expect((await q.out()).flat().sort()).toEqual([3, 4]);
  });
});
