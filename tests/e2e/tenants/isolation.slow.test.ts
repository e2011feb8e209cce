// Globex has a row of every kind, and Acme has none. Every route is called by Acme's key or token about Globex's rows.
// The calls are made from the routes' own examples, so a new route is tried without being listed here.
import { createHash } from 'node:crypto';
import { request } from 'undici';
import { recordedExamples, targetOf } from '#libs/product/openapi/examples';
import { ROUTES } from '#libs/product/routes';
import { SmtpFake } from '#libs/testing/fakes/smtp-fake';
import { Stack } from '#libs/testing/stack';
import { describeWithServers, stoppedAfter } from '#libs/testing/suites';
import { fencedTo, readAnswer } from '#libs/testing/tour/tour';

const EXAMPLES = recordedExamples();
const LATER = '2099-01-01T00:00:00Z';

/** Which of a tenant's rows a parameter names, by the segment of the path before it. Ada is a member of both tenants. */
const PARAMETERS = {
  tenants: ({ tenant }) => tenant,
  events: ({ event }) => event,
  deliveries: ({ failed }) => failed,
  attachments: ({ attachment }) => attachment,
  inbox: ({ item }) => item,
  actions: () => 'open',
  notices: ({ notice }) => notice,
  reminders: ({ name }) => name,
  tasks: ({ name }) => name,
  items: ({ name }) => name,
  expirables: () => 'coupon',
  users: () => 'ada',
  members: () => 'ada',
  destinations: ({ name }) => name,
  endpoints: ({ name }) => name,
  overrides: () => 'ada',
};

const byIdAndFilter = (id) =>
  [{ ids: [id] }, { filter: {} }].map((choice) => ({ body: { ...choice, dryRun: true } }));
const marking = ({ item, archived, notice }) =>
  [{ ids: [item, archived, notice] }, { all: true }].map((body) => ({ body }));
const inBothForms = (ids, calls) =>
  Object.fromEntries(
    ids.flatMap((id) => [
      [id, calls],
      [`${id}ForMe`, calls],
    ]),
  );

/** The calls of routes that name rows outside their path, or whose example does not fit these rows. */
const CALLS = {
  cancelEvents: ({ broadcast, name }) =>
    [{ id: broadcast, withdraw: true }, { cancelKey: name }].map((body) => ({ body })),
  listEvents: ({ name }) => [{}, { query: { idempotencyKey: name } }, { query: { recipient: 'ada' } }],
  listDeliveries: ({ event }) => [{}, { query: { eventId: event } }, { query: { userId: 'ada' } }],
  search: ({ event, failed, name }) =>
    [event, failed, name, 'ada', 'ada@example.com'].map((q) => ({ query: { q } })),
  resendDeliveries: ({ failed }) => byIdAndFilter(failed),
  replayDeadLetters: ({ dead }) => byIdAndFilter(dead),
  discardDeadLetters: ({ dead }) => byIdAndFilter(dead),
  countAudience: () => [{ body: { audience: { all: true } } }],
  ...inBothForms(['markRead', 'markUnread', 'archiveInboxItems', 'unarchiveInboxItems'], marking),
  ...inBothForms(['markSeen', 'unsnoozeInboxItems'], marking),
  ...inBothForms(['snoozeInboxItems'], ({ item, notice }) => [{ body: { ids: [item, notice], for: '1h' } }]),
  ...inBothForms(['openStream'], () => [{}]),
};

const reminder = {
  type: 'due',
  recipients: ['ada'],
  schedule: { every: 'day', time: '09:00', timezone: 'UTC' },
};

/** These save under an id that the caller chooses. Tenants share such ids, so another's is refused, and not created. */
const OVERWRITES = {
  putReminder: () => [{ body: reminder }],
  putReminders: ({ name }) => [{ body: { reminders: [{ id: name, ...reminder }] } }],
  putExpirables: ({ name }) => [{ body: { items: [{ id: name, expiresAt: LATER }] } }],
  ...Object.fromEntries(
    ['putTask', 'putUserTask', 'putTaskForMe'].map((id) => [id, () => [{ body: EXAMPLES[id].body }]]),
  ),
};

/** These name no existing row of a tenant. The last tests show that what they create goes to the caller's tenant. */
const NAME_NO_ROW = [
  ...[
    'publishEvent',
    'publishEvents',
    'uploadAttachment',
    'createNotice',
    'createTask',
    'createUserTask',
    'createTaskForMe',
  ],
  ...['getSession', 'previewSchedule', 'createStreamTicket', 'createCalendarFeedForMe'],
];

const namesTenant = ({ path }) => path.includes('/tenants/{');

/** A user's devices, chats and general preferences are the same in every tenant. */
const isUsersOwn = (route) =>
  !namesTenant(route) &&
  route.tokenScopes.every((scope) => ['devices', 'chat', 'preferences'].includes(scope));

const takesKey = ({ access }) => Array.isArray(access);
const routesWhere = (test) => Object.keys(ROUTES).filter((id) => test(ROUTES[id]));
const OPEN = routesWhere((route) =>
  takesKey(route) ? route.tenantKeys : route.access === 'user' && !isUsersOwn(route),
);
const UNDER_TENANT = OPEN.filter((id) => namesTenant(ROUTES[id]));
const AIMED = OPEN.filter((id) => !NAME_NO_ROW.includes(id) && !UNDER_TENANT.includes(id));
const isRead = (id) => ROUTES[id].method === 'GET';

function callsOf(id, rows) {
  const { path, method } = ROUTES[id];
  const params = {};
  for (const [, segment, name] of path.matchAll(/([\w-]+)\/\{(\w+)\}/g)) {
    if (!PARAMETERS[segment])
      throw new Error(`Make a row for the "${segment}" of ${id}, and name it in PARAMETERS.`);
    params[name] = PARAMETERS[segment](rows);
  }
  const calls = (CALLS[id] ?? OVERWRITES[id])?.(rows) ?? [
    { body: method === 'GET' ? undefined : EXAMPLES[id].body },
  ];
  return calls.map((call) => ({ params, ...call }));
}

describeWithServers("one tenant's key and token, against another tenant's rows", () => {
  const keep = stoppedAfter('all');
  const absent = {
    ...{ tenant: 'absent', name: 'row-9001', event: 'evt_9001', broadcast: 'evt_9002', failed: 'dlv_9001' },
    ...{
      dead: 'dlv_9002',
      attachment: 'att_9001',
      item: 'itm_9001',
      archived: 'itm_9002',
      notice: 'ntc_9001',
    },
  };
  const answersBefore = {};
  let stack, acme, globex, rows, stored;

  async function credentialsOf(tenant) {
    const scopes = ['publish', 'broadcast', 'users', 'operate'];
    const { key } = await stack.api.post('/v1/keys', { name: 'bound', scopes, tenant });
    await stack.api.put(`/v1/tenants/${tenant}/members/ada`, {});
    const { token } = await stack.api.post('/v1/users/ada/tokens', { tenant });
    return { key, token, api: stack.api.as(key) };
  }

  async function call(id, { key, token }, { body, ...target }) {
    const { method, path, access } = ROUTES[id];
    const headers = {
      authorization: `Bearer ${access === 'user' ? token : key}`,
      'content-type': 'application/json',
    };
    const url = stack.urlFor(method, path) + targetOf(path, target);
    return readAnswer(await request(url, { method, headers, body: JSON.stringify(body) }));
  }

  /** Times and positions in a feed are blanked, and so is what a refusal repeats of the request. */
  async function answersAbout(id, caller, about) {
    const answers = [];
    for (const one of callsOf(id, about)) {
      const { status, text } = await call(id, caller, one);
      const repeated = status >= 400 ? text.replaceAll(about.tenant, 'tenant') : text;
      answers.push(
        `${status} ${repeated.replace(/\b[a-z]{3}[_-]\d+|\d{4}-\d\d-\d\dT[\d:.]+Z|"seq":"[^"]*"|^id: .*/gm, '…')}`,
      );
    }
    return answers;
  }

  /** Globex's rows of every table that has a tenant, as text. */
  async function storedRows() {
    const tables = await stack.sql(`select table_name as name from information_schema.columns
      where table_schema = 'public' and column_name = 'tenant' and table_name <> 'tenant_roll_ups' order by 1`);
    const selects = tables.map(
      ({ name }) => `select '${name}' as "table", t::text as row from ${name} t where tenant = 'globex'`,
    );
    return stack.sql(
      `${selects.join(' union all ')} union all select 'tenants', t::text from tenants t where id = 'globex' order by 1, 2`,
    );
  }

  const name = 'row-1';
  const data = { of: 'globex' };

  /** The rows whose ids the caller chooses, which can therefore be made again. */
  async function saveNamedRows(api) {
    await api.put(`/v1/reminders/${name}`, {
      ...reminder,
      schedule: { ...reminder.schedule, start: '2099-01-01T00:00:00' },
      data,
    });
    await api.put(`/v1/tasks/${name}`, {
      userId: 'ada',
      title: 'globex',
      dueAt: LATER,
      reminders: [{ before: '1d' }],
    });
    await api.post('/v1/expirables/coupon/items', {
      items: [{ id: name, userId: 'ada', expiresAt: LATER, data }],
    });
  }

  async function makeRows({ api, token }) {
    const named = { data, idempotencyKey: name };
    await stack.settled((await api.post('/v1/events', { type: 'order', recipients: ['ada'] })).id);
    const [archived] = await api.list('/v1/users/ada/inbox');
    for (const mark of ['read', 'archive']) await api.post(`/v1/users/ada/inbox/${mark}`, { all: true });
    await stack.api.put('/v1/tenants/globex/members/gil', {});
    const { id: event } = await api.post('/v1/events', { type: 'order', recipients: ['ada'], ...named });
    const { id: broadcast } = await api.post('/v1/events', {
      type: 'order',
      audience: { all: true },
      sendAt: LATER,
      cancelKey: name,
    });
    const { id: attachment } = await api.post('/v1/attachments?filename=globex.txt', 'An invoice');
    const { id: notice } = await api.post('/v1/notices', {
      title: 'globex',
      body: 'Hello',
      audience: { all: true },
    });
    await api.put('/v1/users/ada/tenants/globex/preferences', { channels: { push: false } });
    await stack.api.as(token).post('/v1/me/calendar-feed');
    await saveNamedRows(api);
    const deliveries = await stack.settled(event);
    const idOf = (state) => deliveries.find((delivery) => delivery.state === state).id;
    const [item] = await api.list('/v1/users/ada/inbox?kind=activity');
    return {
      tenant: 'globex',
      name,
      event,
      broadcast,
      attachment,
      notice,
      item: item.id,
      archived: archived.id,
      failed: idOf('failed'),
      dead: idOf('dead'),
    };
  }

  beforeAll(async () => {
    const smtp = await keep(new SmtpFake().start());
    smtp.onMail = () => '554 5.6.0 The content is refused';
    stack = await keep(
      Stack.create({ mode: 'postgres', env: smtp.env, config: { channels: { sms: { sandbox: true } } } }),
    );
    // The examples name outside hosts, which Belfry must not reach even if a route wrongly accepts one.
    await stack.start(
      [],
      fencedTo([stack.env.DATABASE_URL, stack.env.DATABASE_DIRECT_URL, smtp.env.SMTP_URL].filter(Boolean)),
    );
    await stack.api.put('/v1/users/ada', { email: 'ada@example.com', phone: '+14155550123', wecomId: 'ada' });
    await stack.api.put('/v1/expirables/coupon', {});
    await stack.api.put('/v1/workflows/order', {
      on: 'order',
      category: 'orders',
      recipients: 'data.to',
      steps: [
        { channel: 'email', subject: 'Refused', text: 'Hello' },
        { channel: 'sms', body: 'From {{ tenant.id }}' },
        { channel: 'wecom', body: 'There is no provider' },
        {
          channel: 'inbox',
          title: 'From {{ tenant.id }}',
          actions: [{ id: 'open', label: 'Open', url: '/orders' }],
        },
      ],
    });
    await stack.api.put('/v1/workflows/page', {
      on: ['page', 'expirable.expiring', 'task.reminder'],
      category: 'orders',
      steps: [
        { id: 'event', channel: 'sms', body: 'Wake up', to: 'data.onCall' },
        { id: 'task', channel: 'sms', body: 'Wake up', to: 'data.fields.onCall' },
      ],
    });
    await stack.api.put('/v1/users/staff', { email: 'staff@example.com' });
    acme = await credentialsOf('acme');
    for (const id of AIMED.filter(isRead)) answersBefore[id] = await answersAbout(id, acme, absent);
    globex = await credentialsOf('globex');
    rows = await makeRows(globex);
    stored = await storedRows();
  });

  it('is refused by every route that takes a key and has not been opened', async () => {
    const refused = [];
    for (const id of routesWhere(takesKey)) {
      const { method, path } = ROUTES[id];
      const { status } = await acme.api.request(method, `${path.replace(/\{\w+\}/g, 'acme')}?unknown=1`);
      if (status === 403) refused.push(id);
    }
    expect(refused).toEqual(routesWhere((route) => takesKey(route) && !route.tenantKeys));
    expect(refused).toEqual(
      expect.arrayContaining([
        'getUser',
        'putUser',
        'createUserToken',
        'putTenant',
        'resumeTenant',
        'listTenants',
      ]),
    );
  });

  it.each(UNDER_TENANT)('%s answers that the other tenant does not exist', async (id) => {
    const answers = await answersAbout(id, acme, rows);
    expect(answers).toEqual([expect.stringMatching(/^404 .*tenant/)]);
    expect(answers).toEqual(await answersAbout(id, acme, absent));
    expect(await storedRows()).toEqual(stored);
  });

  it.each(AIMED.filter(isRead))('%s answers as it did before the other tenant existed', async (id) => {
    expect(await answersAbout(id, acme, rows)).toEqual(answersBefore[id]);
    // The owner gets another answer, so the call does aim at its rows.
    expect(await answersAbout(id, globex, rows)).not.toEqual(answersBefore[id]);
  });

  const writes = AIMED.filter((id) => !isRead(id));
  const strangersAnswers = {};

  it.each(writes)("%s treats the other tenant's rows as absent, and changes none", async (id) => {
    const answers = (strangersAnswers[id] = await answersAbout(id, acme, rows));
    if (id in OVERWRITES) expect(answers).toEqual([expect.stringMatching(/"status":40[49]/)]);
    else expect(answers).toEqual(await answersAbout(id, acme, absent));
    expect(answers.join()).not.toContain('globex');
    expect(await storedRows()).toEqual(stored);
  });

  it('is refused wherever a query or a body names the other tenant', async () => {
    const statuses = {};
    for (const id of OPEN.filter((id) => !UNDER_TENANT.includes(id))) {
      const { query, body } = ROUTES[id];
      const [given] = AIMED.includes(id) ? callsOf(id, absent) : [EXAMPLES[id]];
      const named = (part) => call(id, acme, { ...given, [part]: { ...given[part], tenant: 'globex' } });
      if (query?.shape.tenant) statuses[`${id}, query`] = (await named('query')).status;
      if (body?.shape?.tenant && !id.startsWith('patch'))
        statuses[`${id}, body`] = (await named('body')).status;
    }
    expect(Object.keys(statuses).length).toBeGreaterThan(30);
    expect(Object.entries(statuses).filter(([, status]) => status !== 403)).toEqual([]);
    expect(await storedRows()).toEqual(stored);
  });

  it("cannot reach anyone but its members, or turn a shared user's message to another address", async () => {
    const order = { type: 'order' };
    const redirected = { id: 'ada', email: 'eve@example.com' };
    const refusals = [
      ['POST', '/v1/events', { ...order, recipients: ['gil'] }],
      ['POST', '/v1/events', { ...order, data: { to: 'gil' } }],
      ['POST', '/v1/events', { ...order, recipients: [redirected] }],
      ['POST', '/v1/events', { ...order, data: { to: redirected } }],
      [
        'POST',
        '/v1/events/batch',
        { events: [{ ...order, recipients: [{ id: 'ada', addresses: { slack: 'U024BE7LH' } }] }] },
      ],
      ['POST', '/v1/events/batch', { events: [{ ...order, tenant: 'globex' }] }],
      ['PUT', '/v1/reminders/new', { ...reminder, recipients: ['gil'] }],
      ['POST', '/v1/reminders/batch', { reminders: [{ id: 'new', ...reminder, recipients: [redirected] }] }],
      ['POST', '/v1/schedules/preview', { schedule: reminder.schedule, userId: 'gil' }],
      ['POST', '/v1/tasks', { userId: 'gil', title: 'Hello' }],
      ['POST', '/v1/notices', { title: 'Hello', body: 'Hello', recipients: ['gil'] }],
      ['POST', '/v1/expirables/coupon/items', { items: [{ id: 'new', userId: 'gil', expiresAt: LATER }] }],
      ['POST', '/v1/expirables/coupon/items', { items: [{ id: 'new', tenant: 'globex', expiresAt: LATER }] }],
      [
        'POST',
        '/v1/expirables/coupon/items',
        `id,userId,expiresAt\nnew,gil,${LATER}\n`,
        { headers: { 'content-type': 'text/csv' } },
      ],
      ...['staff', 'unknown'].map((id) => ['POST', '/v1/events', { ...order, recipients: [id] }]),
      ...['gil', redirected].flatMap((onCall) => {
        const page = { type: 'page', data: { onCall } };
        const item = { id: 'new', expiresAt: LATER, data: page.data };
        return [
          ['POST', '/v1/events', { ...page, recipients: ['ada'] }],
          ['POST', '/v1/events', { ...page, audience: { all: true } }],
          ['PUT', '/v1/reminders/new', { ...reminder, ...page }],
          ['POST', '/v1/reminders/batch', { reminders: [{ id: 'new', ...reminder, ...page }] }],
          ['POST', '/v1/tasks', { userId: 'ada', title: 'Hello', data: page.data }],
          ['POST', '/v1/expirables/coupon/items', { items: [item] }],
        ];
      }),
      [
        'POST',
        '/v1/expirables/coupon/items',
        `id,onCall,expiresAt\nnew,gil,${LATER}\n`,
        { headers: { 'content-type': 'text/csv' } },
      ],
      ['PUT', '/v1/tenants/acme/members/staff', {}],
      ['PUT', '/v1/tenants/acme/members/gil', {}],
      ['POST', '/v1/tenants/acme/members/batch', { userIds: ['gil'] }],
    ];
    for (const args of refusals) {
      const { body } = await acme.api.request(...args);
      expect([args, body.results?.[0].error ?? body]).toMatchObject([args, { status: 403 }]);
    }
    const { body } = await acme.api.request('POST', '/v1/events', {
      ...order,
      attachments: [rows.attachment],
    });
    expect(body.detail).toMatch('is not the id of an upload');
  });

  it("creates within its own tenant, where the other's idempotency keys mean nothing", async () => {
    const recipients = ['ada', { email: 'guest@example.com' }];
    const { id, duplicate } = await acme.api.post('/v1/events', {
      type: 'page',
      recipients,
      data: { onCall: 'ada' },
      sendAt: LATER,
      idempotencyKey: rows.name,
    });
    expect(duplicate).toBe(false);
    const made = [
      await stack.api.get(`/v1/events/${id}`),
      await acme.api.post('/v1/notices', EXAMPLES.createNotice.body),
      await acme.api.post('/v1/tasks', { userId: 'ada', title: 'Hello' }),
      await stack.api.as(acme.token).post('/v1/me/tasks', { title: 'Hello' }),
    ];
    expect(made.map(({ tenant }) => tenant)).toEqual(Array(4).fill('acme'));
  });

  it('is stored where release 0.1.0, which would take it for unbound, does not look', async () => {
    const hash = createHash('sha256').update(acme.key).digest('hex');
    expect(await stack.sql('select from api_keys where hash = $1', [hash])).toEqual([]);
  });

  it("exports a row of every kind, and nothing of the other tenant's", async () => {
    const exported = await globex.api.get('/v1/tenants/globex/export');
    const lists = Object.entries(exported).filter(([, value]) => Array.isArray(value));
    expect(Object.fromEntries(lists.map(([name, list]) => [name, list.length]))).toMatchObject({
      events: 3,
      deliveries: 8,
      members: 2,
      preferences: 1,
      inbox: 2,
      notices: 1,
      reminders: 1,
      tasks: 1,
      expirables: 1,
    });
    expect(JSON.stringify(exported)).not.toContain('acme');
  });

  it('aimed each change at a row, since the owner gets another answer or changes it', async () => {
    const same = [];
    // A token's calls come after the key's, by when those have undone one another.
    for (const id of [
      ...writes.filter((id) => takesKey(ROUTES[id])),
      ...writes.filter((id) => !takesKey(ROUTES[id])),
    ]) {
      const before = JSON.stringify([strangersAnswers[id], await storedRows()]);
      if (JSON.stringify([await answersAbout(id, globex, rows), await storedRows()]) === before)
        same.push(id);
      // What the change took away is made again for the next one.
      if (ROUTES[id].method === 'DELETE') await saveNamedRows(globex.api);
    }
    expect(same).toEqual([]);
  });

  it('leaves no row of a deleted tenant in any table, and all of the others', async () => {
    await saveNamedRows(globex.api);
    const ofAcme = async () => ({ ...(await acme.api.get('/v1/tenants/acme/export')), exportedAt: 0 });
    const before = await ofAcme();
    await stack.api.delete('/v1/tenants/globex');
    const tablesOf = (some) => [...new Set(some.map(({ table }) => table))];
    // These are records of the deletion: revoked keys, the job, and what tells apps that an item has gone.
    expect(tablesOf(await storedRows())).toEqual(['api_keys', 'inbox_removals', 'tenant_deletions']);
    expect(await ofAcme()).toEqual(before);
    expect(await stack.api.get('/v1/users/ada/unread')).toMatchObject({ activity: 0, notice: 1 });
  });
});
