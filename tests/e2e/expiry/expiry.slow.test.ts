import pg from 'pg';
import { CouponShop, FAR_OFF, LONG_AGO, numbered } from '#libs/testing/coupon-shop';
import { WebhookReceiver } from '#libs/testing/fakes/webhook-receiver';
import { Stack } from '#libs/testing/stack';
import { describeEachMode, describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { eventually, inMs } from '#libs/testing/waiting';
import { ITEMS_BEFORE_BUCKETING } from '#services/scheduler/expiry/upload-buckets';

const idsOf = (items) => items.map(({ id }) => id).sort();

describeWithServers('expiry under races and faults', () => {
  const keep = stoppedAfter('all');
  let stack, receiver, survivor;
  const open = (kind, settings) => new CouponShop(survivor.api, receiver, kind).open(settings);

  beforeAll(async () => {
    receiver = await keep(new WebhookReceiver().start());
    stack = await keep(runningStack({ env: { BELFRY_LEASE: '3s' } }));
    [survivor] = stack.processes;
  });

  it('ends each item one way, with two sweepers, one killed, and Redis emptied', async () => {
    const doomed = await stack.start(['scheduler', 'webhook-worker']);
    const shop = await open('race', { batchSize: 25 });
    const items = numbered('c', 8000, { expiresAt: FAR_OFF });
    await shop.load(items);
    const outcomes = new Map();
    const refusals = [];
    let next = 0;
    let moving;
    // The instant is set once the race is under way, so that calls fall on both sides of it at any speed.
    async function customer() {
      while (refusals.length < 1000 && next < 6000) {
        const n = next++;
        if (n === 1000) moving = shop.load(items.map(({ id }) => ({ id, expiresAt: inMs(300) })));
        if (n > 3000) await moving.then(() => eventually(() => shop.reportedIds.length > 0));
        const replies = await Promise.all([shop.redeem(`c${n}`), ...(n % 5 ? [] : [shop.revoke(`c${n}`)])]);
        for (const { status, body } of replies) {
          if (status === 200) outcomes.set(body.id, [...(outcomes.get(body.id) ?? []), body.status]);
          else if (body.code === 'expired') refusals.push(n);
          else expect(status).toBe(409);
        }
      }
    }
    let faults;
    receiver.respond = async () => {
      if (shop.batches.length < 20) return;
      await (faults ??= doomed.stop('SIGKILL').then(() => stack.emptyRedis()));
    };
    await Promise.all(Array.from({ length: 40 }, customer));
    await moving;

    for (const id of await shop.swept(items.length - outcomes.size))
      outcomes.set(id, [...(outcomes.get(id) ?? []), 'expired']);
    expect(doomed.isRunning).toBe(false);
    expect(refusals.length).toBeGreaterThanOrEqual(1000);
    const stored = await survivor.api.list(`${shop.path}/items`);
    expect(Object.fromEntries(outcomes)).toEqual(
      Object.fromEntries(stored.map(({ id, status }) => [id, [status]])),
    );
    expect(stored).toHaveLength(items.length);
    const firstSeen = new Map();
    for (const { id, data } of receiver.requests.items) {
      if (!firstSeen.has(id)) firstSeen.set(id, data);
      expect(data).toEqual(firstSeen.get(id));
    }
  });

  it('waits for a redeem that was decided before the instant and commits after it', async () => {
    const shop = await open('late');
    const blocker = new pg.Client(stack.env.DATABASE_URL);
    await blocker.connect();
    const waitsFor = (event) =>
      eventually(async () => {
        const waiting = 'select from pg_stat_activity where datname = current_database() and wait_event = $1';
        return (await stack.sql(waiting, [event])).length > 0;
      });
    await shop.put([
      { id: 'slow', expiresAt: inMs(3000) },
      { id: 'other', expiresAt: inMs(3000) },
    ]);
    await blocker.query(`begin; select from expirables where id = 'slow' for update`);
    const redeeming = shop.redeem('slow');
    await waitsFor('transactionid');
    await waitsFor('advisory');
    expect((await shop.item('other')).status).toBe('expired');
    await blocker.end();
    expect((await redeeming).status).toBe(200);
    expect(await shop.swept(1)).toEqual(['other']);
  });

  it('loses nothing while the receiver is down, and queues no more than a few batches', async () => {
    const shop = await open('outage', { batchSize: 10 });
    await receiver.stop();
    const items = numbered('o', 600, { expiresAt: LONG_AGO });
    await shop.load(items);
    await eventually(async () => (await survivor.api.list('/v1/deliveries?state=retrying')).length > 0);
    await eventually(async () =>
      expect(await shop.sweeps()).toMatchObject([{ total: 600, queued: 160, reported: 0 }]),
    );
    await receiver.start();
    expect(await shop.swept(600)).toEqual(idsOf(items));
  });

  it('stops making batches once 500 are dead letters, and goes on when they are replayed', async () => {
    const shop = await open('refusing', { batchSize: 1 });
    receiver.respond = (webhook) => (shop.owns(webhook) ? { status: 410 } : undefined);
    const items = numbered('d', 600, { expiresAt: LONG_AGO });
    await shop.load(items);
    const [held] = await eventually(async () => {
      const sweeps = await shop.sweeps();
      expect(sweeps).toMatchObject([{ status: 'blocked', total: 600, dead: sweeps[0].queued, reported: 0 }]);
      expect(sweeps[0].dead).toBeGreaterThanOrEqual(500);
      return sweeps;
    });
    // Those that were on their way at the 500th may follow it.
    expect(held.dead).toBeLessThan(516);
    // Another kind is swept from start to end, so the sweeper has had its chances.
    const other = await open('accepting');
    await other.load(numbered('a', 3, { expiresAt: LONG_AGO }));
    await other.swept(3);
    expect(await shop.sweeps()).toMatchObject([{ dead: held.dead, queued: held.dead }]);

    receiver.respond = () => undefined;
    await shop.open({ batchSize: 1 });
    await survivor.api.post('/v1/dead-letters/replay', { filter: { channel: 'webhook' } });
    expect(await shop.swept(600)).toEqual(idsOf(items));
  });

  it('stores every row of a large upload that breaks off, with repeats in their order', async () => {
    const shop = await open('large');
    const items = numbered('l', 2 * ITEMS_BEFORE_BUCKETING, { expiresAt: FAR_OFF, userId: 'first' });
    const repeats = items.slice(-3000).map(({ id }) => ({ id, expiresAt: null, group: 'second' }));
    const text = [...items, ...repeats].map((item) => `${JSON.stringify(item)}\n`).join('');
    const cut = await shop.upload(`${text}{"id":"half`, 'application/x-ndjson');
    expect(cut.body.detail).toContain(`Rows imported before that: ${items.length + repeats.length};`);
    expect(
      await stack.sql(`
        select user_id, group_name, expires_at is null as lasting, count(*)::int from expirables
        where id like 'l%' group by 1, 2, 3 order by 4`),
    ).toEqual([
      { user_id: 'first', group_name: 'second', lasting: true, count: repeats.length },
      { user_id: 'first', group_name: null, lasting: false, count: items.length - repeats.length },
    ]);
  });
});

describeEachMode('a sale from start to end', (mode) => {
  const keep = stoppedAfter('all');

  it('warns, sweeps by time and by group, and ages out only what is settled', async () => {
    const receiver = await keep(new WebhookReceiver().start());
    const stack = await keep(Stack.create({ mode, config: { expiry: { retention: '1s' } } }));
    const { api } = await stack.start();
    const owed = await new CouponShop(api, receiver, 'owed').open();
    receiver.respond = (webhook) => (owed.owns(webhook) ? { status: 410 } : undefined);
    await owed.put([{ id: 'dead', expiresAt: LONG_AGO }]);

    const settings = { batchSize: 20, warnBefore: ['1h'], expiredEvent: 'coupon.expired' };
    const shop = await new CouponShop(api, receiver, 'coupon').open(settings);
    const due = numbered('d', 50, { expiresAt: LONG_AGO, userId: 'u1' });
    const grouped = numbered('g', 30, { expiresAt: null, group: 'sale' });
    await shop.load([...due, ...grouped, { id: 'used', expiresAt: null }]);
    await shop.load([grouped[0], { id: 'live', expiresAt: inMs(1_800_000), userId: 'u1' }]);
    await shop.redeem('used');
    await shop.end('sale');

    expect(await shop.swept(80)).toEqual(idsOf([...due, ...grouped]));
    expect(await api.list('/v1/events?type=coupon.expired')).toHaveLength(80);
    await eventually(async () => {
      expect(await api.list('/v1/events?type=expirable.expiring')).toMatchObject([
        { subject: { id: 'live' } },
      ]);
      expect(idsOf(await api.list(`${shop.path}/items`))).toEqual(['live']);
      expect(await shop.sweeps()).toEqual([]);
    });
    expect((await owed.item('dead')).status).toBe('expired');
  });
});
