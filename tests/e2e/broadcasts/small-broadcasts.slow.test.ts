import pg from 'pg';
import broadcastHooks from '#libs/features/broadcasts/hooks';
import { listDeliveries } from '#libs/pipeline/deliveries/lookup';
import { installHooks } from '#libs/pipeline/hooks';
import { rowTypes } from '#libs/platform/db/connection';
import { Database } from '#libs/platform/db/database';
import { describeEachMode, describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { eventually } from '#libs/testing/waiting';
import { DELIVERIES_PER_PAGE } from '../../../services/ingest/broadcasts/fan-out.js';

const MAIL = { channel: 'email', subject: 'News', text: 'News' };
const INBOX = { channel: 'inbox', title: 'News' };
const SANDBOXED = { channels: { email: { sandbox: true }, wecom: { sandbox: true } } };

function helpersFor(stack) {
  const { api } = stack;
  const report = (id) => api.get(`/v1/events/${id}`);
  return {
    report,
    until: (id, expected) =>
      eventually(async () => {
        const now = await report(id);
        expect(now).toMatchObject(expected);
        return now;
      }),
    workflow: (key, steps, more = {}) =>
      api.put(`/v1/workflows/${key}`, { on: key, category: 'news', steps, ...more }),
    /** Users `<group>0` and up, with the attribute `group`. */
    addUsers(group, count, emails = true) {
      const rows = Array.from(
        { length: count },
        (_, n) => `${group}${n},${emails ? `${group}${n}@example.com` : ''},${group}\n`,
      );
      return api.request('POST', '/v1/users/import', `id,email,group\n${rows.join('')}`, {
        headers: { 'content-type': 'text/csv' },
      });
    },
  };
}

describeEachMode('a broadcast', (mode) => {
  const keep = stoppedAfter('all');
  let stack;
  beforeAll(async () => {
    stack = await keep(runningStack({ mode, config: SANDBOXED }));
  });

  it('is counted, paused, resumed and sent once to each member, and another is cancelled', async () => {
    const { api } = stack;
    const { addUsers, workflow, until } = helpersFor(stack);
    await Promise.all([addUsers('in', 5), addUsers('out', 2), workflow('news', [MAIL])]);
    await api.put('/v1/users/in0', { email: null });
    const audience = { where: { group: 'in' }, except: ['in4'] };
    expect(await api.post('/v1/audiences/count', { audience })).toEqual({
      count: 4,
      reachable: { email: 3, sms: 0, push: 0, wecom: 0, wechat: 0, messenger: 0 },
    });

    await api.post('/v1/queues/email/pause');
    const [id, cancelled] = await stack.publishMany([
      { type: 'news', audience },
      { type: 'news', audience: { all: true } },
    ]);
    await until(id, { status: 'sending', audience, fanOut: { status: 'done', total: 4, reached: 4 } });
    await until(cancelled, { fanOut: { status: 'done' } });
    await api.post(`/v1/events/${id}/pause`);
    expect(await api.post('/v1/events/cancel', { id: cancelled })).toEqual({ events: 1, deliveries: 6 });
    await api.post('/v1/queues/email/resume');
    await eventually(async () => (await api.list(`/v1/deliveries?eventId=${id}&reason=paused`)).length === 3);
    await until(id, { status: 'paused' });

    await api.post(`/v1/events/${id}/resume`);
    expect((await stack.settled(id)).map(({ userId, state }) => `${userId} ${state}`)).toEqual([
      'in0 skipped',
      'in1 sent',
      'in2 sent',
      'in3 sent',
    ]);
    expect(await api.list('/v1/sandbox/messages')).toHaveLength(3);
  });

  it("shows in a member's export, and loses them when they are erased", async () => {
    const { api } = stack;
    const { deliveries } = await api.get('/v1/users/in1/export');
    expect(deliveries.map(({ state }) => state).sort()).toEqual(['cancelled', 'sent']);
    await api.delete('/v1/users/in1');
    const sent = deliveries.find(({ state }) => state === 'sent');
    expect((await api.get(`/v1/events/${sent.eventId}`)).counts).toEqual({ sent: 2, skipped: 1 });
    expect(await api.list('/v1/deliveries?userId=in1')).toEqual([]);
    expect((await api.list('/v1/sandbox/messages')).map(({ userId }) => userId).sort()).toEqual([
      'in2',
      'in3',
    ]);
  });
});

describeWithServers('broadcasts', () => {
  const keep = stoppedAfter('all');
  let stack, api, report, until, workflow;
  const CROWD_SIZE = DELIVERIES_PER_PAGE + 100;
  const CROWD = { where: { group: 'crowd' } };
  const FEW = { where: { group: 'few' } };
  const inAnHour = () => new Date(Date.now() + 3_600_000).toISOString();
  const startNow = (id) =>
    stack.sql(
      `update backlog set due_at = now() where queue in ('events', 'broadcasts') and item_ids @> array[$1::bigint]`,
      [id.slice(4)],
    );
  const keyWith = async (...scopes) => api.as((await api.post('/v1/keys', { name: 'test', scopes })).key);

  beforeAll(async () => {
    stack = await keep(runningStack({ config: SANDBOXED, env: { BELFRY_LEASE: '4s' } }));
    api = stack.api;
    const helpers = helpersFor(stack);
    ({ report, until, workflow } = helpers);
    await Promise.all([
      helpers.addUsers('crowd', CROWD_SIZE, false),
      helpers.addUsers('few', 3),
      workflow('news', [MAIL]),
    ]);
  });

  it('need the broadcast scope, which gives no other right to publish', async () => {
    const events = [
      { type: 'nothing', audience: FEW },
      { type: 'nothing', recipients: ['few0'] },
    ];
    const statuses = async (client) =>
      (await client.post('/v1/events/batch', { events })).results.map(({ error }) => error?.status);
    const publisher = await keyWith('publish');
    expect(await statuses(publisher)).toEqual([403, undefined]);
    expect(await statuses(await keyWith('broadcast'))).toEqual([undefined, 403]);
    expect((await publisher.request('POST', '/v1/events', events[0])).status).toBe(403);
    expect((await publisher.request('POST', '/v1/events/cancel', { workflow: 'news' })).status).toBe(403);
    const id = await stack.publish(events[0]);
    expect((await publisher.request('POST', '/v1/events/cancel', { id })).status).toBe(403);
  });

  it.each([
    [
      '/v1/events',
      { type: 'news', audience: FEW, recipients: ['few0'] },
      'audience: goes in place of recipients',
    ],
    ['/v1/events', { type: 'news', audience: {} }, 'audience: give exactly one of'],
    ['/v1/events', { type: 'news', attachments: ['att_999'] }, 'attachments.0: is not the id of an upload'],
    ['/v1/events/cancel', { id: 'evt_1', workflow: 'news' }, 'give one of id, cancelKey and workflow'],
    ['/v1/events/cancel', { cancelKey: 'k', version: 1 }, 'version: goes only with workflow'],
    ['/v1/events/cancel', { workflow: 'news', version: 99 }, 'There is no version 99 of the workflow "news"'],
    ['/v1/events/evt_999999/pause', {}, 'There is no event'],
  ])('refuse %s %j', async (path, body, cause) => {
    expect((await api.request('POST', path, body)).body.detail).toContain(cause);
  });

  it('go out once for a repeated idempotency key', async () => {
    const event = { type: 'news', audience: FEW, idempotencyKey: 'once' };
    const ids = await Promise.all([1, 2, 3].map(() => stack.publish(event)));
    expect(new Set(ids).size).toBe(1);
    expect(await stack.settled(ids[0])).toHaveLength(3);
    expect((await api.request('POST', '/v1/events', { ...event, audience: CROWD })).status).toBe(409);
  });

  it('reach only those who were active within the time that they name', async () => {
    for (const [id, days] of [
      ['lately', 2],
      ['long-ago', 60],
    ])
      await api.put(`/v1/users/${id}`, {
        attributes: { group: 'seen' },
        lastActiveAt: new Date(Date.now() - days * 86_400_000),
      });
    const id = await stack.publish({
      type: 'news',
      audience: { where: { group: 'seen' }, activeWithin: '30d' },
    });
    expect(await stack.settled(id)).toMatchObject([{ userId: 'lately' }]);
  });

  it('post to a group robot once, however many pages there are', async () => {
    await workflow('robot', [MAIL, { channel: 'wecom', robot: 'ops', body: 'News' }]);
    const id = await stack.publish({ type: 'robot', audience: CROWD });
    await until(id, { fanOut: { status: 'done', reached: CROWD_SIZE }, progress: { total: CROWD_SIZE + 1 } });
    expect(await api.list(`/v1/deliveries?eventId=${id}&channel=wecom`)).toHaveLength(1);
  });

  it('keep their secrets until the last page is sent, and no longer', async () => {
    await api.put('/v1/users/crowd999', { email: 'last@example.com' });
    await workflow('coded', [{ ...MAIL, text: 'Code {{ secrets.code }}' }]);
    const id = await stack.publish({ type: 'coded', audience: CROWD, secrets: { code: 'SPRING' } });
    await until(id, { status: 'done', counts: { sent: 1, skipped: CROWD_SIZE - 1 } });
    expect((await api.list(`/v1/sandbox/messages?eventId=${id}`))[0].content.text).toContain('Code SPRING');
    await eventually(async () => (await stack.sql('select from event_secrets')).length === 0);
  });

  it('say why they reached nobody', async () => {
    await workflow('picky', [MAIL], { when: 'data.go' });
    const [empty, unwanted, unhandled, late] = await stack.publishMany([
      { type: 'news', audience: { topic: 'nobody' } },
      { type: 'picky', audience: FEW, data: { go: false } },
      { type: 'nothing', audience: FEW },
      { type: 'news', audience: FEW, expiresAt: '2020-01-01T00:00:00Z' },
    ]);
    await until(empty, { status: 'done', routing: [{ outcome: 'no_recipients' }] });
    await until(unwanted, { status: 'done', routing: [{ outcome: 'condition_false' }] });
    await until(unhandled, { status: 'done', routing: [{ outcome: 'no_workflow' }] });
    await until(late, { status: 'done', fanOut: { status: 'expired', reached: 0 } });
  });

  it('count among the events scheduled for later, until they start', async () => {
    const scheduled = async () => (await api.get('/v1/queues')).routing.delayed;
    const before = await scheduled();
    const id = await stack.publish({ type: 'news', audience: FEW, sendAt: inAnHour() });
    expect(await scheduled()).toBe(before + 1);
    await startNow(id);
    await until(id, { status: 'done' });
    expect(await scheduled()).toBe(before);
  });

  it('do not start while paused, are listed as such, and start once when resumed twice', async () => {
    const id = await stack.publish({ type: 'news', audience: FEW, sendAt: inAnHour() });
    expect(await report(id)).toMatchObject({
      status: 'scheduled',
      fanOut: { status: 'waiting', total: null },
    });
    await api.post(`/v1/events/${id}/pause`);
    await startNow(id);
    await stack.idle();
    expect(await api.list('/v1/broadcasts?status=paused')).toMatchObject([{ id, fanOut: { reached: 0 } }]);
    await Promise.all([1, 2].map(() => api.post(`/v1/events/${id}/resume`)));
    expect((await stack.settled(id)).map(({ state }) => state)).toEqual(['sent', 'sent', 'sent']);
    expect((await api.list('/v1/broadcasts?status=done&type=news'))[0].id).toBe(id);
  });

  describe('taking back', () => {
    it('sends nothing of a scheduled broadcast that is cancelled by its key', async () => {
      const event = { type: 'news', audience: CROWD, sendAt: inAnHour(), cancelKey: 'sale' };
      const [id, bystander] = await stack.publishMany([
        { ...event, source: 'shop' },
        { ...event, source: 'blog', sendAt: '2999-01-01T00:00:00Z' },
      ]);
      expect(await api.post('/v1/events/cancel', { cancelKey: 'sale', source: 'shop' })).toEqual({
        events: 1,
        deliveries: 0,
      });
      await startNow(id);
      await stack.idle();
      expect(await report(id)).toMatchObject({
        status: 'cancelled',
        fanOut: { status: 'cancelled' },
        progress: { total: 0 },
      });
      expect((await report(bystander)).status).toBe('scheduled');
      expect((await api.request('POST', `/v1/events/${id}/resume`)).body).toMatchObject({
        status: 409,
        code: 'cancelled',
      });
    });

    it('stops one version of a workflow, then all of it, while the same events go on in another', async () => {
      const later = { ...MAIL, delay: '1h' };
      const waiting = async (event) => {
        const id = await stack.publish({ type: 'sale', ...event });
        await until(id, { status: 'sending' });
        await stack.idle();
        return id;
      };
      const statesOf = async (id) =>
        (await api.list(`/v1/deliveries?eventId=${id}`))
          .map(({ workflow, state }) => `${workflow} ${state}`)
          .sort();
      await workflow('right', [later], { on: 'sale' });
      await workflow('wrong', [later], { on: 'sale' });
      const first = await waiting({ recipients: ['few0'] });
      await workflow('wrong', [{ ...MAIL, digest: { window: '1h' } }], { on: 'sale' });
      const second = await waiting({ audience: { ...FEW, except: ['few1', 'few2'] } });
      const unrouted = await stack.publish({ type: 'sale', recipients: ['few0'], sendAt: inAnHour() });

      expect(await api.post('/v1/events/cancel', { workflow: 'wrong', version: 1 })).toEqual({
        events: 1,
        deliveries: 1,
      });
      expect(await statesOf(first)).toEqual(['right scheduled', 'wrong cancelled']);
      expect(await statesOf(second)).toEqual(['right scheduled', 'wrong scheduled']);

      expect(await api.post('/v1/events/cancel', { workflow: 'wrong' })).toMatchObject({ deliveries: 1 });
      expect(await statesOf(second)).toEqual(['right scheduled', 'wrong cancelled']);
      await startNow(unrouted);
      await until(unrouted, {
        routing: [
          { workflow: 'right', outcome: 'routed' },
          { workflow: 'wrong', outcome: 'cancelled' },
        ],
      });
    });

    it('takes items out of inboxes only when asked to withdraw', async () => {
      await workflow('oops', [{ ...INBOX, title: 'Oops' }], { on: 'note' });
      await workflow('fine', [{ ...INBOX, title: 'Fine' }], { on: 'note' });
      const titles = async () =>
        (await api.get('/v1/users/few1/inbox')).items.map(({ title }) => title).sort();
      const id = await stack.publish({ type: 'note', audience: FEW });
      await stack.settled(id);
      await api.post('/v1/events/cancel', { id });
      expect(await titles()).toEqual(['Fine', 'Oops']);
      expect(await api.post('/v1/events/cancel', { workflow: 'oops', withdraw: true })).toEqual({
        events: 1,
        deliveries: 0,
        withdrawn: 3,
      });
      expect(await titles()).toEqual(['Fine']);
      expect(await api.post('/v1/events/cancel', { id, withdraw: true })).toMatchObject({ withdrawn: 3 });
      expect(await titles()).toEqual([]);
    });
  });

  it('page through their deliveries, by any filter, however few rows one call may examine', async () => {
    installHooks([broadcastHooks]);
    const id = await stack.publish({ type: 'news', audience: { where: { group: ['few', 'crowd'] } } });
    await stack.settled(id);
    await stack.idle();
    const pool = new pg.Pool({ connectionString: stack.env.DATABASE_URL, types: rowTypes });
    await keep({ stop: () => pool.end() });
    const db = new Database(pool, () => undefined);
    const all = await stack.sql(
      `select id::int, event_id::int as "eventId", user_id as "userId", channel, state, reason, workflow from deliveries order by id desc`,
    );
    const eventId = Number(id.slice(4));
    const filters = [
      { eventId },
      { eventId, state: 'sent' },
      { userId: 'few1', channel: 'inbox' },
      { channel: 'inbox' },
      { workflow: 'absent' },
      { reason: 'no_address', workflow: 'news' },
      { state: 'cancelled' },
    ];
    for (const filter of filters) {
      const listed = [];
      for (let cursor; cursor !== null;) {
        const page = await listDeliveries(
          db,
          { ...filter, limit: 500, cursor },
          { inOrder: 700, scattered: 400 },
        );
        listed.push(...page.items.map(({ id }) => id));
        cursor = page.nextCursor;
      }
      const wanted = all.filter((row) =>
        Object.entries(filter).every(([name, value]) => row[name] === value),
      );
      expect([filter, listed]).toEqual([filter, wanted.map(({ id }) => `dlv_${id}`)]);
    }
  });

  it('have counts that agree with their deliveries, after a fallback, a dead letter and its replay too', async () => {
    await workflow('faulty', [
      { ...MAIL, text: '{{ data.absent }}' },
      { ...INBOX, fallbackFor: 'email', fallbackOn: ['dead'] },
    ]);
    const id = await stack.publish({ type: 'faulty', audience: FEW });
    await until(id, { counts: { dead: 3, sent: 3 } });
    await workflow('faulty', [MAIL]);
    await api.post('/v1/dead-letters/replay', { filter: { workflow: 'faulty' }, version: 'latest' });
    await until(id, { counts: { sent: 6 }, routing: [{ workflow: 'faulty', version: 2 }] });
    await eventually(
      async () => (await stack.sql('select from broadcast_counts where not folded')).length === 0,
    );
    const differences = await stack.sql(`
      select event_id, workflow, version, state, sum(count) from (
        select event_id, workflow, version, state, count from broadcast_counts
        union all select event_id, workflow, workflow_version, state, -1 from deliveries join broadcasts using (event_id)) both_sides
      group by 1, 2, 3, 4 having sum(count) <> 0`);
    expect(differences).toEqual([]);
  });
});
