import { Webhook } from 'standardwebhooks';
import { Belfry } from '#libs/client/index';
import { HttpFake } from '#libs/testing/fakes/http-fake';
import { ADMIN_KEY } from '#libs/testing/stack';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { eventually } from '#libs/testing/waiting';

const TOKENS = ['T0aB9', 'query+token%2f77'];
const PATH = `/hooks/${TOKENS[0]}?key=${TOKENS[1]}`;
const DAY_MS = 86_400_000;
const secretFrom = (letter) => `whsec_${letter.repeat(32)}`;

/** Takes any request, so that a test can see which secrets have signed it. */
class OpenReceiver extends HttpFake {
  read = (request) => ({ message: request });
  success = () => ({ status: 204 });
}

describeWithServers('webhook endpoints', () => {
  const keep = stoppedAfter('all');
  let stack, api, receiver;

  beforeAll(async () => {
    receiver = await keep(new OpenReceiver().start());
    stack = await keep(runningStack({ env: { BELFRY_LEASE: '2s', BELFRY_LOG_LEVEL: 'debug' } }));
    ({ api } = stack);
  });
  beforeEach(() => (receiver.respond = () => undefined));

  const save = (id, fields) => api.put(`/v1/endpoints/${id}`, { url: receiver.url + PATH, ...fields });
  const rotate = (id, body) => api.post(`/v1/endpoints/${id}/rotate-secret`, body);
  const storedUrl = async (id) => (await stack.sql('select url from endpoints where id = $1', [id]))[0].url;
  async function deliver(id, step) {
    await api.put(`/v1/workflows/${id}`, {
      on: id,
      category: 'tests',
      steps: [{ channel: 'webhook', endpoint: id, ...step }],
    });
    const [delivery] = await stack.settled(await stack.publish({ type: id }));
    return api.get(`/v1/deliveries/${delivery.id}`);
  }
  /** Which of the secrets verify the endpoint's next webhook, by the Standard Webhooks library. */
  const verifying = async (id, secrets) => {
    await deliver(id);
    const { body, headers } = receiver.accepted.items.at(-1);
    return secrets.filter((secret) => {
      try {
        return new Webhook(secret).verify(body, headers);
      } catch {
        return false;
      }
    });
  };

  it.each([502, 504])('holds a webhook that was answered %d, and posts it only once', async (status) => {
    await save('gateway');
    const before = receiver.requests.items.length;
    const replies = [{ status }];
    receiver.respond = () => replies.pop();
    expect(await deliver('gateway', { onUncertain: 'hold' })).toMatchObject({
      state: 'dead',
      reason: 'uncertain',
    });
    expect(receiver.requests.items.length - before).toBe(1);
  });

  it('notices a change to an endpoint whose signal was lost', async () => {
    await save('unannounced');
    await deliver('unannounced');
    for (const [disabledAt, state] of [
      ['now()', 'dead'],
      ['null', 'sent'],
    ]) {
      await stack.sql(`update endpoints set disabled_at = ${disabledAt} where id = 'unannounced'`);
      await eventually(async () => expect((await deliver('unannounced')).state).toBe(state));
    }
  });

  it('keeps the old secret signing for a day when a new one is saved', async () => {
    const secrets = ['A', 'B'].map(secretFrom);
    await save('saved', { secret: secrets[0] });
    const { oldSecretsExpireAt, updatedAt } = await save('saved', { secret: secrets[1] });
    expect(await verifying('saved', secrets)).toEqual(secrets);
    expect((Date.parse(oldSecretsExpireAt) - Date.parse(updatedAt)) / DAY_MS).toBeCloseTo(1, 2);
    expect(await save('saved', { secret: secrets[1] })).toMatchObject({ oldSecretsExpireAt });
  });

  it('rotates a secret, survives a repeat of the call, and can end the old ones at once', async () => {
    const client = new Belfry({ url: stack.processes[0].url, key: ADMIN_KEY });
    const answers = [
      await save('rotated'),
      await client.rotateEndpointSecret('rotated', {}),
      await rotate('rotated'),
    ];
    const secrets = answers.map(({ secret }) => secret);
    expect(new Set(secrets).size).toBe(3);
    expect(await verifying('rotated', secrets)).toEqual(secrets);

    const command = stack.cli(['endpoints', 'rotate-secret', 'rotated', '--overlap', '0s']);
    const latest = await command.line(/^whsec_/);
    expect(await verifying('rotated', [...secrets, latest])).toEqual([latest]);
    expect(await api.get('/v1/endpoints/rotated')).toMatchObject({ oldSecretsExpireAt: null });
  });

  it('stops signing with the old secret when its time is up, and then deletes it', async () => {
    const old = await save('timed');
    const { secret } = await rotate('timed', { overlap: '1s', secret: secretFrom('C') });
    await deliver('timed');
    const kept = `select from endpoints where id = 'timed' and sealed_old_secrets is not null`;
    await eventually(async () => (await stack.sql(kept)).length === 0);
    expect(await verifying('timed', [old.secret, secret])).toEqual([secretFrom('C')]);
  });

  it('signs with at most ten old secrets, and refuses what it cannot rotate', async () => {
    await save('busy');
    for (let round = 0; round < 12; round++) await rotate('busy');
    await deliver('busy');
    expect(receiver.accepted.items.at(-1).headers['webhook-signature'].split(' ')).toHaveLength(11);
    const statusOf = async (id, body) =>
      (await api.request('POST', `/v1/endpoints/${id}/rotate-secret`, body)).status;
    expect([await statusOf('nobody'), await statusOf('busy', { overlap: '31d' })]).toEqual([404, 400]);
  });

  it('shows a URL with its query hidden, and leaves its tokens in no table and no log', async () => {
    const url = `${receiver.url}/hooks/${TOKENS[0]}?key=***`;
    expect(await save('chat')).toMatchObject({ url });
    await save('chat', { url });
    expect(await api.list('/v1/endpoints')).toContainEqual(expect.objectContaining({ id: 'chat', url }));
    receiver.respond = ({ url }) => ({
      status: 503,
      body: `No ${url}, nor ${decodeURIComponent(url.split('=')[1])}`,
    });
    const { attempts } = await deliver('chat', { retry: { attempts: 1 } });
    expect(receiver.requests.items.at(-1).url).toBe(PATH);
    expect(attempts).toMatchObject([{ detail: 'HTTP 503 No [secret]?key=[secret] nor [secret]' }]);

    const [{ dump }] = await stack.sql(`select schema_to_xml('public', true, true, '')::text as dump`);
    expect(dump).toContain('/v1/endpoints/chat');
    for (const text of [dump, stack.processes[0].output.items.join('\n')])
      expect([TOKENS[0], 'query+token'].filter((token) => text.includes(token))).toEqual([]);
  });

  it('keeps URLs in clear while a process of release 0.1.0 runs, and seals what it saved afterwards', async () => {
    const url = receiver.url + PATH;
    await save('shared');
    expect(await storedUrl('shared')).not.toBe(url);
    // These are the statements of that release, which knows none of the later columns.
    await stack.sql(`insert into processes (id, host, version, services, clock_skew_ms, seen_at)
      values ('old', 'old', '0.1.0', '{webhook-worker}', 0, now() + interval '1 hour')`);
    await eventually(async () => (await storedUrl('shared')) === url);
    await save('meanwhile');
    expect(await storedUrl('meanwhile')).toBe(url);
    await stack.sql(`update processes set stopped_at = now() where id = 'old'`);
    await eventually(
      async () => (await stack.sql('select from endpoints where url = $1', [url])).length === 0,
    );

    await stack.sql(`update endpoints set url = $1 where id = 'meanwhile'`, [`${receiver.url}/moved`]);
    expect(await api.get('/v1/endpoints/meanwhile')).toMatchObject({ url: `${receiver.url}/moved` });
    await eventually(async () => !(await storedUrl('meanwhile')).endsWith('/moved'));
    await deliver('meanwhile');
    expect(receiver.accepted.items.at(-1).url).toBe('/moved');
  });

  it('moves URLs and old secrets to a new BELFRY_SECRET, and decrypts URLs for going back a release', async () => {
    const secrets = [(await save('kept')).secret, (await rotate('kept')).secret];
    const [{ sealed }] = await stack.sql(`select sealed_url as sealed from endpoints where id = 'kept'`);
    await stack.processes[0].stop();
    const BELFRY_SECRET = 'another-secret-for-the-tests-only';
    const rotating = await stack.start(['console'], {
      BELFRY_SECRET,
      BELFRY_PREVIOUS_SECRET: stack.env.BELFRY_SECRET,
    });
    await rotating.line(/"moved":/);
    await rotating.stop();
    await stack.sql(`update endpoints set sealed_url = $1 where id = 'busy'`, [sealed]);

    await stack.start([], { BELFRY_SECRET, BELFRY_ENCRYPT_ENDPOINT_URLS: 'false' });
    await eventually(async () => (await storedUrl('kept')) === receiver.url + PATH);
    expect(await verifying('kept', secrets)).toEqual(secrets);

    // One that was left under the lost secret can still be listed, and is mended by saving it.
    expect(await api.list('/v1/endpoints')).toContainEqual(expect.objectContaining({ id: 'busy' }));
    expect(await deliver('busy')).toMatchObject({ state: 'dead', reason: 'unreadable_secrets' });
    await save('busy');
    expect(await deliver('busy')).toMatchObject({ state: 'sent' });
  });
});
