import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { eraseFromExpirables, exportExpirables } from '#libs/features/expiry/personal-data';
import { rowTypes } from '#libs/platform/db/connection';
import { Database } from '#libs/platform/db/database';
import { CouponShop, FAR_OFF, LONG_AGO, numbered } from '#libs/testing/coupon-shop';
import { WebhookReceiver } from '#libs/testing/fakes/webhook-receiver';
import { Program } from '#libs/testing/programs';
import { ADMIN_KEY, PROJECT_ROOT } from '#libs/testing/stack';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { eventually, inMs } from '#libs/testing/waiting';

const idsOf = (...lists) =>
  lists
    .flat()
    .map(({ id }) => id)
    .sort();
const hoursFromNow = (hours) => inMs((hours + 8) * 3_600_000).slice(11, 16);
const windowIn = (from, to) => ({
  from: hoursFromNow(from),
  to: hoursFromNow(to),
  timezone: 'Asia/Shanghai',
});

describeWithServers('expirables', () => {
  const keep = stoppedAfter('all');
  let stack, api, receiver;
  const open = (kind, settings) => new CouponShop(api, receiver, kind).open(settings);

  beforeAll(async () => {
    receiver = await keep(new WebhookReceiver().start());
    stack = await keep(
      runningStack({ env: { BELFRY_LEASE: '4s' }, config: { channels: { email: { sandbox: true } } } }),
    );
    api = stack.api;
  });

  afterEach(() => {
    receiver.respond = () => undefined;
  });

  describe('an item', () => {
    it('expires at its instant and is reported, with nothing written to its row', async () => {
      const shop = await open('instant');
      const item = { id: 'a "b" \\ 券\n', userId: 'NULL', group: '{x,y}', data: { note: '"\\\n😀' } };
      await shop.put([
        { ...item, expiresAt: inMs(600) },
        { id: 7, expiresAt: null },
      ]);
      const version = () => stack.sql(`select xmin::text, xmax::text from expirables where user_id = 'NULL'`);
      const before = await version();
      await shop.swept(1);

      expect(shop.batches).toEqual([[item]]);
      const [webhook] = receiver.accepted.items.filter(shop.owns);
      const stored = await shop.item(item.id);
      expect(stored).toMatchObject({ ...item, status: 'expired' });
      expect(webhook.type).toBe('expirable.expired');
      expect(webhook.at).toBeGreaterThanOrEqual(Date.parse(stored.expiresAt));
      expect(await shop.redeem(encodeURIComponent(item.id))).toMatchObject({
        status: 409,
        body: { code: 'expired' },
      });
      expect(await version()).toEqual(before);
      expect(await shop.item('7')).toMatchObject({ status: 'active', expiresAt: null });
    });

    it('is listed with those that lapse next, soonest first, until it is settled or has lapsed', async () => {
      const shop = await open('upcoming');
      const soon = inMs(3_600_000);
      await shop.put([
        { id: 'a', expiresAt: FAR_OFF },
        { id: 'b', expiresAt: soon },
        { id: 'c', expiresAt: soon },
        { id: 'lapsed', expiresAt: LONG_AGO },
        { id: 'never', expiresAt: null },
        { id: 'redeemed', expiresAt: soon },
      ]);
      await shop.redeem('redeemed');
      await shop.swept(1);
      const path = '/v1/expirables/upcoming/items?upcoming=true';
      const first = await api.get(`${path}&limit=1`);
      const rest = await api.get(`${path}&cursor=${first.nextCursor}`);
      expect([...first.items, ...rest.items].map(({ id }) => id)).toEqual(['b', 'c', 'a']);
    });

    it('is in a sweep that says whether there was an endpoint to tell', async () => {
      const [told, untold] = [await open('posted'), await open('unposted', { endpoint: null })];
      for (const shop of [told, untold]) await shop.put([{ id: 'a', expiresAt: LONG_AGO }]);
      const doneSweeps = async (kind) =>
        (await api.list(`/v1/expirables/${kind}/sweeps`)).find(({ status }) => status === 'done') ?? false;
      expect(await eventually(() => doneSweeps('posted'))).toMatchObject({ reported: 1, posted: true });
      expect(await eventually(() => doneSweeps('unposted'))).toMatchObject({ reported: 1, posted: false });
    });

    it('has one winner among redeems and revokes, who alone is answered again', async () => {
      const shop = await open('winner');
      await shop.put([
        { id: 'a', expiresAt: FAR_OFF },
        { id: 'b', expiresAt: FAR_OFF },
      ]);
      const call = (n) => (n % 2 ? shop.redeem : shop.revoke)('a', { idempotencyKey: `k${n}` });
      const replies = await Promise.all(Array.from({ length: 30 }, (_, n) => call(n)));
      const winner = replies.findIndex(({ status }) => status === 200);
      const { status } = replies[winner].body;
      expect(status).toBe(winner % 2 ? 'redeemed' : 'revoked');
      expect(replies.filter((reply) => reply.status === 409 && reply.body.code === status)).toHaveLength(29);
      expect((await call(winner)).body).toEqual(replies[winner].body);

      expect((await shop.redeem('b')).status).toBe(200);
      expect((await shop.redeem('b')).body.code).toBe('redeemed');
      expect((await shop.redeem('nobody')).status).toBe(404);
      const stranger = new CouponShop(api, receiver, 'no such kind');
      expect((await stranger.redeem('a')).body.detail).toMatch(/no kind of expirable/);
    });

    it('moves while active, keeps the fields left out, and is never revived', async () => {
      const shop = await open('moving');
      await shop.put([
        ...numbered('m', 3, { expiresAt: FAR_OFF, userId: 'mover' }),
        { id: 'old', expiresAt: LONG_AGO },
      ]);
      await shop.revoke('m0');
      const results = await shop.put(
        ['m0', 'm1', 'old'].map((id) => ({ id, expiresAt: null, data: { v: 2 } })),
      );
      expect(results).toMatchObject([
        { status: 'revoked', expiresAt: FAR_OFF, data: null },
        { status: 'active', expiresAt: null, userId: 'mover', data: { v: 2 } },
        { status: 'expired', expiresAt: LONG_AGO },
      ]);
      expect((await shop.move('m2', LONG_AGO)).body.status).toBe('expired');
      expect((await shop.move('m2', FAR_OFF)).body.code).toBe('expired');
      expect((await shop.move('absent', FAR_OFF)).status).toBe(404);
      expect(await shop.swept(2)).toEqual(['m2', 'old']);
      expect(idsOf(await api.list(`${shop.path}/items`))).toEqual(['m0', 'm1', 'm2', 'old']);
    });

    it("is listed among its owner's, a page at a time", async () => {
      const [first, second] = [await open('list-1'), await open('list-2')];
      await first.put([
        ...numbered('a', 2, { expiresAt: null, userId: 'mei' }),
        { id: 'x', expiresAt: null, userId: 'li' },
      ]);
      await second.put([{ id: 'b', expiresAt: null, userId: 'mei' }]);
      await first.redeem('a0');
      const page = await api.get('/v1/users/mei/expirables?limit=2');
      const rest = await api.get(`/v1/users/mei/expirables?limit=2&cursor=${page.nextCursor}`);
      expect([...page.items, ...rest.items].map(({ id }) => id)).toEqual(['b', 'a1', 'a0']);
      expect(idsOf(await api.list('/v1/users/mei/expirables?kind=list-1&status=active'))).toEqual(['a1']);
      expect(idsOf(await api.list(`${first.path}/items?userId=mei`))).toEqual(['a0', 'a1']);
      const li = api.as((await api.post('/v1/users/li/tokens')).token);
      expect(await li.list('/v1/me/expirables')).toMatchObject([
        { kind: 'list-1', id: 'x', status: 'active' },
      ]);
      expect(await li.list('/v1/me/expirables?kind=list-2')).toEqual([]);
    });

    it('can be deleted unless it is owed a report, and then so can its kind', async () => {
      const [shop, other] = [await open('deleting'), await open('owed')];
      await shop.put([{ id: 'a', expiresAt: FAR_OFF }]);
      await other.put([{ id: 'a', expiresAt: LONG_AGO }]);
      expect((await api.request('DELETE', `${other.path}/items/a`)).body.code).toBe('expired');
      expect((await api.request('DELETE', shop.path)).body.code).toBe('not_empty');
      await api.delete(`${shop.path}/items/a`);
      await api.delete(shop.path);
      expect((await api.request('GET', shop.path)).status).toBe(404);
    });
  });

  it("exports a person's items, and after erasure reports them by id alone", async () => {
    const shop = await open('erased', { sweepWindow: windowIn(2, 5) });
    const fields = { expiresAt: LONG_AGO, data: { note: 'private' } };
    await shop.put([
      { id: 'a', userId: 'leaver', ...fields },
      { id: 'b', userId: 'stayer', ...fields },
    ]);
    const pool = new pg.Pool({ connectionString: stack.env.DATABASE_URL, types: rowTypes });
    const db = new Database(pool, () => undefined);
    const exported = await exportExpirables(db, 'leaver');
    await eraseFromExpirables(db, 'leaver').finally(() => pool.end());
    expect(exported).toEqual([expect.objectContaining({ kind: 'erased', id: 'a', ...fields })]);
    await shop.open();
    await shop.swept(2);
    expect(shop.batches.flat()).toMatchObject([{ id: 'a', userId: null, data: null }, { userId: 'stayer' }]);
  });

  describe('loading', () => {
    it('refuses a bad kind or entry with its cause, and keeps the others', async () => {
      const causeOf = async (body) => (await api.request('PUT', '/v1/expirables/bad', body)).body.detail;
      expect(await causeOf({ endpoint: 'nowhere' })).toMatch(/endpoint: is not registered/);
      expect(await causeOf({ warnEvent: 'soon' })).toMatch(/warnBefore: is required/);
      expect(await causeOf({ sweepWindow: { from: '02:00', to: '05:00' } })).toMatch(/sweepWindow.timezone/);
      expect((await api.request('POST', '/v1/expirables/bad/items', { items: [] })).status).toBe(404);

      const shop = await open('entries');
      const local = { id: 'a', expiresAt: '2999-07-01T00:00:00' };
      const large = { id: 'c', expiresAt: null, data: { text: 'x'.repeat(20_000) } };
      expect(await shop.put([local, { id: 'b' }, large, { id: 'd', expiresAt: null }])).toMatchObject([
        { error: { detail: expect.stringMatching(/expiresAt: .* has no offset/) } },
        { error: { detail: expect.stringMatching(/expiresAt: is required/) } },
        { error: { detail: expect.stringMatching(/data: is over the limit/) } },
        { status: 'active' },
      ]);
      expect(await shop.put([local], '?timezone=Asia/Shanghai')).toMatchObject([
        { expiresAt: '2999-06-30T16:00:00.000Z' },
      ]);
    });

    it("reads a spreadsheet's CSV from the command line, and names each bad line", async () => {
      const shop = await open('sheet');
      const lines = [
        '\ufeffID;Expires At;User ID;Campaign;cents',
        'a;2999/7/1 0:00;u1;spring;500',
        'b;never;;;',
        'c;;u1;;',
        'd;2999-02-30 00:00;u1;;',
        '1,23457E+17;never;;;',
        'a;2999-07-02 00:00;;;',
      ];
      writeFileSync(join(stack.folder, 'coupons.csv'), lines.join('\r\n'));
      const cli = stack.cli(['import', 'expirables', 'sheet', 'coupons.csv', '--timezone', 'Asia/Shanghai']);
      expect(await cli.exited).toBe(1);
      expect(cli.text).toMatch(
        /:4: expiresAt: is empty[^]*:5: expiresAt: .*does not exist[^]*:6: id: .*shortened/,
      );
      expect(cli.text).toContain('Imported 3, rejected 3.');
      expect(await api.list(`${shop.path}/items`)).toMatchObject([
        {
          id: 'a',
          expiresAt: '2999-07-01T16:00:00.000Z',
          userId: 'u1',
          group: 'spring',
          data: { cents: '500' },
        },
        { id: 'b', expiresAt: null, userId: null, data: null },
      ]);
      expect((await shop.upload('id,user\na,u1\n', 'text/csv')).body.code).toBe('missing_column');
    });

    it('counts the characters of an id in a file as JSON does', async () => {
      const shop = await open('long-ids');
      const file = `id,expiresAt\n${'😀'.repeat(255)},never\n${'x'.repeat(256)},never\n`;
      expect((await shop.upload(file, 'text/csv')).body).toMatchObject({
        imported: 1,
        rejected: [{ line: 3 }],
      });
    });

    it('takes an upload again after it was cut off, and reports each item once', async () => {
      const shop = await open('again');
      const items = numbered('r', 9000, { expiresAt: LONG_AGO });
      const text = items.map((item) => `${JSON.stringify(item)}\n`).join('');
      const cut = await shop.upload(text.slice(0, text.indexOf('"r8500"')), 'application/x-ndjson');
      expect(cut.body.code).toBe('upload_cut_off');
      const whole = await shop.upload(
        `${text}{"id":"x","expiresAt":null,"colour":"red"}\n`,
        'application/x-ndjson',
      );
      expect(whole.body).toMatchObject({
        imported: 9000,
        settled: 8500,
        rejected: [{ line: 9001, message: expect.stringMatching(/colour: is not a known field/) }],
      });
      expect(await shop.swept(9000)).toEqual(idsOf(items));
    });
  });

  describe('the sweep', () => {
    it('cuts batches by count and by bytes', async () => {
      const shop = await open('bytes', { batchSize: 100 });
      const large = numbered('l', 150, { expiresAt: LONG_AGO, data: { text: '券'.repeat(5000) } });
      const small = numbered('s', 201, { expiresAt: LONG_AGO });
      await shop.load([...small, ...large]);
      expect(await shop.swept(351)).toEqual(idsOf(large, small));
      expect(Math.max(...shop.batches.map((items) => items.length))).toBe(100);
      expect(Math.max(...shop.batches.map((items) => Buffer.byteLength(JSON.stringify(items))))).toBeLessThan(
        1_000_000,
      );
    });

    it("counts an item's tenant in the bytes of a batch", async () => {
      const shop = await open('tenant-bytes');
      const lines = numbered('t', 2500, { expiresAt: LONG_AGO }).map((item) => JSON.stringify(item));
      await shop.upload(
        lines.join('\n'),
        'application/x-ndjson',
        `?tenant=${encodeURIComponent('券'.repeat(128))}`,
      );
      expect(await shop.swept(2500)).toHaveLength(2500);
      for (const items of shop.batches)
        expect(Buffer.byteLength(JSON.stringify(items))).toBeLessThan(1_000_000);
    });

    it('reports each item with its own fields, whatever characters they hold', async () => {
      const shop = await open('fields');
      const texts = ['plain', 'a\x7fb', '"', '\\', '\n\t\x01', '券😀\u2028', 'null', '","userId":"x'];
      const sometimes = (n, every, value) => (Math.floor(n / every) % 2 ? value : null);
      const items = Array.from({ length: 250 }, (_, n) => ({
        id: `${n} ${texts[n % 8]}`,
        userId: sometimes(n, 3, texts[n % 7]),
        ...sometimes(n, 11, { tenant: 'ten"ant' }),
        group: sometimes(n, 5, texts[Math.floor(n / 20) % 8]),
        data: sometimes(n, 7, { note: texts[Math.floor(n / 30) % 8] }),
      }));
      await shop.put(items.map((item) => ({ ...item, expiresAt: LONG_AGO })));
      await shop.swept(items.length);
      expect(shop.batches.flat().sort((a, b) => parseInt(a.id) - parseInt(b.id))).toEqual(items);
    });

    it('holds back for a slow receiver, and misses nothing that changes meanwhile', async () => {
      const shop = await open('held', { batchSize: 10 });
      let release;
      const released = new Promise((resolve) => (release = resolve));
      receiver.respond = () => released;
      const due = numbered('due', 500, { expiresAt: LONG_AGO, group: 'sale' });
      const later = numbered('later', 55, { expiresAt: FAR_OFF, group: 'sale' });
      const others = numbered('other', 3, { expiresAt: FAR_OFF, group: 'next' });
      await shop.load([...due, ...later, ...others, { id: 'endless', expiresAt: null, group: 'sale' }]);
      await receiver.requests.matching(shop.owns, 16);

      await shop.redeem('later54');
      await shop.put([{ id: 'behind', expiresAt: LONG_AGO }]);
      await shop.move('other0', LONG_AGO);
      const { endedAt } = await shop.end('sale');
      expect(await shop.item('endless')).toMatchObject({ status: 'expired', expiresAt: endedAt });
      expect((await shop.redeem('later0')).body.code).toBe('expired');
      expect((await shop.end('sale')).endedAt).toBe(endedAt);
      const joiners = await shop.put(
        ['joiner', 'other1'].map((id) => ({ id, expiresAt: FAR_OFF, group: 'sale' })),
      );
      expect(joiners).toMatchObject([{ status: 'expired' }, { status: 'expired' }]);

      expect(await shop.sweeps()).toMatchObject([
        { group: 'sale', status: 'running', total: 55, queued: 0 },
        { group: null, status: 'running', total: 500, queued: 160, reported: 0 },
      ]);
      expect(await api.get('/v1/audit?grace=0s')).toMatchObject({ ok: false, unreportedExpiries: 559 });
      const metrics = await api.get('/metrics');
      expect(metrics).toContain('belfry_expiry_unreported{kind="held"} 559');
      expect(metrics).toContain('belfry_expiry_batches_open{kind="held"} 16');
      expect(await stack.withRedisKeys(async (_, keys) => keys.length)).toBeLessThan(150);
      release();
      const extra = ['behind', 'other0', 'other1', 'joiner', 'endless'].map((id) => ({ id }));
      expect(await shop.swept(559)).toEqual(idsOf(due, later.slice(0, 54), extra));
      expect((await shop.item('other2')).status).toBe('active');
      const { points } = await api.get('/v1/expiry-trend?kind=held&interval=day');
      expect(points.reduce((sum, { expired }) => sum + expired, 0)).toBe(559);
      expect(await api.get('/metrics')).toMatch(
        /belfry_expiry_sweep_duration_seconds_count\{kind="held"\} [1-9]/,
      );
    });

    it("does not report an ended group's items again when their own time comes", async () => {
      const shop = await open('twice');
      const expiresAt = inMs(1000);
      const items = [...numbered('g', 20, { expiresAt, group: 'sale' }), { id: 'last', expiresAt }];
      await shop.put(items);
      await shop.end('sale');
      expect(await shop.swept(21)).toEqual(idsOf(items));
    });

    it('keeps a refused batch as a dead letter, which replays with its id and items', async () => {
      const shop = await open('refused');
      receiver.respond = () => ({ status: 410 });
      await shop.put(numbered('d', 3, { expiresAt: LONG_AGO }));
      await eventually(async () =>
        expect(await shop.sweeps()).toMatchObject([{ status: 'blocked', dead: 3, reported: 0 }]),
      );
      expect(await shop.unreported()).toBe(3);
      receiver.respond = () => undefined;
      await shop.open();
      await api.post('/v1/dead-letters/replay', { filter: { channel: 'webhook' } });
      await shop.swept(3);
      const [first, second] = receiver.requests.items.filter(shop.owns);
      expect(second).toMatchObject({ id: first.id, data: first.data });
    });

    it('waits for its window, while the items are expired already', async () => {
      const shop = await open('night', { sweepWindow: windowIn(2, 5) });
      await shop.put(numbered('n', 4, { expiresAt: LONG_AGO }));
      await eventually(async () =>
        expect(await shop.sweeps()).toMatchObject([{ status: 'waiting', total: 4, queued: 0 }]),
      );
      const [{ resumesAt }] = await shop.sweeps();
      expect((Date.parse(resumesAt) - Date.now()) / 3_600_000).toBeCloseTo(2, 1);
      expect((await shop.redeem('n0')).body.code).toBe('expired');
      expect((await api.get('/v1/audit?grace=0s')).unreportedExpiries).toBe(0);
      await shop.open({ sweepWindow: windowIn(-1, 1) });
      expect(await shop.swept(4)).toHaveLength(4);
    });

    it('goes no faster than maxRate', async () => {
      const shop = await open('paced', { maxRate: 100, batchSize: 20 });
      const startedAt = Date.now();
      await shop.put(numbered('p', 120, { expiresAt: LONG_AGO }));
      await shop.swept(120);
      // The sixth batch follows 100 items, less the tenth of a second that may be made up.
      expect(receiver.accepted.items.findLast(shop.owns).at - startedAt).toBeGreaterThanOrEqual(890);
      expect(await shop.sweeps()).toMatchObject([
        { reported: 120, secondsLeft: 0, ratePerSecond: expect.any(Number) },
      ]);
    });
  });

  describe('telling people', () => {
    const eventsOf = (type) => api.list(`/v1/events?type=${type}`);
    const untilEvents = (type, count) =>
      eventually(async () => {
        const events = await eventsOf(type);
        expect(events).toHaveLength(count);
        return events;
      });

    it('warns ahead, then tells of the expiry, as ordinary events', async () => {
      const shop = await open('told', {
        warnBefore: ['24h'],
        warnEvent: 'told.soon',
        expiredEvent: 'told.gone',
      });
      const expiresAt = inMs(86_400_000 + 1500);
      await shop.put([
        { id: 'a', expiresAt, userId: 'ana', data: { cents: 5 } },
        { id: 'far', expiresAt: FAR_OFF, userId: 'ana' },
        { id: 'gone', expiresAt: LONG_AGO, userId: 'bo' },
      ]);
      const [warning] = await untilEvents('told.soon', 1);
      expect(warning).toMatchObject({
        recipients: ['ana'],
        subject: { type: 'told', id: 'a' },
        data: { cents: 5 },
        expiresAt,
      });
      expect(Date.parse(warning.createdAt)).toBeGreaterThanOrEqual(Date.parse(expiresAt) - 86_400_000);
      expect(await untilEvents('told.gone', 1)).toMatchObject([
        { recipients: ['bo'], subject: { id: 'gone' } },
      ]);
    });

    it('warns once of an item that arrives inside several leads, and withdraws what goes stale', async () => {
      const shop = await open('stale', { warnBefore: ['7d', '24h'], warnEvent: 'stale.soon' });
      const fields = { expiresAt: inMs(3_600_000), userId: 'cy' };
      await shop.put(['kept', 'redeemed', 'moved'].map((id) => ({ id, ...fields })));
      await untilEvents('stale.soon', 3);
      const behindHorizon = [
        { id: 'ended', ...fields, group: 'sale' },
        { id: 'kept', ...fields },
      ];
      await shop.put(behindHorizon);
      await untilEvents('stale.soon', 4);

      await shop.redeem('redeemed');
      await shop.move('moved', inMs(7_200_000));
      await shop.end('sale');
      await eventually(async () => {
        const events = await eventsOf('stale.soon');
        expect(
          events.map(({ subject, cancelledAt }) => `${subject.id} ${cancelledAt ? 'off' : 'on'}`).sort(),
        ).toEqual(['ended off', 'kept on', 'moved off', 'moved on', 'redeemed off']);
      });
    });
  });

  it('runs the coupons example', async () => {
    const env = { BELFRY_URL: stack.processes[0].url, BELFRY_API_KEY: ADMIN_KEY };
    const example = new Program(process.execPath, [join(PROJECT_ROOT, 'examples/coupons/sale.mjs'), '2000'], {
      env,
    });
    const code = await example.exited;
    expect(example.text).toContain('Budget returned for 1,998 coupons: $9,990');
    expect(example.text).toMatch(/Mei gets one email: .*4 coupons/);
    expect(example.text).toMatch(/1 repeated batch/);
    expect(code).toBe(0);
  });
});
