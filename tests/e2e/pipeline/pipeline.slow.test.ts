import { FcmFake } from '#libs/testing/fakes/fcm-fake';
import { parseMail, SmtpFake } from '#libs/testing/fakes/smtp-fake';
import { TwilioFake } from '#libs/testing/fakes/twilio-fake';
import { WebhookReceiver } from '#libs/testing/fakes/webhook-receiver';
import { describeEachMode, runningStack, stoppedAfter } from '#libs/testing/suites';
import { eventually } from '#libs/testing/waiting';

describeEachMode('the pipeline', (mode) => {
  const keep = stoppedAfter('all');
  let stack, api, smtp, fcm, twilio, receiver;

  const workflow = (type, steps, more = {}) =>
    api.put(`/v1/workflows/${type}`, { on: type, category: 'tests', steps, ...more });
  const mailStep = (more = {}) => ({ channel: 'email', subject: 'Hello', text: 'Hello', ...more });
  const mailsTo = (address) => smtp.mails.items.filter(({ to }) => to.includes(address));

  beforeAll(async () => {
    smtp = await keep(new SmtpFake().start());
    fcm = await keep(new FcmFake().start());
    twilio = await keep(new TwilioFake().start());
    receiver = await keep(new WebhookReceiver().start());
    stack = await keep(runningStack({ mode, env: { ...smtp.env, ...fcm.env, ...twilio.env } }));
    api = stack.api;
    await api.put('/v1/endpoints/crm', receiver.endpoint());
    await workflow('plain', [mailStep()]);
  });

  afterEach(() => {
    smtp.onRecipient = () => undefined;
  });

  it('turns one event into a mail, a push, an SMS and a webhook, escaping only in HTML', async () => {
    const name = "O'Neil, R&D <b>";
    await api.put('/v1/users/u1', { name, email: 'oneil@example.com', phone: '+1 (415) 555-0123' });
    await api.put('/v1/users/u1/devices/phone', { provider: 'fcm', token: 'token-1' });
    await workflow('order.shipped', [
      mailStep({
        subject: 'For {{ user.name }}',
        text: 'Hi {{ user.name }}',
        html: '<p>Hi {{ user.name }}</p>',
      }),
      {
        channel: 'push',
        title: '{{ user.name }}',
        body: 'By {{ data.carrier }}',
        url: '{{ subject.url }}',
        data: { order: '{{ subject.id }}' },
      },
      { channel: 'sms', body: 'Order {{ subject.id }} for {{ user.name }}' },
      { channel: 'webhook', endpoint: 'crm' },
    ]);
    const subject = { id: 42, url: 'https://shop.example.com/o/42' };
    const id = await stack.publish({
      type: 'order.shipped',
      recipients: ['u1'],
      subject,
      data: { carrier: 'DHL' },
    });

    const deliveries = await stack.settled(id);
    expect(deliveries.map(({ channel, state, provider }) => [channel, state, provider])).toEqual([
      ['email', 'sent', 'smtp'],
      ['push', 'sent', 'fcm'],
      ['sms', 'sent', 'twilio'],
      ['webhook', 'sent', 'crm'],
    ]);
    const mail = await parseMail(mailsTo('oneil@example.com')[0]);
    expect(mail).toMatchObject({
      subject: `For ${name}`,
      text: `Hi ${name}`,
      html: '<p>Hi O&#39;Neil, R&amp;D &lt;b&gt;</p>',
    });
    expect(mail.to.value).toEqual([{ name, address: 'oneil@example.com' }]);
    expect(fcm.accepted.items).toMatchObject([
      {
        token: 'token-1',
        notification: { title: name, body: 'By DHL' },
        data: { order: '42', belfryDeliveryId: deliveries[1].id, belfryUserId: 'u1', belfryUrl: subject.url },
      },
    ]);
    expect(twilio.accepted.items).toMatchObject([{ To: '+14155550123', Body: `Order 42 for ${name}` }]);
    expect(receiver.accepted.items).toMatchObject([
      {
        type: 'order.shipped',
        data: { eventId: id, userId: 'u1', subject: { id: '42' }, data: { carrier: 'DHL' } },
      },
    ]);
    expect(await api.get(`/v1/events/${id}`)).toMatchObject({
      status: 'done',
      counts: { sent: 4 },
      routing: [{ workflow: 'order.shipped', version: 1, outcome: 'routed' }],
    });
  });

  it('gives 50 concurrent posts of one idempotency key one id and one message', async () => {
    const event = {
      type: 'plain',
      source: 'shop',
      idempotencyKey: 'order:42',
      recipients: [{ email: 'once@example.com' }],
    };
    const receipts = await Promise.all(Array.from({ length: 50 }, () => api.post('/v1/events', event)));
    expect(new Set(receipts.map(({ id }) => id)).size).toBe(1);
    expect(receipts.filter(({ duplicate }) => !duplicate)).toHaveLength(1);
    await stack.settled(receipts[0].id);
    expect(await api.post('/v1/events', event)).toMatchObject({ id: receipts[0].id, duplicate: true });
    expect(mailsTo('once@example.com')).toHaveLength(1);

    const changed = await api.request('POST', '/v1/events', { ...event, data: { other: true } });
    expect(changed).toMatchObject({ status: 409, body: { code: 'idempotency_conflict' } });
    expect(await api.post('/v1/events', { ...event, source: 'other' })).toMatchObject({ duplicate: false });
  });

  it('delivers a batch once, whatever its keys look like', async () => {
    const keys = [123, 'a:b:c:d', '{x}', ...Array.from({ length: 297 }, (_, n) => `key ${n}`)];
    await workflow('hooked', [{ channel: 'webhook', endpoint: 'crm' }]);
    const ids = await stack.publishMany(
      [...keys, '123'].map((idempotencyKey) => ({ type: 'hooked', idempotencyKey })),
    );
    expect(ids.at(-1)).toBe(ids[0]);
    const hooks = await receiver.accepted.matching(({ type }) => type === 'hooked', 300);
    expect(hooks.map(({ data }) => data.eventId).sort()).toEqual(ids.slice(0, 300).sort());
  });

  it('gives a 450 exactly its attempts, then a dead letter that a replay delivers once', async () => {
    smtp.onRecipient = () => '450 4.2.1 Mailbox busy';
    await workflow('busy', [mailStep({ retry: { backoff: '20ms', factor: 2 } })]);
    const id = await stack.publish({ type: 'busy', recipients: [{ email: 'busy@example.com' }] });
    const [dead] = await stack.settled(id);
    expect(dead).toMatchObject({ state: 'dead', reason: 'retries_exhausted' });
    expect(dead.attempts).toMatchObject(
      Array(4).fill({ outcome: 'retry', provider: 'smtp', detail: '450 4.2.1 Mailbox busy' }),
    );
    expect(smtp.recipients.items.filter((address) => address === 'busy@example.com')).toHaveLength(4);
    expect(await api.list('/v1/dead-letters?channel=email&reason=retries_exhausted')).toEqual([dead]);

    smtp.onRecipient = () => undefined;
    expect(await api.post('/v1/dead-letters/replay', { filter: { workflow: 'busy' }, dryRun: true })).toEqual(
      { count: 1 },
    );
    const replays = await Promise.all(
      [1, 2, 3].map(() => api.post('/v1/dead-letters/replay', { ids: [dead.id] })),
    );
    expect(replays.map(({ count }) => count).sort()).toEqual([0, 0, 1]);
    expect(await stack.settled(id)).toMatchObject([{ state: 'sent', reason: null }]);
    expect(mailsTo('busy@example.com')).toHaveLength(1);
    expect(await api.list('/v1/dead-letters?workflow=busy')).toEqual([]);
  });

  it('does not retry a 550, and sends no more to a mailbox that does not exist', async () => {
    smtp.onRecipient = (address) =>
      address.startsWith('gone') ? '550 5.1.1 No such user' : '550 5.7.1 Not today';
    const event = {
      type: 'plain',
      recipients: [{ email: 'gone@example.com' }, { email: 'policy@example.com' }],
    };
    expect(await stack.settled(await stack.publish(event))).toMatchObject([
      { state: 'failed', reason: 'invalid_address', attempts: [{ outcome: 'rejected' }] },
      { state: 'failed', reason: 'rejected', attempts: [{ outcome: 'rejected' }] },
    ]);
    smtp.onRecipient = () => undefined;
    expect(await stack.settled(await stack.publish(event))).toMatchObject([
      { state: 'skipped', reason: 'suppressed' },
      { state: 'sent' },
    ]);
  });

  it('makes one dead letter of a failing template, which a mended version can replay', async () => {
    await workflow('greeting', [mailStep({ text: 'Hi {{ user.name }}' })]);
    const recipients = [{ email: 'nameless@example.com' }, { email: 'named@example.com', name: 'Mei' }];
    const id = await stack.publish({ type: 'greeting', recipients });
    const [dead, sent] = await stack.settled(id);
    expect(dead).toMatchObject({
      state: 'dead',
      reason: 'template_error',
      detail: expect.stringContaining('user.name'),
    });
    expect(sent.state).toBe('sent');

    await workflow('greeting', [mailStep({ text: "Hi {{ user.name | default: 'there' }}" })]);
    await api.post('/v1/dead-letters/replay', { ids: [dead.id], version: 'latest' });
    expect(await stack.settled(id)).toMatchObject([
      { state: 'sent', workflowVersion: 2 },
      { workflowVersion: 1 },
    ]);
  });

  it('holds an event until sendAt, and skips one that has expired', async () => {
    const sendAt = new Date(Date.now() + 700);
    const later = await stack.publish({
      type: 'plain',
      sendAt,
      recipients: [{ email: 'later@example.com' }],
    });
    const stale = await stack.publish({
      type: 'plain',
      expiresAt: new Date(Date.now() - 1000),
      recipients: [{ email: 'stale@example.com' }],
    });
    expect(await stack.settled(stale)).toMatchObject([{ state: 'skipped', reason: 'expired' }]);
    await stack.settled(later);
    expect(mailsTo('later@example.com')[0].at).toBeGreaterThanOrEqual(sendAt.getTime());
  });

  it('holds a paused channel, cancels what is unsent, and bounds the wait', async () => {
    await workflow('brief', [mailStep({ retry: { maxAge: '300ms' } })]);
    await api.post('/v1/queues/email/pause');
    const held = await stack.publish({ type: 'plain', recipients: [{ email: 'held@example.com' }] });
    const recalled = await stack.publish({
      type: 'plain',
      cancelKey: 'oops',
      recipients: [{ email: 'recalled@example.com' }],
    });
    const brief = await stack.publish({ type: 'brief', recipients: [{ email: 'brief@example.com' }] });
    expect(await stack.settled(brief)).toMatchObject([{ state: 'dead', reason: 'max_age', attempts: [] }]);
    await eventually(async () =>
      expect((await api.get('/v1/queues')).items[0]).toMatchObject({
        channel: 'email',
        paused: true,
        waiting: 2,
      }),
    );
    expect(await api.list('/v1/deliveries?state=queued')).toHaveLength(2);
    expect(await api.post('/v1/events/cancel', { cancelKey: 'oops' })).toMatchObject({
      events: 1,
      deliveries: 1,
    });

    await api.post('/v1/queues/email/resume');
    expect(await stack.settled(held)).toMatchObject([{ state: 'sent' }]);
    expect(await stack.settled(recalled)).toMatchObject([{ state: 'cancelled' }]);
    expect(mailsTo('recalled@example.com')).toEqual([]);
  });

  it('says why each message was not sent', async () => {
    await workflow('picky', [mailStep(), { channel: 'sms', body: 'Hi', when: 'data.urgent' }], {
      when: 'data.total > 100',
      recipients: 'data.buyer',
    });
    const routingOf = async (event) => {
      const id = await stack.publish(event);
      await stack.settled(id);
      return (await api.get(`/v1/events/${id}`)).routing.map(({ outcome }) => outcome);
    };
    expect(await routingOf({ type: 'picky', data: { total: 5, buyer: 7 } })).toEqual(['condition_false']);
    expect(await routingOf({ type: 'picky', data: { total: 500 } })).toEqual(['no_recipients']);
    expect(await routingOf({ type: 'picky', data: { total: 500, buyer: true } })).toEqual(['error']);
    expect(await routingOf({ type: 'unheard.of' })).toEqual(['no_workflow']);
    expect((await api.post('/v1/events', { type: 'unheard.of' })).warnings).toHaveLength(1);

    const id = await stack.publish({ type: 'picky', data: { total: 500, buyer: 7 } });
    expect(await stack.settled(id)).toMatchObject([
      { userId: '7', state: 'skipped', reason: 'no_address' },
      { userId: '7', state: 'skipped', reason: 'condition_false' },
    ]);
    expect(await api.get('/v1/users/7')).toMatchObject({ id: '7', email: null });
    expect(await api.list('/v1/events?recipient=7')).toMatchObject([{ id }]);
  });

  it('drains on SIGTERM, having logged no error', async () => {
    const [belfry] = stack.processes;
    expect(await belfry.stop('SIGTERM')).toBe(0);
    expect(belfry.output.items.filter((line) => line.includes('"level":"error"'))).toEqual([]);
  });
});
