import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AliyunFake } from '#libs/testing/fakes/aliyun-fake';
import { apnsError, ApnsFake } from '#libs/testing/fakes/apns-fake';
import { fcmError, FcmFake } from '#libs/testing/fakes/fcm-fake';
import { HuaweiFake } from '#libs/testing/fakes/huawei-fake';
import { TwilioFake } from '#libs/testing/fakes/twilio-fake';
import { WebhookReceiver } from '#libs/testing/fakes/webhook-receiver';
import { WecomFake } from '#libs/testing/fakes/wecom-fake';
import { XiaomiFake } from '#libs/testing/fakes/xiaomi-fake';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { eventually } from '#libs/testing/waiting';

const QUICK = { attempts: 3, backoff: '10ms', factor: 1 };

describeWithServers('providers', () => {
  const keep = stoppedAfter('all');
  let stack, api, fcm, apns, apnsSandbox, huawei, xiaomi, wecom, twilio, aliyun, receiver;
  let types = 0;

  /** Saves a workflow of its own for the steps, and gives the function that publishes to it. */
  async function workflow(...steps) {
    const type = `test.${++types}`;
    await api.put(`/v1/workflows/${type}`, { on: type, category: 'tests', steps });
    return (event) => stack.publish({ type, ...event });
  }
  const deliver = async (step, event) => stack.settled(await (await workflow(step))(event));
  const register = (userId, devices) =>
    Promise.all(
      Object.entries(devices).map(([id, device]) => api.put(`/v1/users/${userId}/devices/${id}`, device)),
    );
  const tokensOf = async (userId) =>
    (await api.get(`/v1/users/${userId}/devices`)).items.map(({ token }) => token);
  const last = (fake) => fake.accepted.items.at(-1);

  beforeAll(async () => {
    const kinds = [
      FcmFake,
      ApnsFake,
      ApnsFake,
      HuaweiFake,
      XiaomiFake,
      WecomFake,
      TwilioFake,
      AliyunFake,
      WebhookReceiver,
    ];
    [fcm, apns, apnsSandbox, huawei, xiaomi, wecom, twilio, aliyun, receiver] = await Promise.all(
      kinds.map((Fake) => keep(new Fake().start())),
    );
    const apple = ({ env }) => ({
      type: 'apns',
      key: env.APNS_KEY,
      keyId: env.APNS_KEY_ID,
      teamId: env.APNS_TEAM_ID,
      bundleId: env.APNS_BUNDLE_ID,
      baseUrl: env.APNS_BASE_URL,
    });
    const google = {
      type: 'fcm',
      projectId: '${FCM_PROJECT_ID}',
      accessToken: '${FCM_ACCESS_TOKEN}',
      baseUrl: fcm.url,
    };
    const providers = [
      google,
      { ...google, name: 'fcm-old', app: 'old', projectId: 'a-wrong-project' },
      apple(apns),
      { ...apple(apnsSandbox), name: 'apns-dev', app: 'dev', environment: 'sandbox' },
      {
        type: 'huawei',
        clientId: 104000001,
        clientSecret: '${HUAWEI_CLIENT_SECRET}',
        launcherClass: 'com.example.Main',
        baseUrl: huawei.url,
      },
      {
        type: 'huawei',
        name: 'harmony',
        app: 'next',
        credentials: huawei.harmonyEnv.HUAWEI_CREDENTIALS,
        baseUrl: huawei.url,
      },
      {
        type: 'xiaomi',
        appSecret: '${XIAOMI_APP_SECRET}',
        packageName: 'com.example.shop',
        baseUrl: xiaomi.url,
      },
    ];
    const env = Object.assign({}, ...[fcm, huawei, xiaomi, wecom, twilio, aliyun].map((fake) => fake.env));
    stack = await keep(runningStack({ env, config: { channels: { push: { providers } } } }));
    api = stack.api;
  });

  afterEach(() => {
    for (const fake of [fcm, apns, receiver]) fake.respond = () => undefined;
  });

  describe('push', () => {
    it("reaches each of a user's devices through its own provider, with every field mapped", async () => {
      await register('mei', {
        pixel: { provider: 'fcm', token: 'f1' },
        iphone: { provider: 'apns', token: 'a1' },
        dev: { provider: 'apns', app: 'dev', token: 'a2' },
        p40: { provider: 'huawei', token: 'h1' },
        mate: { provider: 'huawei', app: 'next', token: 'h2' },
        mi: { provider: 'xiaomi', token: 'x1' },
      });
      const url = 'shop://orders/42';
      const publish = await workflow(
        { channel: 'inbox', title: 'Shipped' },
        {
          channel: 'push',
          title: 'Shipped',
          body: 'By {{ data.carrier }}',
          url,
          ttl: '1h',
          sound: 'default',
          collapseId: 'order-{{ subject.id }}',
          data: { order: '{{ subject.id }}' },
          fcm: { channelId: 'orders' },
          apns: { category: 'ORDER', threadId: 'o{{ subject.id }}' },
          huawei: { category: 'EXPRESS' },
          xiaomi: { channelId: 1001, templateId: 'P1', templateParams: { keywords1: '{{ data.carrier }}' } },
        },
      );
      // A push waits only a moment for its inbox item, which a busy machine can outlast.
      await api.post('/v1/queues/push/pause');
      const id = await publish({ recipients: ['mei'], subject: { id: 42 }, data: { carrier: 'DHL' } });
      const item = await eventually(async () => (await api.get('/v1/users/mei/inbox')).items[0] ?? false);
      await api.post('/v1/queues/push/resume');
      const deliveries = await stack.settled(id);
      const pushes = deliveries.filter(({ channel }) => channel === 'push');
      expect(
        Object.fromEntries(pushes.map(({ to, provider, state }) => [to, `${provider} ${state}`])),
      ).toEqual({
        f1: 'fcm sent',
        a1: 'apns sent',
        a2: 'apns-dev sent',
        h1: 'huawei sent',
        h2: 'harmony sent',
        x1: 'xiaomi sent',
      });

      const text = { title: 'Shipped', body: 'By DHL' };
      const dataFor = (token) => ({
        order: '42',
        belfryDeliveryId: pushes.find(({ to }) => to === token).id,
        belfryUserId: 'mei',
        belfryInboxItemId: item.id,
        belfryUrl: url,
      });
      const aps = { badge: 1, sound: 'default', category: 'ORDER', 'thread-id': 'o42' };
      const headers = { 'apns-push-type': 'alert', 'apns-priority': '10', 'apns-collapse-id': 'order-42' };
      expect(last(fcm)).toMatchObject({
        notification: text,
        data: dataFor('f1'),
        android: {
          priority: 'high',
          ttl: '3600s',
          collapse_key: 'order-42',
          notification: { channel_id: 'orders', tag: 'order-42' },
        },
        apns: { headers, payload: { aps } },
      });
      expect(last(apns).payload).toEqual({ aps: { alert: text, ...aps }, ...dataFor('a1') });
      expect(last(apns).headers).toMatchObject(headers);
      const createdAt = Date.parse(pushes[0].createdAt) / 1000;
      expect(Math.abs(last(apns).headers['apns-expiration'] - createdAt - 3600)).toBeLessThan(120);
      expect(last(apnsSandbox).token).toBe('a2');

      const [v1, v3] = ['v1', 'v3'].map(
        (version) => huawei.accepted.items.find(({ api }) => api === version).body,
      );
      expect(JSON.parse(v1.message.data)).toEqual({ ...dataFor('h1'), belfryBadge: '1' });
      expect(v1.message.android).toMatchObject({
        category: 'EXPRESS',
        ttl: '3600s',
        notification: {
          ...text,
          tag: 'order-42',
          click_action: { type: 1, intent: url },
          badge: { class: 'com.example.Main', set_num: 1 },
        },
      });
      expect(v3).toMatchObject({
        pushOptions: { ttl: 3600 },
        payload: {
          notification: {
            ...text,
            category: 'EXPRESS',
            badge: { setNum: 1 },
            clickAction: { uri: url, data: dataFor('h2') },
          },
        },
      });
      expect(JSON.parse(last(xiaomi).payload)).toEqual({ ...dataFor('x1'), belfryBadge: '1' });
      expect(last(xiaomi)).toMatchObject({
        description: 'By DHL',
        time_to_live: '3600000',
        'extra.intent_uri': url,
        'extra.channel_id': '1001',
        'extra.template_param': '{"keywords1":"DHL"}',
      });
    });

    it('sends a silent push at the low priority, and only to the apps that the step names', async () => {
      await register('silent', {
        dev: { provider: 'apns', app: 'dev', token: 'a3' },
        pixel: { provider: 'fcm', token: 'f2' },
      });
      const deliveries = await deliver(
        { channel: 'push', data: { sync: true }, apps: ['dev'] },
        { recipients: ['silent'] },
      );
      expect(deliveries).toMatchObject([{ to: 'a3', state: 'sent' }]);
      expect(last(apnsSandbox)).toMatchObject({
        headers: { 'apns-push-type': 'background', 'apns-priority': '5' },
        payload: { aps: { 'content-available': 1 }, sync: 'true', belfryBadge: '0' },
      });
    });

    it('removes only the dead token, retries only the 503, and removes none for a payload that is too big', async () => {
      await register(
        'three',
        Object.fromEntries(['good', 'gone', 'busy'].map((token) => [token, { provider: 'fcm', token }])),
      );
      const tries = (token) => fcm.requests.items.filter((message) => message.token === token).length;
      fcm.respond = ({ token }) => {
        if (token === 'gone') return fcmError(404, 'NOT_FOUND', 'UNREGISTERED');
        return token === 'busy' && tries('busy') === 1
          ? fcmError(503, 'UNAVAILABLE', 'UNAVAILABLE', { 'retry-after': '1' })
          : undefined;
      };
      const deliveries = await deliver(
        { channel: 'push', body: 'Hi', retry: QUICK },
        { recipients: ['three'] },
      );
      const to = (token) => deliveries.find((delivery) => delivery.to === token);
      expect(['good', 'gone', 'busy'].map(tries)).toEqual([1, 1, 2]);
      expect(to('gone')).toMatchObject({ state: 'failed', reason: 'invalid_address' });
      const [first, second] = to('busy').attempts.map(({ at }) => Date.parse(at));
      expect(second - first).toBeGreaterThanOrEqual(1000);

      const big = await deliver(
        { channel: 'push', body: 'Hi', data: { blob: 'x'.repeat(5000) } },
        { recipients: ['three'] },
      );
      expect(big.map(({ state, reason }) => `${state} ${reason}`)).toEqual([
        'failed rejected',
        'failed rejected',
      ]);
      expect(await tokensOf('three')).toEqual(['busy', 'good']);
    });

    it('repeats only the unfinished sends after a reset, under the same tag, unless told to hold', async () => {
      await register('reset', {
        a: { provider: 'fcm', token: 'whole' },
        b: { provider: 'fcm', token: 'cut' },
      });
      const copies = (token) => fcm.requests.items.filter((message) => message.token === token);
      fcm.respond = ({ token }) => (token === 'cut' && copies('cut').length % 2 === 1 ? 'reset' : undefined);
      await deliver({ channel: 'push', body: 'Hi', retry: QUICK }, { recipients: ['reset'] });
      const tags = copies('cut').map(({ android }) => android.notification.tag);
      expect([copies('whole').length, tags]).toEqual([1, [tags[0], tags[0]]]);
      const held = await deliver(
        { channel: 'push', body: 'Hi', retry: QUICK, onUncertain: 'hold' },
        { recipients: ['reset'] },
      );
      expect(held.find(({ to }) => to === 'cut')).toMatchObject({ state: 'dead', reason: 'uncertain' });
      expect(copies('cut')).toHaveLength(3);
    });

    it('keeps a token that was registered after Apple saw it die', async () => {
      await register('apple', { a: { provider: 'apns', token: 'b1' }, b: { provider: 'apns', token: 'b2' } });
      apns.respond = ({ token }) =>
        apnsError(410, 'Unregistered', Date.now() + (token === 'b1' ? -3_600_000 : 1000));
      await deliver({ channel: 'push', body: 'Hi' }, { recipients: ['apple'] });
      expect(await tokensOf('apple')).toEqual(['b1']);
    });

    it('opens the circuit of a wrong project, removes no token, and leaves other apps alone', async () => {
      await register('old', {
        a: { provider: 'fcm', app: 'old', token: 'o1' },
        b: { provider: 'fcm', token: 'o2' },
      });
      const id = await (await workflow({ channel: 'push', body: 'Hi' }))({ recipients: ['old'] });
      await eventually(async () => {
        const { items } = await api.get(`/v1/deliveries?eventId=${id}`);
        expect(Object.fromEntries(items.map(({ to, state }) => [to, state]))).toEqual({
          o1: 'retrying',
          o2: 'sent',
        });
      });
      expect(await api.get('/v1/providers/push/fcm-old')).toMatchObject({
        state: 'open',
        cause: 'misconfigured',
        lastError: expect.stringContaining('404'),
      });
      expect(await tokensOf('old')).toEqual(['o1', 'o2']);

      // A probe that never leaves Belfry shows nothing, so the same outage goes on.
      await api.post('/v1/events/cancel', { id });
      const { openedAt } = await api.post('/v1/providers/push/fcm-old/enable');
      for (const content of [{ body: '{{ data.missing }}' }, { data: { blob: 'x'.repeat(5000) } }])
        await deliver({ channel: 'push', apps: ['old'], ...content }, { recipients: ['old'] });
      expect(await api.get('/v1/providers/push/fcm-old')).toMatchObject({ state: 'open', openedAt });
    });

    it('says which app has no provider', async () => {
      await register('stray', { a: { provider: 'xiaomi', app: 'other', token: 'x2' } });
      expect(await deliver({ channel: 'push', body: 'Hi' }, { recipients: ['stray'] })).toMatchObject([
        { state: 'dead', reason: 'no_provider', detail: 'No push provider is configured for xiaomi/other.' },
      ]);
    });
  });

  describe('WeCom', () => {
    it("posts once for an event, and lets no user's text mention everyone", async () => {
      const step = {
        channel: 'wecom',
        robot: 'default',
        body: '{{ data.text }}',
        mentions: ['{{ data.who }}'],
      };
      const event = {
        recipients: ['a', 'b'],
        data: { text: '<@all> @ALL @所有人 bob@all.example', who: 'li, @all|all wang' },
      };
      expect(await deliver(step, event)).toMatchObject([{ state: 'sent', provider: 'wecom-robot' }]);
      expect(last(wecom)).toMatchObject({
        content: '<@\u200Ball> @\u200BALL @\u200B所有人 bob@all.example',
        mentions: ['li', 'wang'],
      });
      await deliver({ ...step, format: 'markdown' }, { data: { text: '好'.repeat(2000), who: 'li' } });
      expect(last(wecom).content).toMatch(/^好{1362}…\n<@li>$/);
      await deliver({ ...step, mentions: ['@all'] }, event);
      expect(last(wecom).mentions).toEqual(['@all']);
    });

    it('holds the 31st message to one member in a minute, and nobody else', async () => {
      const publish = await workflow({ channel: 'wecom', format: 'markdown', body: '**Hi**' });
      await Promise.all(
        Array.from({ length: 31 }, () =>
          publish({ recipients: [{ id: 'busy', wecomId: 'Busy' }], cancelKey: 'busy' }),
        ),
      );
      await eventually(async () => {
        const deliveries = await api.list('/v1/deliveries?userId=busy');
        expect(deliveries.filter(({ state }) => state !== 'sent')).toMatchObject([
          { state: 'queued', reason: 'rate_limited', attempts: [] },
        ]);
        expect(deliveries).toHaveLength(31);
      });
      expect(await stack.settled(await publish({ recipients: [{ wecomId: 'calm' }] }))).toMatchObject([
        { state: 'sent' },
      ]);
      expect(last(wecom)).toMatchObject({ to: 'calm', format: 'markdown', content: '**Hi**' });
      expect(wecom.tokenRequests).toBe(1);
      // It would otherwise arrive a minute later, in the middle of another test.
      await api.post('/v1/events/cancel', { cancelKey: 'busy' });
    });
  });

  describe('SMS', () => {
    const step = {
      channel: 'sms',
      body: 'Code {{ data.code }}',
      aliyun: { template: 'SMS_1', params: { code: '{{ data.code }}' } },
    };
    const event = {
      recipients: [{ phone: '+8613800138000' }, { phone: '+14155550123' }],
      data: { code: 1234 },
    };
    const providersOf = (deliveries) => deliveries.map(({ provider, state }) => `${provider} ${state}`);

    it("chooses the provider by the number's country, and Aliyun only with a template", async () => {
      expect(providersOf(await deliver(step, event))).toEqual(['aliyun sent', 'twilio sent']);
      expect(last(aliyun)).toMatchObject({
        PhoneNumbers: '13800138000',
        TemplateCode: 'SMS_1',
        TemplateParam: '{"code":"1234"}',
      });
      expect(providersOf(await deliver({ channel: 'sms', body: 'Hi' }, event))).toEqual([
        'twilio sent',
        'twilio sent',
      ]);
    });

    it("finds a template in the recipient's language", async () => {
      const { aliyun: template, ...plain } = step;
      const recipients = ['zh-CN', 'en'].map((locale) => ({ phone: '+8613800138000', locale }));
      const deliveries = await deliver(
        { ...plain, locales: { zh: { aliyun: template } } },
        { ...event, recipients },
      );
      expect(providersOf(deliveries)).toEqual(['aliyun sent', 'twilio sent']);
    });

    it('passes over a disabled provider, and holds messages while all are', async () => {
      const publish = await workflow(step);
      const probe = async () => providersOf(await stack.settled(await publish(event)));
      expect(await api.post('/v1/providers/sms/aliyun/disable')).toMatchObject({ state: 'disabled' });
      expect(await probe()).toEqual(['twilio sent', 'twilio sent']);

      await api.post('/v1/providers/sms/twilio/disable');
      const held = await publish(event);
      await api.post('/v1/providers/sms/aliyun/enable');
      await eventually(async () => {
        expect(providersOf(await api.list(`/v1/deliveries?eventId=${held}`)).sort()).toEqual([
          'aliyun sent',
          'null queued',
        ]);
      });
      await api.post('/v1/providers/sms/twilio/enable');
      expect(providersOf(await stack.settled(held))).toEqual(['aliyun sent', 'twilio sent']);
      expect((await api.request('POST', '/v1/providers/sms/nobody/disable')).status).toBe(404);
    });

    it('shows the segments in a preview', async () => {
      await api.put('/v1/workflows/long', {
        on: 'long',
        category: 'tests',
        steps: [{ channel: 'sms', body: '{{ data.text }}' }],
      });
      const { steps } = await api.post('/v1/workflows/long/preview', { data: { text: '好'.repeat(71) } });
      expect(steps[0].content).toMatchObject({ encoding: 'ucs2', segments: 2 });
    });
  });

  describe('webhooks', () => {
    const post = (endpoint) => deliver({ channel: 'webhook', endpoint, retry: QUICK }, {});

    it('follows no redirect', async () => {
      await api.put('/v1/endpoints/moved', receiver.endpoint('/moved'));
      receiver.respond = () => ({ status: 307, headers: { location: '/elsewhere' } });
      expect(await post('moved')).toMatchObject([{ state: 'dead', reason: 'retries_exhausted' }]);
      expect(receiver.requests.items.map(({ path }) => path)).toEqual(['/moved', '/moved', '/moved']);
    });

    it('records a refusal whose text holds a NUL, which PostgreSQL cannot store', async () => {
      await api.put('/v1/endpoints/garbled', receiver.endpoint('/garbled'));
      receiver.respond = () => ({ status: 400, body: 'bad\0 request' });
      const detail = expect.stringContaining('bad request');
      expect(await post('garbled')).toMatchObject([
        { state: 'dead', reason: 'retries_exhausted', detail, attempts: Array(3).fill({ detail }) },
      ]);
    });

    it('disables an endpoint that answers 410 until it is saved again, and never shows the token in its URL', async () => {
      await api.put('/v1/endpoints/gone', receiver.endpoint('/gone?token=in-the-url'));
      receiver.respond = () => ({ status: 410 });
      expect(await post('gone')).toMatchObject([{ state: 'failed' }]);
      expect(await post('gone')).toMatchObject([{ state: 'dead', reason: 'endpoint_disabled' }]);
      const { url, disabled } = await api.get('/v1/endpoints/gone');
      expect([url, disabled]).toEqual([`${receiver.url}/gone?token=***`, true]);

      receiver.respond = () => undefined;
      await api.put('/v1/endpoints/gone', { url });
      expect(await post('gone')).toMatchObject([{ state: 'sent' }]);
      expect(last(receiver).path).toBe('/gone?token=in-the-url');
    });

    it("tells subscribers of Belfry's own events, and makes no news of that news", async () => {
      await api.put('/v1/endpoints/watcher', { ...receiver.endpoint('/watcher'), events: ['delivery.*'] });
      await api.put('/v1/endpoints/failing', { ...receiver.endpoint('/failing'), events: ['delivery.dead'] });
      receiver.respond = ({ path }) => (path === '/failing' ? { status: 410 } : undefined);
      const [dead] = await post('missing');
      await eventually(async () => (await api.get('/v1/endpoints/failing')).disabled);
      await eventually(async () => {
        const news = await api.list('/v1/deliveries?workflow=belfry.direct');
        expect(news.map(({ to, state }) => `${to} ${state}`).sort()).toEqual([
          'failing failed',
          'watcher sent',
        ]);
      });
      expect(last(receiver)).toMatchObject({
        type: 'delivery.dead',
        data: { deliveryId: dead.id, eventId: dead.eventId, reason: 'no_provider' },
      });
      await api.delete('/v1/endpoints/watcher');
      expect(
        (await api.request('PUT', '/v1/endpoints/typo', { url: receiver.url, events: ['delivery.died'] }))
          .status,
      ).toBe(400);
    });
  });

  describe('the command line', () => {
    async function belfry(args, env) {
      const program = stack.cli(args, env);
      return { code: await program.exited, text: program.text };
    }

    it('sends one test message, or explains the refusal', async () => {
      const args = ['providers', 'test', 'wecom', '--to', 'tester'];
      const [sent, refused] = await Promise.all([
        belfry(args),
        belfry(args, { WECOM_SECRET: 'a-wrong-secret' }),
      ]);
      expect(sent).toEqual({ code: 0, text: expect.stringContaining('accepted it as msg-') });
      expect(last(wecom).to).toBe('tester');
      expect(refused).toEqual({ code: 1, text: expect.stringMatching(/40001.*refuses these credentials/s) });
    });

    it('stops start-up at a malformed credential, with its name and without its value', async () => {
      writeFileSync(
        join(stack.folder, 'key.p8'),
        '-----BEGIN PRIVATE KEY-----\nbroken\n-----END PRIVATE KEY-----',
      );
      writeFileSync(join(stack.folder, 'empty.yaml'), '');
      const { code, text } = await belfry(['start', 'push-worker'], {
        ...apns.env,
        APNS_KEY: 'key.p8',
        BELFRY_CONFIG: 'empty.yaml',
      });
      expect([code, text]).toEqual([
        1,
        expect.stringContaining('APNS_KEY: must be the path or the content of the .p8 key'),
      ]);
      expect(text).not.toContain('broken');
    });
  });

  it('lets no credential into the log or the list of providers', async () => {
    const shown = stack.processes[0].text + JSON.stringify(await api.get('/v1/providers'));
    const secrets = Object.entries(stack.env).filter(([name]) => /(SECRET|TOKEN|KEY)$/.test(name));
    expect(secrets.length).toBeGreaterThan(5);
    expect(secrets.filter(([, value]) => shown.includes(value))).toEqual([]);
  });
});
