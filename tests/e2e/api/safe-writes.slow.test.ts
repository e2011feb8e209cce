import { describeEachMode, runningStack, stoppedAfter } from '#libs/testing/suites';

// Nothing is sent to these endpoints, since no workflow names them.
const at = (path) => ({ url: `http://127.0.0.1:9/${path}` });

describeEachMode('conditional and repeated writes', (mode) => {
  const keep = stoppedAfter('all');
  let api;
  const put = (id, body, headers) => api.request('PUT', `/v1/endpoints/${id}`, body, { headers });
  const etagOf = async (id) => (await api.request('GET', `/v1/endpoints/${id}`)).headers.etag;
  const eightTimes = (call) => Promise.all(Array.from({ length: 8 }, (_, index) => call(index)));

  beforeAll(async () => {
    ({ api } = await keep(runningStack({ mode })));
  });

  it('lets one of several racing creations through', async () => {
    const replies = await eightTimes((index) => put('new', at(index), { 'if-none-match': '*' }));
    expect(replies.map(({ body }) => body.code ?? 'stored').sort()).toEqual([
      ...Array(7).fill('already_exists'),
      'stored',
    ]);
    expect((await api.get('/v1/endpoints/new')).url).toBe(
      replies.find(({ status }) => status === 200).body.url,
    );
  });

  it('lets one of several edits of the same version through, and gives it the new ETag', async () => {
    await put('edited', at('first'));
    const etag = await etagOf('edited');
    const replies = await eightTimes((index) => put('edited', at(index), { 'if-match': `W/${etag}` }));
    expect(replies.map(({ body }) => body.code ?? 'stored').sort()).toEqual([
      ...Array(7).fill('changed'),
      'stored',
    ]);
    expect(replies.find(({ status }) => status === 200).headers.etag).toBe(await etagOf('edited'));
  });

  const reminder = (time) => ({
    type: 'due',
    recipients: ['ann'],
    schedule: { every: 'day', time, timezone: 'UTC' },
  });
  it.each([
    ['/v1/users/ann', (name) => ({ name })],
    ['/v1/tenants/acme', (name) => ({ name })],
    ['/v1/categories/promo', (label) => ({ label })],
    ['/v1/destinations/ops', (path) => ({ type: 'slack', ...at(path) })],
    ['/v1/calendars/shop', (name) => ({ days: [{ date: '2090-01-02', isOffDay: true, name }] })],
    ['/v1/expirables/coupon', (name) => ({ expiredEvent: `coupon.${name}` })],
    ['/v1/reminders/bins', (name) => ({ ...reminder('07:00'), data: { name } })],
  ])('creates %s once, and refuses an edit of an old version', async (path, bodyOf) => {
    const save = (name, headers) => api.request('PUT', path, bodyOf(name), { headers });
    const created = await save('first', { 'if-none-match': '*' });
    const current = { 'if-match': (await api.request('GET', path)).headers.etag };
    expect(created.headers.etag).toBe(current['if-match']);
    const replies = [
      await save('twin', { 'if-none-match': '*' }),
      await save('second', current),
      await save('third', current),
    ];
    expect(replies.map(({ status }) => status)).toEqual([412, 200, 412]);
  });

  it.each([
    ['PATCH', '/v1/users/bo/tasks/milk', { title: 'Milk' }, { priority: 'high' }],
    ['PUT', '/v1/users/bo/preferences', { channels: { sms: false } }, { channels: { sms: true } }],
    [
      'PUT',
      '/v1/users/bo/tenants/globex/preferences',
      { channels: { sms: false } },
      { channels: { sms: true } },
    ],
    ['PUT', '/v1/tenants/globex/limits', { dailyQuota: 1 }, { dailyQuota: 2 }],
  ])('refuses a %s of an old version of %s', async (method, path, first, second) => {
    await api.put('/v1/tenants/globex', {});
    await api.put(path, first);
    const headers = { 'if-match': (await api.request('GET', path)).headers.etag };
    const save = async (body) => (await api.request(method, path, body, { headers })).status;
    expect([await save(second), await save(first)]).toEqual([200, 412]);
  });

  it('neither deletes what has changed nor brings back what was deleted', async () => {
    const headers = { 'if-match': (await put('gone', at('first'))).headers.etag };
    await put('gone', at('second'));
    expect((await api.request('DELETE', '/v1/endpoints/gone', undefined, { headers })).status).toBe(412);
    await api.delete('/v1/endpoints/gone');
    expect((await put('gone', at('third'), headers)).body.detail).toMatch(/deleted/);
  });

  it('acts once for an idempotency key, and repeats the answer', async () => {
    await put('rotated', at('hook'));
    const rotate = (key, body = {}, client = api) =>
      client.request('POST', '/v1/endpoints/rotated/rotate-secret', body, {
        headers: { 'idempotency-key': key },
      });
    const secrets = (await eightTimes(() => rotate('one'))).map(({ body }) => body.secret);
    expect(secrets).toEqual(Array(8).fill(expect.stringMatching(/^whsec_/)));
    expect(new Set(secrets).size).toBe(1);
    expect((await api.list('/v1/actions?action=rotateEndpointSecret')).length).toBe(1);
    expect((await rotate('one', { overlap: '1h' })).body.code).toBe('idempotency_conflict');
    expect((await rotate('k'.repeat(256))).status).toBe(400);

    const { key } = await api.post('/v1/keys', { name: 'another', scopes: ['admin'] });
    const others = await rotate('one', {}, api.as(key));
    expect(others.status).toBe(200);
    expect(others.body.secret).not.toBe(secrets[0]);
  });

  it("repeats a draft's ETag with its answer", async () => {
    const headers = { 'idempotency-key': 'draft' };
    const save = () => api.request('PUT', '/v1/drafts/layout/plain', { text: 'text: Hi' }, { headers });
    const { revision } = (await save()).body;
    expect((await save()).headers).toMatchObject({ 'idempotent-replayed': 'true', etag: `"${revision}"` });
  });

  it('forgets the answers about an erased person, and still does not act again', async () => {
    const save = async ([path, body]) =>
      (await api.request('PUT', path, body, { headers: { 'idempotency-key': path } })).body;
    const theirs = [
      ['/v1/users/cy', { name: 'Cy' }],
      ['/v1/users/cy/preferences', { channels: { sms: false } }],
      ['/v1/reminders/pills', { ...reminder('08:00'), recipients: ['cy'] }],
    ];
    const others = ['/v1/users/di', { name: 'Di' }];
    for (const call of [...theirs, others]) await save(call);
    await api.delete('/v1/users/cy');
    for (const call of theirs) expect((await save(call)).code).toBe('idempotency_erased');
    expect((await api.request('GET', '/v1/users/cy')).status).toBe(404);
    expect(await save(others)).toMatchObject({ name: 'Di' });
  });

  it('gives a retried creation its own answer, and leaves the key of a refused one free', async () => {
    const headers = { 'if-none-match': '*', 'idempotency-key': 'two' };
    await put('taken', at('hook'));
    expect((await put('taken', at('hook'), headers)).status).toBe(412);
    const first = await put('free', at('hook'), headers);
    expect(await put('free', at('hook'), headers)).toMatchObject({
      status: 200,
      body: first.body,
      headers: { 'idempotent-replayed': 'true', etag: first.headers.etag },
    });
  });
});
