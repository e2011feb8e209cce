import { readFileSync } from 'node:fs';
import { PgDialect } from 'drizzle-orm/pg-core';
import { rowsHolding } from '#libs/testing/stored-rows';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { usersNamedBy } from '#services/console/search';
import { CONSOLE_CHANNELS, consoleChannels } from '../../../scripts/generate/console-channels.js';
import { filesListingServices } from '../../../scripts/generate/service-lists.js';

it('has generated the files that list the services and the channels', async () => {
  for (const [path, text] of [...filesListingServices('.'), [CONSOLE_CHANNELS, await consoleChannels()]])
    expect(readFileSync(path, 'utf8')).toBe(text);
});

describeWithServers("a user's further addresses", () => {
  const keep = stoppedAfter('all');
  let stack, api;
  const put = (id, addresses) => api.request('PUT', `/v1/users/${id}`, { addresses });
  const addressesOf = async (id) => (await api.get(`/v1/users/${id}`)).addresses;
  beforeAll(async () => {
    stack = await keep(runningStack({ config: { channels: { email: { sandbox: true } } } }));
    api = stack.api;
  });

  it('are merged, cleared and bounded', async () => {
    await put('ann', { slack: 'U1', line: 'L1' });
    await put('ann', { line: null, matrix: 'M1' });
    const twenty = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`n${index}`, 'x']));
    for (const refused of [twenty, { sms: '1' }, { 'No Name': 'x' }])
      expect((await put('ann', refused)).body.errors[0].path).toMatch(/^addresses/);
    expect(await addressesOf('ann')).toEqual({ slack: 'U1', matrix: 'M1' });
    await put('ann', null);
    expect(await addressesOf('ann')).toEqual({});
  });

  it('are imported', async () => {
    const send = (type, body) =>
      api.request('POST', '/v1/users/import', body, { headers: { 'content-type': type } });
    await send('text/csv', 'id,addresses.slack\nbo,U2\n');
    await send('application/x-ndjson', '{"id":"bo","addresses":{"line":"L2"}}\n');
    expect(await addressesOf('bo')).toEqual({ slack: 'U2', line: 'L2' });
  });

  it('lead a search to their user, with the events and the suppressions', async () => {
    await api.put('/v1/workflows/note', {
      on: 'note',
      category: 'tests',
      steps: [{ channel: 'inbox', title: 'Hi' }],
    });
    await put('di', { pager: 'UFindMe', line: 'Ünï "quoted" \\ id', backup: 'di@example.com' });
    await put('ed', { pager: 'UFindMeToo' });
    await api.put('/v1/suppressions/email/di@example.com', {});
    const id = await stack.publish({ type: 'note', recipients: ['di'] });
    await stack.settled(id);
    const search = (text) => api.get(`/v1/search?q=${encodeURIComponent(text)}`);
    for (const text of ['UFindMe', 'ufindme', 'Ünï "quoted" \\ id']) {
      const { users, items, suppressions } = await search(text);
      expect(users).toEqual([{ id: 'di', name: null, email: null, phone: null }]);
      expect(items).toMatchObject([{ event: { id }, matchedBy: ['user'] }]);
      expect(suppressions).toMatchObject([{ address: 'di@example.com' }]);
    }
    for (const text of ['pager', 'UFind']) expect((await search(text)).users).toEqual([]);
  });

  it("count toward an audience's reach, whichever app of a channel they are for", async () => {
    const maps = [
      { wechat: 'openid-of-the-account' },
      { 'wechat-shop': 'openid-of-the-shop', 'wechat-mini': 'openid-of-the-mini' },
      { wechatty: 'd' },
      { slack: 'UCOUNTED' },
      {},
    ];
    for (const [n, addresses] of maps.entries())
      await api.put(`/v1/users/counted-${n}`, { addresses, attributes: { counted: true } });
    expect(await api.post('/v1/audiences/count', { audience: { where: { counted: true } } })).toMatchObject({
      count: 5,
      reachable: { wechat: 2, messenger: 1 },
    });
  });

  it('are searched without reading every user', async () => {
    await stack.sql(`
      insert into users (id, email, addresses)
      select 'many-' || number, number || '@example.com', jsonb_build_object('pager', md5(number::text))
      from generate_series(1, 5000) number`);
    await stack.sql('analyze users');
    // The planner is told that there are millions, because only then does it hope for an early match of an address.
    await stack.sql(
      `update pg_class set reltuples = reltuples * 1000 where relname like 'users%' and reltuples > 0`,
    );
    const { sql, params } = new PgDialect().sqlToQuery(usersNamedBy('UFindMe'));
    const plan = JSON.stringify(await stack.sql(`explain ${sql}`, params));
    expect(plan).toContain('users_by_further_address');
    expect(plan).not.toContain('Seq Scan on users');
  });

  it('reach templates, and are exported and erased, also where they named a guest', async () => {
    await api.put('/v1/users/cy', { email: 'cy@example.com', addresses: { slack: 'UERASEME' } });
    const steps = [
      { channel: 'email', when: 'user.addresses.slack contains "ERASE"', subject: 'Hi', text: 'Hi' },
    ];
    await api.put('/v1/workflows/hi', { on: 'hi', category: 'tests', steps });
    const recipients = ['cy', { addresses: { slack: 'UERASEME' } }, { addresses: { slack: 'UOTHER' } }];
    const deliveries = await stack.settled(await stack.publish({ type: 'hi', recipients }));
    expect(deliveries.find(({ userId }) => userId === 'cy').state).toBe('sent');
    expect((await api.get('/v1/users/cy/export')).user.addresses).toEqual({ slack: 'UERASEME' });
    await api.delete('/v1/users/cy');
    expect(await rowsHolding(stack, ['UERASEME'])).toEqual([]);
    expect(await rowsHolding(stack, ['UOTHER'])).not.toEqual([]);
  });
});
