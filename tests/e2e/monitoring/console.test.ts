import { ABILITIES } from '#libs/platform/service/ability-names';
import { SmtpFake } from '#libs/testing/fakes/smtp-fake';
import { ADMIN_KEY } from '#libs/testing/stack';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { eventually } from '#libs/testing/waiting';

describeWithServers('the console', () => {
  const keep = stoppedAfter('all');
  let stack, api, smtp;

  const workflow = (type, steps) => api.put(`/v1/workflows/${type}`, { on: type, category: 'tests', steps });
  const mail = (text = 'Hello') => ({ channel: 'email', subject: 'Hello', text });
  const newKey = (...scopes) => api.post('/v1/keys', { name: scopes.join(), scopes });
  const signIn = (key, headers = {}) => api.request('POST', '/v1/session', { key }, { key: null, headers });
  const cookieOf = (reply) => String(reply.headers['set-cookie']).split(';')[0];
  const browser = async (key) => {
    const cookie = cookieOf(await signIn(key));
    return (method, path, body = undefined, headers = {}) =>
      api.request(method, path, body, { key: null, headers: { cookie, ...headers } });
  };
  const search = (text, more = '') => api.get(`/v1/search?q=${encodeURIComponent(text)}${more}`);

  beforeAll(async () => {
    smtp = await keep(new SmtpFake().start());
    stack = await keep(runningStack({ env: smtp.env }));
    api = stack.api;
    await api.put('/v1/users/ada', { name: 'Ada', email: 'Ada@example.com', phone: '+14155550123' });
    await api.put('/v1/users/bob', { email: 'bob@example.com' });
    await workflow('plain', [mail()]);
    await workflow('texted', [{ channel: 'sms', body: 'Hello' }]);
  });

  describe('keys', () => {
    it('shows a key once and stores only its hash', async () => {
      const { key, id } = await newKey('publish');
      expect(JSON.stringify([await api.get(`/v1/keys/${id}`), await api.list('/v1/keys')])).not.toContain(
        key,
      );
      expect(JSON.stringify(await stack.sql('select * from api_keys'))).not.toContain(key);
    });

    it.each([
      ['publish', [202, 403, 403, 403]],
      ['users', [403, 200, 403, 403]],
      ['operate', [403, 403, 200, 403]],
      ['admin', [202, 200, 200, 200]],
    ])('lets a key with the scope %s do only what that allows', async (scope, expected) => {
      const caller = api.as((await newKey(scope)).key);
      const replies = await Promise.all([
        caller.request('POST', '/v1/events', { type: 'nothing' }),
        caller.request('PUT', '/v1/users/scoped', {}),
        caller.request('GET', '/v1/stats'),
        caller.request('GET', '/v1/keys'),
      ]);
      expect(replies.map(({ status }) => status)).toEqual(expected);
    });

    it('ends a revoked key and its sign-in', async () => {
      const { key, id } = await newKey('operate');
      const call = await browser(key);
      expect((await call('GET', '/v1/queues')).status).toBe(200);
      await api.delete(`/v1/keys/${id}`);
      await eventually(async () => (await call('GET', '/v1/queues')).status === 401);
      expect((await api.as(key).request('GET', '/v1/queues')).status).toBe(401);
      expect((await signIn(key)).status).toBe(401);
      expect((await api.get(`/v1/keys/${id}`)).revokedAt).not.toBeNull();
    });
  });

  describe('sign-in', () => {
    it("gives a cookie that scripts cannot read, with the key's scopes, and takes it back", async () => {
      const { key } = await newKey('operate');
      const reply = await signIn(` ${key}\n`);
      expect(reply.headers['set-cookie']).toMatch(/HttpOnly; SameSite=Strict/);
      expect(JSON.stringify(reply)).not.toContain(key);
      const call = await browser(key);
      expect((await call('GET', '/v1/session')).body.key.scopes).toEqual(['operate']);
      expect((await call('GET', '/v1/keys')).status).toBe(403);
      expect((await call('DELETE', '/v1/session')).headers['set-cookie']).toMatch(/^belfry_session=;.*1970/);
      expect((await signIn(key, { 'x-forwarded-proto': 'https' })).headers['set-cookie']).toMatch(/Secure/);
    });

    it('makes a client wait after ten wrong keys, and only that client', async () => {
      const from = { 'x-forwarded-for': '192.0.2.7' };
      for (let tries = 0; tries < 12; tries++) expect((await signIn(ADMIN_KEY, from)).status).toBe(200);
      const replies = await Promise.all(Array.from({ length: 12 }, () => signIn('mistyped', from)));
      expect(replies.map(({ status }) => status).sort()).toEqual([...Array(10).fill(401), 429, 429]);
      expect(Number((await signIn(ADMIN_KEY, from)).headers['retry-after'])).toBeGreaterThan(0);
      expect((await signIn(ADMIN_KEY)).status).toBe(200);
    });

    it.each([{ origin: 'https://other.example' }, { 'sec-fetch-site': 'same-site' }])(
      'changes nothing for a request with %j',
      async (headers) => {
        const call = await browser(ADMIN_KEY);
        expect((await call('POST', '/v1/queues/push/pause', undefined, headers)).body.code).toBe(
          'cross_origin',
        );
        expect((await call('DELETE', '/v1/session', undefined, headers)).status).toBe(403);
        expect((await signIn(ADMIN_KEY, headers)).status).toBe(403);
        expect((await api.get('/v1/queues')).items.filter(({ paused }) => paused)).toEqual([]);
      },
    );

    it('leads from / to pages that may load nothing from outside', async () => {
      expect((await api.request('GET', '/')).headers.location).toBe('/console');
      const policy = (await api.request('GET', '/console/users/ada')).headers['content-security-policy'];
      expect(policy).toContain("default-src 'self';");
      expect(policy).not.toMatch(/https?:|\*|unsafe-eval/);
      expect((await api.request('GET', '/console/assets/missing.js')).status).toBe(404);
    });
  });

  it('shows every route in the reference, with its fields', async () => {
    const get = async (path) => (await api.request('GET', path, undefined, { key: null })).body;
    const [page, { paths }] = [await get('/docs'), await get('/openapi.json')];
    for (const { operationId } of Object.values(paths).flatMap((path) => Object.values(path)))
      expect(page).toContain(`id="${operationId}"`);
    const [entry] = /id="createKey"[^]*?<\/details>/.exec(page);
    expect(entry.replaceAll('&#34;', '"')).toMatch(/scopes<\/code>.*list of \("publish" \| "broadcast"/);
  });

  describe('Bull Board', () => {
    it.each([
      'queues?jobsPerPage=1e21',
      'queues?page=0.5',
      'queues?activeQueue=%25',
      'job-schedulers?queueName=%zz',
      'queues/%25ff/1',
    ])('refuses %s', async (target) => {
      expect(await api.request('GET', `/console/queues/api/${target}`)).toMatchObject({
        status: 400,
        body: { code: 'invalid_input' },
      });
    });

    it('is behind sign-in, shows a dead letter, and changes nothing', async () => {
      const visit = await api.request('GET', '/console/queues', undefined, {
        key: null,
        headers: { accept: 'text/html' },
      });
      expect([visit.status, visit.headers.location]).toEqual([302, '/console']);
      expect((await api.request('GET', '/console/queues/api/queues', undefined, { key: null })).status).toBe(
        401,
      );
      expect((await (await browser((await newKey('publish')).key))('GET', '/console/queues')).status).toBe(
        403,
      );

      const [letter] = await stack.settled(await stack.publish({ type: 'texted', recipients: ['ada'] }));
      const call = await browser(ADMIN_KEY);
      const shown = async () => {
        const { body } = await call('GET', '/console/queues/api/queues?activeQueue=sms-dead&status=waiting');
        return body.queues.find(({ displayName }) => displayName === 'sms-dead');
      };
      const { name } = await shown();
      const jobs = async () => {
        const { body } = await call('GET', `/console/queues/api/queues?activeQueue=${name}&status=waiting`);
        return body.queues.flatMap(({ jobs }) => jobs.map(({ data }) => data.deliveryId));
      };
      await eventually(async () => expect(await jobs()).toEqual([letter.id]));
      expect((await call('PUT', `/console/queues/api/queues/${name}/empty`)).status).toBe(405);
      expect(await jobs()).toEqual([letter.id]);
    });
  });

  describe('search', () => {
    it('finds an event by anything that identifies it, and never shows its secrets', async () => {
      const traceId = '4bf92f3577b34da6a3ce929d0e0e4736';
      const traceparent = `00-${traceId}-00f067aa0ba902b7-01`;
      const event = {
        type: 'plain',
        recipients: ['ada', 'bob', { email: 'Guest@example.com' }],
        idempotencyKey: 'order-42-shipped',
        cancelKey: 'order-42',
        subject: { id: 42 },
        secrets: { code: 'one-time-code' },
      };
      const { id } = (await api.request('POST', '/v1/events', event, { headers: { traceparent } })).body;
      const deliveries = await stack.settled(id);
      const bobs = deliveries.find(({ userId }) => userId === 'bob');
      const everyone = ['ada', 'bob', null];
      for (const [text, match, users] of [
        [id, 'eventId', everyone],
        [traceId, 'traceId', everyone],
        [traceparent, 'traceId', everyone],
        ['order-42-shipped', 'idempotencyKey', everyone],
        ['order-42', 'cancelKey', everyone],
        [' 42 ', 'subjectId', everyone],
        [bobs.id, 'deliveryId', ['bob']],
        ['ada', 'user', ['ada']],
        ['ADA@example.com', 'user', ['ada']],
        ['+1 (415) 555-0123', 'user', ['ada']],
        ['guest@EXAMPLE.com', 'address', [null]],
      ]) {
        const answer = await search(text);
        const [trace] = answer.items;
        expect([text, trace.event.id, trace.matchedBy]).toEqual([text, id, [match]]);
        expect(trace.deliveries.map(({ userId }) => userId)).toEqual(users);
        expect(trace.routing).toEqual([{ workflow: 'plain', version: 1, outcome: 'routed', detail: null }]);
        expect(JSON.stringify(answer)).not.toContain('one-time-code');
      }
      expect(await search("%' or 1=1 --")).toEqual({
        items: [],
        nextCursor: null,
        users: [],
        suppressions: [],
      });
    });

    it('says why nothing was made, and pages', async () => {
      const ids = await stack.publishMany(
        [1, 2, 3].map(() => ({ type: 'unhandled', recipients: ['carol'] })),
      );
      for (const id of ids) await stack.settled(id);
      const first = await search('carol', '&limit=2');
      const second = await search('carol', `&limit=2&cursor=${first.nextCursor}`);
      expect([...first.items, ...second.items].map(({ event }) => event.id)).toEqual(ids.toReversed());
      expect(second).toMatchObject({ nextCursor: null, items: [{ routing: [{ outcome: 'no_workflow' }] }] });
    });
  });

  describe('dead letters', () => {
    it('groups them by cause, and exports more than a page with no cell that is a formula', async () => {
      await workflow('broken', [mail('{{ data.missing }}')]);
      await api.put(`/v1/users/${encodeURIComponent('=1+1')}`, { email: 'sum@example.com' });
      await stack.publishMany(Array.from({ length: 1001 }, () => ({ type: 'broken', recipients: ['=1+1'] })));
      await stack.idle();
      expect(await api.get('/v1/dead-letters/groups?channel=email')).toMatchObject({
        total: 1001,
        items: [
          {
            reason: 'template_error',
            workflow: 'broken',
            count: 1001,
            example: { detail: expect.stringContaining('undefined variable') },
          },
        ],
      });
      const { headers, body } = await api.request('GET', '/v1/dead-letters/export?workflow=broken');
      expect(headers['content-type']).toMatch(/^text\/csv/);
      const rows = body
        .trim()
        .split('\r\n')
        .slice(1)
        .map((line) => line.split(','));
      expect(new Set(rows.map(([id]) => id)).size).toBe(1001);
      expect(new Set(rows.map(([, , userId]) => userId))).toEqual(new Set(["'=1+1"]));
    });
  });

  it.each(['/v1/queues', '/v1/providers', '/v1/processes', '/v1/dead-letters/groups'])(
    'pages through %s',
    async (path) => {
      const whole = (await api.get(path)).items;
      const first = await api.get(`${path}?limit=1`);
      const rest = first.nextCursor ? (await api.get(`${path}?cursor=${first.nextCursor}`)).items : [];
      expect([first.items.length, rest.length]).toEqual([1, whole.length - 1]);
    },
  );

  describe('the log of actions', () => {
    it("names the key behind each operator's action, and holds no secret and no routine call", async () => {
      const { key, id } = await newKey('admin');
      const program = api.as(key);
      await program.post('/v1/events', { type: 'nothing' });
      await program.put('/v1/users/routine', {});
      await program.post('/v1/dead-letters/discard', { filter: {}, dryRun: true });
      const secret = `whsec_${Buffer.from('a signing secret of 32 bytes....').toString('base64')}`;
      await program.put('/v1/endpoints/crm', { url: 'http://127.0.0.1:9/hook?token=in-the-url', secret });
      const made = await program.post('/v1/keys', { name: 'made', scopes: ['users'] });
      const call = await browser(key);
      await call('POST', '/v1/dead-letters/discard', { filter: { channel: 'wecom' } });
      await call('PUT', '/v1/users/to-be-erased', {});

      const actions = (await api.list(`/v1/actions?keyId=${id}`)).reverse();
      expect(actions).toMatchObject([
        { method: 'PUT', path: '/v1/endpoints/crm', via: 'api', keyName: 'admin' },
        { action: 'createKey', details: { id: made.id, scopes: ['users'] } },
        { action: 'signIn', via: 'console' },
        { action: 'discardDeadLetters', via: 'console', details: { filter: { channel: 'wecom' }, count: 0 } },
        { method: 'PUT', path: '/v1/users/{id}', via: 'console' },
      ]);
      await api.delete('/v1/users/to-be-erased');
      const stored = JSON.stringify(await stack.sql('select * from operator_actions'));
      for (const hidden of [key, made.key, secret, 'in-the-url', 'to-be-erased'])
        expect(stored).not.toContain(hidden);
    });

    it('names the user whom an operator changed, until that user is erased', async () => {
      const { key, id } = await newKey('admin');
      const call = await browser(key);
      const details = async () =>
        (await api.list(`/v1/actions?keyId=${id}`))
          .filter(({ action }) => action !== 'signIn')
          .map(({ action, details }) => [action, details])
          .reverse();
      await call('PUT', '/v1/users/7', { name: 'Seven' });
      await call('PUT', '/v1/topics/news/members/7', {});
      await call('PUT', '/v1/users/8/preferences', { channels: { sms: false } });
      await call('PUT', '/v1/suppressions/email/seven@example.com', {});
      expect(await details()).toEqual([
        ['putUser', { userId: '7' }],
        ['putTopicMember', { userId: '7' }],
        ['putPreferences', { userId: '8' }],
        ['putSuppression', {}],
      ]);

      await api.delete('/v1/users/7');
      await call('DELETE', '/v1/topics/news/members/7');
      // A process of release 0.1.0 lists no abilities, and its erasures do not read the log.
      await stack.sql('update processes set abilities = null');
      await call('PUT', '/v1/users/9', {});
      await stack.sql(`update processes set abilities = '{${ABILITIES.join()}}'`);
      expect(await details()).toEqual([
        ['putUser', { userId: null }],
        ['putTopicMember', { userId: null }],
        ['putPreferences', { userId: '8' }],
        ['putSuppression', {}],
        ['deleteTopicMember', {}],
        ['putUser', {}],
      ]);
    });
  });

  describe('queues', () => {
    it('tells the rate and the time to drain, which a paused queue does not have', async () => {
      const email = async () =>
        (await api.get('/v1/queues')).items.find(({ channel }) => channel === 'email');
      await api.post('/v1/queues/email/pause');
      const id = await stack.publish({ type: 'plain', recipients: ['ada', 'bob'] });
      await eventually(async () => expect(await email()).toMatchObject({ waiting: 2, drainSeconds: null }));
      await api.post('/v1/queues/email/resume');
      await stack.settled(id);
      await stack.idle();
      expect(await email()).toMatchObject({ waiting: 0, drainSeconds: 0 });
      expect((await email()).ratePerSecond).toBeGreaterThan(0);
      for (const path of ['/v1/stats/database', '/v1/alerts', '/v1/processes']) await api.get(path);
    });
  });
});
