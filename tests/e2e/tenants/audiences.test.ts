import { BelfryUser, InboxStore } from '#libs/client/index';
import { hashKey } from '#libs/platform/http/api-keys';
import { like, reply, saveSocialWorkflows, signIn } from '#libs/testing/app-users';
import { EventStream } from '#libs/testing/event-stream';
import { FcmFake } from '#libs/testing/fakes/fcm-fake';
import { WebhookReceiver } from '#libs/testing/fakes/webhook-receiver';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { eventually, inMs } from '#libs/testing/waiting';

const CSV = { headers: { 'content-type': 'text/csv' } };

describeWithServers("tenants' inboxes and audiences", () => {
  const keep = stoppedAfter('all');
  const keepForTest = stoppedAfter('each');
  let stack, api, fcm, acmeKey;

  const deliver = async (event, tenant?) => stack.settled(await stack.publish({ ...event, tenant }));
  const titles = ({ items }) => items.map(({ title }) => title).sort();
  const firstItemOf = (user) => eventually(async () => (await user.inbox()).items[0] ?? false);
  const statusOf = async (client, method, path, body?) => (await client.request(method, path, body)).status;
  const tokenFor = async ({ id }, tenant) => (await api.post(`/v1/users/${id}/tokens`, { tenant })).token;
  const join = (tenant, ...users) =>
    api.post(`/v1/tenants/${tenant}/members/batch`, { userIds: users.map(({ id }) => id) });
  const streamUrl = () => `${stack.urlFor('GET', '/v1/me/stream')}/v1/me/stream`;
  const notice = async (title, more, client = api) => {
    const saved = await client.post('/v1/notices', { title, body: 'Text', audience: { all: true }, ...more });
    await keepForTest({ stop: () => api.delete(`/v1/notices/${saved.id}`) });
    return saved;
  };
  /** A user with one item from each of two tenants, and one from none. */
  async function userOfTwo() {
    const user = await signIn(stack);
    for (const tenant of ['acme', 'globex', undefined])
      await deliver(reply(user.id, tenant ?? 'none'), tenant);
    const token = await tokenFor(user, 'acme');
    const foreign = (await user.inbox()).items.find(({ tenant }) => tenant === 'globex');
    return { user, token, bound: api.as(token), foreign };
  }

  beforeAll(async () => {
    fcm = await keep(new FcmFake().start());
    stack = await keep(runningStack({ env: fcm.env }));
    api = stack.api;
    await saveSocialWorkflows(stack);
    await api.put('/v1/tenants/acme', {});
    const scopes = ['publish', 'broadcast', 'users'];
    acmeKey = api.as((await api.post('/v1/keys', { name: 'acme', scopes, tenant: 'acme' })).key);
  });

  describe('the inbox', () => {
    it('shows a tenant with the items of none, and a key only its own', async () => {
      const { user, bound, foreign } = await userOfTwo();
      expect(titles(await user.inbox())).toEqual(['acme', 'globex', 'none']);
      for (const page of [await user.inbox('tenant=acme'), await bound.get('/v1/me/inbox')]) {
        expect(titles(page)).toEqual(['acme', 'none']);
        expect(page.unread).toMatchObject({ total: 2, byCategory: { replies: 2 } });
      }
      expect((await user.api.get('/v1/me/unread?tenant=initech')).total).toBe(1);
      expect(await statusOf(bound, 'GET', `/v1/me/inbox/${foreign.id}`)).toBe(404);
      expect(await statusOf(bound, 'GET', '/v1/me/inbox?tenant=globex')).toBe(403);

      await (await signIn(stack)).api.post(`/v1/me/chats/${user.id}/messages`, { body: 'Private' });
      const ofKey = await acmeKey.get(`/v1/users/${user.id}/inbox?since=0.0.0`);
      expect(ofKey).toMatchObject({ items: [{ title: 'acme' }], chats: [], unread: { total: 1, chat: 0 } });
    });

    it("marks none of another tenant's items", async () => {
      const { user, bound, foreign } = await userOfTwo();
      expect((await bound.post('/v1/me/inbox/archive', { ids: [foreign.id] })).count).toBe(0);
      expect(await bound.post('/v1/me/inbox/read', { all: true })).toMatchObject({
        count: 2,
        unread: { total: 0 },
      });
      expect(await user.inbox('unread=true')).toMatchObject({ items: [foreign], unread: { total: 1 } });
    });

    it('aggregates within a tenant', async () => {
      const user = await signIn(stack);
      await deliver(like(user.id, 'Ann'), 'acme');
      await deliver(like(user.id, 'Gus'), 'globex');
      await deliver(like(user.id, 'Nat'));
      await deliver(like(user.id, 'Al'), 'acme');
      expect((await user.inbox()).items.map(({ tenant, eventCount }) => [tenant, eventCount])).toEqual([
        ['acme', 2],
        [undefined, 1],
        ['globex', 1],
      ]);
    });

    it("streams nothing of another tenant's, not even a removal", async () => {
      const { user, bound } = await userOfTwo();
      const { ticket } = await bound.post('/v1/me/stream-tickets');
      const stream = await keepForTest(EventStream.open(`${streamUrl()}?ticket=${ticket}`));
      const [{ eventId }] = await deliver(reply(user.id, 'theirs'), 'globex');
      await api.post('/v1/events/cancel', { id: eventId, withdraw: true });
      expect(titles(await user.inbox())).not.toContain('theirs');
      await deliver(reply(user.id, 'ours'), 'acme');
      await stream.next('unread', ({ total }) => total === 3);
      expect(stream.events.items.map(({ event, data }) => [event, data.title ?? data.total])).toEqual([
        ['unread', 2],
        ['item', 'ours'],
        ['unread', 3],
      ]);
    });

    it("keeps the client's store to its tenant", async () => {
      const { user } = await userOfTwo();
      const me = new BelfryUser({ url: stack.urlFor('GET', '/v1/me/inbox'), token: user.token });
      const store = new InboxStore(me, { tenant: 'acme' });
      await keepForTest({ stop: () => Promise.resolve(store.close()) });
      await eventually(() => store.getState().status === 'live');
      await deliver(reply(user.id, 'theirs'), 'globex');
      await deliver(reply(user.id, 'ours'), 'acme');
      await eventually(() => titles(store.getState()).includes('ours'));
      expect(titles(store.getState())).toEqual(['acme', 'none', 'ours']);
      await store.markAllRead();
      expect(titles(await user.inbox('unread=true'))).toEqual(['globex', 'theirs']);
    });

    it("counts a push's badge within its tenant", async () => {
      const { user } = await userOfTwo();
      await user.api.put('/v1/me/devices/phone', { provider: 'fcm', token: 'of-two-tenants' });
      const steps = ['inbox', 'push'].map((channel) => ({ channel, title: 'Ping' }));
      await api.put('/v1/workflows/pinged', { on: 'pinged', category: 'pings', steps });
      await deliver({ type: 'pinged', recipients: [user.id] }, 'acme');
      expect(fcm.accepted.items.at(-1).apns.payload.aps.badge).toBe(3);
    });

    it("keeps a bound token from another tenant's preferences", async () => {
      await api.put('/v1/tenants/globex', {});
      const bound = api.as(await tokenFor({ id: 'ada' }, 'acme'));
      const statuses = async (tenant) => [
        await statusOf(bound, 'PUT', `/v1/me/tenants/${tenant}/preferences`, { channels: { sms: false } }),
        await statusOf(bound, 'GET', `/v1/me/tenants/${tenant}/preferences`),
        await statusOf(bound, 'GET', `/v1/me/tenants/${tenant}/categories`),
      ];
      expect(await statuses('acme')).toEqual([200, 200, 200]);
      expect(await statuses('globex')).toEqual([404, 404, 404]);
    });

    it('stores a bound token where release 0.1.0 does not look for it', async () => {
      const token = await tokenFor({ id: 'ada' }, 'acme');
      expect(await stack.sql('select from user_tokens where hash = $1', [hashKey(token)])).toEqual([]);
      expect(await statusOf(api.as(token), 'GET', '/v1/me/unread')).toBe(200);
    });
  });

  describe('members', () => {
    it('are added, listed, exported and erased', async () => {
      await join('club', { id: 'm1' }, { id: 'm2' }, { id: 'm3' });
      await api.put('/v1/tenants/acme/members/m1', {});
      const { results } = await api.post('/v1/tenants/club/members/batch-delete', { userIds: ['m2', 'm9'] });
      expect(results.map(({ removed }) => removed)).toEqual([true, false]);
      expect(await api.list('/v1/tenants/club/members')).toMatchObject([{ userId: 'm1' }, { userId: 'm3' }]);
      expect((await api.get('/v1/users/m1/export')).tenants).toEqual(['acme', 'club']);
      expect(await acmeKey.list('/v1/users/m1/tenants')).toMatchObject([{ tenant: 'acme' }]);
      expect(await statusOf(acmeKey, 'GET', '/v1/users/m3/tenants')).toBe(404);
      expect(await statusOf(acmeKey, 'GET', '/v1/tenants/club/members')).toBe(404);
      await api.delete('/v1/users/m1');
      await eventually(async () => (await api.list('/v1/tenants/club/members')).length === 1);
    });

    it('lose their tokens and streams for a tenant that they leave', async () => {
      const user = await signIn(stack);
      await join('acme', user);
      const [left, kept] = [await tokenFor(user, 'acme'), await tokenFor(user, 'globex')];
      const stream = await EventStream.open(streamUrl(), left);
      await api.delete(`/v1/tenants/acme/members/${user.id}`);
      await stream.ended;
      expect(await statusOf(api.as(left), 'GET', '/v1/me/unread')).toBe(401);
      expect(await statusOf(api.as(kept), 'GET', '/v1/me/unread')).toBe(200);
    });

    it('are imported from columns that are mapped to tenants', async () => {
      const load = async (file, columns = {}) => {
        const query = new URLSearchParams({ columns: JSON.stringify(columns) }).toString();
        return (await api.request('POST', `/v1/users/import?${query}`, file, CSV)).body;
      };
      const tenantsOf = async (id) => (await api.list(`/v1/users/${id}/tenants`)).map(({ tenant }) => tenant);
      expect((await load('id,tenants\ni1,north\n')).warnings.join()).toContain('makes nobody a member');
      expect(await tenantsOf('i1')).toEqual([]);
      const report = await load('id,Org\ni1,north;south\ni2,two words\n', { Org: 'tenants' });
      expect(report).toMatchObject({
        imported: 1,
        rejected: [{ line: 3, message: expect.stringContaining('spaces') }],
      });
      expect(await tenantsOf('i1')).toEqual(['north', 'south']);
      await load('id,North\ni1,no\n', { North: 'tenants.north' });
      expect(await tenantsOf('i1')).toEqual(['south']);
      expect(await statusOf(api, 'GET', '/v1/tenants/south')).toBe(200);
    });

    it("are the only ones in a tenant's broadcast", async () => {
      await join('shop', { id: 'b1' }, { id: 'b2' });
      await api.post('/v1/topics/sale/members/batch', { userIds: ['b2', 'outsider'] });
      const reached = async (audience) => {
        const deliveries = await deliver({ type: 'replied', audience, data: { text: 'Sale' } }, 'shop');
        expect((await api.post('/v1/audiences/count', { audience, tenant: 'shop' })).count).toBe(
          deliveries.length,
        );
        return deliveries.map(({ userId }) => userId).sort();
      };
      expect(await reached({ all: true })).toEqual(['b1', 'b2']);
      expect(await reached({ topic: 'sale' })).toEqual(['b2']);
      expect((await acmeKey.post('/v1/audiences/count', { audience: { topic: 'sale' } })).count).toBe(0);
    });

    it("are the only ones who see a tenant's notice", async () => {
      const [both, outsider] = [await signIn(stack), await signIn(stack)];
      await join('acme', both);
      await join('globex', both);
      await api.post('/v1/topics/staff/members/batch', { userIds: [both.id, outsider.id] });
      const ours = await notice('acme', { idempotencyKey: 'k', audience: { topic: 'staff' } }, acmeKey);
      await notice('for another topic', { tenant: 'acme', audience: { topic: 'board' } });
      const theirs = await notice('globex', { idempotencyKey: 'k', tenant: 'globex' });
      expect(titles(await both.inbox())).toEqual(['acme', 'globex']);
      expect(titles(await outsider.inbox())).toEqual([]);
      const bound = api.as(await tokenFor(both, 'acme'));
      expect(await bound.get('/v1/me/inbox')).toMatchObject({
        items: [{ tenant: 'acme' }],
        unread: { notice: 1 },
      });
      expect((await bound.post('/v1/me/inbox/read', { ids: [theirs.id] })).count).toBe(0);
      expect(titles(await acmeKey.get('/v1/notices'))).toEqual(['acme', 'for another topic']);
      expect(await statusOf(acmeKey, 'DELETE', `/v1/notices/${theirs.id}`)).toBe(404);

      const stream = await keepForTest(EventStream.open(streamUrl(), await tokenFor(outsider, 'acme')));
      await join('acme', outsider);
      expect((await stream.next('item')).id).toBe(ours.id);
      expect(stream.all('removed')).not.toContainEqual({ id: theirs.id });
    });
  });

  describe('reminders', () => {
    const daily = { type: 'replied', schedule: { cron: '0 9 * * *' } };
    const hourOf = async (id) => new Date((await api.get(`/v1/reminders/${id}`)).nextFireAt).getUTCHours();

    it("fire for their tenant's members", async () => {
      const [member, outsider] = [await signIn(stack), await signIn(stack)];
      await join('gym', member);
      const reminder = { type: 'replied', audience: { all: true }, data: { text: 'Class' } };
      await api.put('/v1/reminders/class', { ...reminder, tenant: 'gym', schedule: { at: inMs(0) } });
      const item = await firstItemOf(member);
      expect(item).toMatchObject({ title: 'Class', tenant: 'gym' });
      await stack.idle();
      expect(titles(await outsider.inbox())).toEqual([]);
    });

    it("follow the tenant's time zone unless they have another", async () => {
      await api.put('/v1/tenants/east', { timezone: 'Asia/Shanghai' });
      await api.put('/v1/users/in-dubai', { timezone: 'Asia/Dubai' });
      const reminders = {
        several: { recipients: ['z1', 'z2'] },
        zoneless: { recipients: ['z1'] },
        user: { recipients: ['in-dubai'] },
        guest: { recipients: [{ email: 'guest@example.com', timezone: 'Asia/Dubai' }] },
        schedule: { recipients: ['z1'], schedule: { ...daily.schedule, timezone: 'Asia/Dubai' } },
      };
      for (const [id, own] of Object.entries(reminders))
        await api.put(`/v1/reminders/${id}`, { ...daily, tenant: 'east', ...own });
      const hours = () => Promise.all(Object.keys(reminders).map(hourOf));
      expect(await hours()).toEqual([1, 1, 5, 5, 5]);
      await api.put('/v1/tenants/east', { timezone: 'Asia/Tokyo' });
      expect(await hours()).toEqual([0, 0, 5, 5, 5]);
    });

    it("cannot be read or replaced with another tenant's key", async () => {
      await join('acme', { id: 'z1' });
      const body = { type: 'replied', recipients: ['z1'], schedule: { at: inMs(86_400_000) } };
      await api.put('/v1/reminders/theirs', { ...body, tenant: 'globex' });
      await api.put('/v1/reminders/unowned', body);
      const reminders = ['theirs', 'unowned', 'ours'].map((id) => ({ ...body, id }));
      const { results } = await acmeKey.post('/v1/reminders/batch', {
        reminders: [...reminders, { ...body, id: 'named', tenant: 'globex' }],
      });
      expect(results.map(({ error, tenant }) => error?.status ?? tenant)).toEqual([404, 404, 'acme', 403]);
      expect(await acmeKey.list('/v1/reminders')).toMatchObject([{ id: 'ours' }]);
      for (const method of ['GET', 'DELETE'])
        expect(await statusOf(acmeKey, method, '/v1/reminders/theirs')).toBe(404);
      expect((await api.get('/v1/reminders/theirs')).tenant).toBe('globex');
    });
  });

  describe('tasks', () => {
    it("are made in a token's tenant, and hidden from another's", async () => {
      const user = await signIn(stack);
      const bound = api.as(await tokenFor(user, 'acme'));
      await api.put('/v1/tasks/theirs', { userId: user.id, title: 'globex', tenant: 'globex' });
      await user.api.put('/v1/me/tasks/unowned', { title: 'none' });
      await bound.post('/v1/me/tasks', { title: 'acme', reminders: [{ schedule: { at: inMs(0) } }] });
      expect(await firstItemOf(user)).toMatchObject({ tenant: 'acme' });
      expect(titles(await bound.get('/v1/me/tasks'))).toEqual(['acme', 'none']);
      expect(titles(await acmeKey.get('/v1/tasks'))).toEqual(['acme']);
      expect(titles(await user.api.get('/v1/me/tasks?tenant=globex'))).toEqual(['globex']);
      for (const method of ['PUT', 'PATCH'])
        expect(await statusOf(bound, method, '/v1/me/tasks/theirs', { title: 'Taken' })).toBe(404);
      expect(await bound.patch('/v1/me/tasks/unowned', { status: 'done' })).not.toHaveProperty('tenant');
      expect((await user.api.put('/v1/me/tasks/theirs', { title: 'Renamed' })).tenant).toBe('globex');
    });

    it("are in a calendar feed for a token's tenant alone, until its user leaves", async () => {
      const user = await signIn(stack);
      for (const tenant of ['acme', 'globex'])
        await api.post('/v1/tasks', { userId: user.id, title: tenant, tenant, dueAt: inMs(60_000) });
      const feedOf = async (client) => new URL((await client.post('/v1/me/calendar-feed')).url).pathname;
      const [whole, ofAcme] = [await feedOf(user.api), await feedOf(api.as(await tokenFor(user, 'acme')))];
      const entriesOf = async (path) => (await api.get(path)).match(/(?<=SUMMARY:)\w+/g).sort();
      expect(await entriesOf(ofAcme)).toEqual(['acme']);
      await api.delete(`/v1/tenants/acme/members/${user.id}`);
      expect(await statusOf(api, 'GET', ofAcme)).toBe(404);
      expect(await entriesOf(whole)).toEqual(['acme', 'globex']);
    });

    it('are given by an unbound token only to a tenant of its user', async () => {
      const user = await signIn(stack);
      const task = { title: 'Plan', tenant: 'acme' };
      expect(await statusOf(user.api, 'POST', '/v1/me/tasks', task)).toBe(400);
      await join('acme', user);
      expect((await user.api.post('/v1/me/tasks', task)).tenant).toBe('acme');
    });
  });

  describe('expirables', () => {
    const ITEMS = '/v1/expirables/coupon/items';

    it('carry their tenant to their events and their webhook', async () => {
      const receiver = await keepForTest(new WebhookReceiver().start());
      await api.put('/v1/endpoints/shop', receiver.endpoint());
      await api.put('/v1/expirables/pass', { endpoint: 'shop', expiredEvent: 'replied' });
      const user = await signIn(stack);
      const item = { expiresAt: inMs(100), userId: user.id, data: { text: 'Lapsed' } };
      await api.post('/v1/expirables/pass/items', { items: [{ ...item, id: 'p1', tenant: 'acme' }] });
      expect(await firstItemOf(user)).toMatchObject({ tenant: 'acme' });
      const [call] = await receiver.accepted.matching(() => true);
      expect(call.data.items).toMatchObject([{ id: 'p1', tenant: 'acme' }]);
    });

    it("withdraw a tenant's waiting warning when they are redeemed", async () => {
      const steps = [{ channel: 'inbox', title: 'Soon', delay: '1h' }];
      await api.put('/v1/workflows/soon', { on: 'soon', category: 'passes', steps });
      await api.put('/v1/expirables/ticket', { warnBefore: ['7d'], warnEvent: 'soon' });
      const items = [{ id: 't1', userId: 'warned', tenant: 'acme', expiresAt: inMs(86_400_000) }];
      await api.post('/v1/expirables/ticket/items', { items });
      const warning = async () => (await api.list('/v1/deliveries?userId=warned'))[0] ?? false;
      expect(await eventually(warning)).toMatchObject({ state: 'scheduled', tenant: 'acme' });
      await api.post('/v1/expirables/ticket/items/t1/redeem', {});
      expect((await warning()).state).toBe('cancelled');
    });

    it("are out of the reach of another tenant's key and token", async () => {
      await api.put('/v1/expirables/coupon', {});
      await join('acme', { id: 'holder' });
      const item = { expiresAt: null, userId: 'holder' };
      await api.post(ITEMS, {
        items: [
          { ...item, id: 'theirs', tenant: 'globex' },
          { ...item, id: 'unowned' },
        ],
      });
      const items = ['theirs', 'unowned', 'ours'].map((id) => ({ ...item, id, group: 'taken' }));
      const { results } = await acmeKey.post(ITEMS, { items });
      expect(results.map(({ error, tenant }) => error?.status ?? tenant)).toEqual([404, 404, 'acme']);
      const file = 'id,expiresAt,group\ntheirs,never,taken\nfiled,never,taken\n';
      expect((await acmeKey.request('POST', ITEMS, file, CSV)).body.settled).toBe(1);
      expect(await statusOf(acmeKey, 'POST', `${ITEMS}/theirs/redeem`, {})).toBe(404);
      expect(await api.get(`${ITEMS}/theirs`)).toMatchObject({
        tenant: 'globex',
        group: null,
        status: 'active',
      });
      expect(await acmeKey.list(ITEMS)).toMatchObject([{ id: 'filed' }, { id: 'ours' }]);
      const held = await api.as(await tokenFor({ id: 'holder' }, 'acme')).list('/v1/me/expirables');
      expect(held.map(({ id }) => id).sort()).toEqual(['ours', 'unowned']);
    });
  });

  it('are exported and deleted with their tenant, and leave the rest of an inbox alone', async () => {
    const [user, tenant] = [await signIn(stack), 'gone'];
    await join(tenant, user, ...Array.from({ length: 150 }, (_, index) => ({ id: `g${index}` })));
    await deliver(reply(user.id, 'item'), tenant);
    await deliver(reply(user.id, 'none'));
    const ofAudience = await api.post('/v1/notices', {
      title: 'all',
      body: '',
      tenant,
      audience: { all: true },
    });
    const named = await api.post('/v1/notices', { title: 'named', body: '', tenant, recipients: [user.id] });
    const schedule = { at: inMs(86_400_000) };
    await api.put('/v1/reminders/gone', { type: 'replied', tenant, recipients: [user.id], schedule });
    await api.put('/v1/tasks/gone', { title: 'Task', tenant, userId: user.id, reminders: [{ schedule }] });
    await api.put('/v1/expirables/voucher', {});
    await api.post('/v1/expirables/voucher/items', { items: [{ id: 'gone', tenant, expiresAt: null }] });
    const bound = api.as(await tokenFor(user, tenant));

    const all = await api.get('/v1/tenants/gone/export');
    expect(all.members).toHaveLength(151);
    expect(all).toMatchObject({
      inbox: [{ userId: user.id, title: 'item' }],
      notices: [{ title: 'all' }, { title: 'named', recipients: [user.id] }],
      ...{ reminders: [{ id: 'gone' }], tasks: [{ id: 'gone' }], expirables: [{ id: 'gone' }] },
    });

    const stream = await keepForTest(user.stream());
    await api.delete('/v1/tenants/gone');
    for (const item of [ofAudience, named, all.inbox[0]])
      await stream.next('removed', ({ id }) => id === item.id);
    expect(await user.inbox()).toMatchObject({ items: [{ title: 'none' }], unread: { total: 1 } });
    expect(await statusOf(bound, 'GET', '/v1/me/unread')).toBe(401);
    for (const table of ['tenant_members', 'inbox_items', 'notices', 'reminders', 'tasks', 'expirables'])
      expect(await stack.sql(`select '${table}' from ${table} where tenant = 'gone'`)).toEqual([]);
  });
});
