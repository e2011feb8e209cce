import { FcmFake } from '#libs/testing/fakes/fcm-fake';
import { parseMail, SmtpFake } from '#libs/testing/fakes/smtp-fake';
import { TwilioFake } from '#libs/testing/fakes/twilio-fake';
import { fastForward, heldFor } from '#libs/testing/waiting-deliveries';
import { Stack } from '#libs/testing/stack';
import { describeWithServers, stoppedAfter } from '#libs/testing/suites';
import { eventually } from '#libs/testing/waiting';

const mailWorkflow = (on, more = {}) => ({
  on,
  category: 'tests',
  steps: [{ channel: 'email', subject: on, text: 'Hello' }],
  ...more,
});
const mailEvents = (type, count) =>
  Array.from({ length: count }, (_, n) => ({ type, recipients: [{ email: `${type}-${n}@example.com` }] }));
const distinctRecipients = (mails) => new Set(mails.map(({ to }) => to[0])).size;

describeWithServers('services in processes of their own', () => {
  const keep = stoppedAfter('each');

  /** A stall outlasts a short lease and repeats mail, so only the tests that wait for one to lapse ask for it. */
  async function mailStack({ lease = '30s', config = undefined } = {}) {
    const smtp = await keep(new SmtpFake().start());
    const stack = await keep(Stack.create({ config, env: { ...smtp.env, BELFRY_LEASE: lease } }));
    const [, worker] = await Promise.all([
      stack.start(['ingest', 'scheduler', 'console']),
      stack.start(['email-worker']),
    ]);
    await stack.api.put('/v1/workflows/bulk', mailWorkflow('bulk'));
    return { smtp, stack, worker };
  }

  it('start together on an empty database, and carry one event to SMTP, FCM and Twilio', async () => {
    const [smtp, fcm, twilio] = await Promise.all(
      [new SmtpFake(), new FcmFake(), new TwilioFake()].map((fake) => keep(fake.start())),
    );
    const stack = await keep(Stack.create({ env: { ...smtp.env, ...fcm.env, ...twilio.env } }));
    await Promise.all(
      ['ingest', 'directory', 'email-worker', 'push-worker', 'sms-worker'].map((name) => stack.start([name])),
    );
    const migrations = await stack.sql('select hash from belfry_migrations');
    expect(new Set(migrations.map(({ hash }) => hash)).size).toBe(migrations.length);

    await stack.api.put('/v1/users/u1', { email: 'u1@example.com', phone: '+14155550123' });
    await stack.api.put('/v1/users/u1/devices/d1', { provider: 'fcm', token: 't1' });
    const steps = [
      { channel: 'email', subject: 'Hi', text: 'Hi' },
      { channel: 'push', body: 'Hi' },
      { channel: 'sms', body: 'Hi' },
    ];
    await stack.api.put('/v1/workflows/all', { on: 'hello', category: 'tests', steps });
    await stack.publish({ type: 'hello', recipients: ['u1'] });
    await stack.idle();
    expect(smtp.mails.items).toMatchObject([{ to: ['u1@example.com'] }]);
    expect(fcm.accepted.items).toMatchObject([{ token: 't1' }]);
    expect(twilio.accepted.items).toMatchObject([{ To: '+14155550123' }]);

    const worker = stack.processes.find(({ services }) => services.includes('sms-worker'));
    expect(await worker.api.get('/healthz')).toEqual({ status: 'ok' });
    expect(await worker.api.get('/readyz')).toMatchObject({ status: 'ok', database: 'up', queues: 'up' });
    expect(await worker.api.get('/metrics')).toContain(
      'belfry_deliveries_total{channel="sms",state="sent"} 1',
    );
    expect((await worker.api.request('POST', '/v1/events', { type: 'hello' })).status).toBe(404);
  });

  it('deliver all of 4,000 mails when Redis is emptied and the worker is then killed', async () => {
    const { smtp, stack, worker } = await mailStack({ lease: '3s' });
    await stack.publishMany(mailEvents('bulk', 4000));
    await smtp.mails.until((mails) => mails.length >= 500);
    await stack.emptyRedis();
    await smtp.mails.until((mails) => mails.length >= 1200);
    // One mail is left unanswered, so that the kill is sure to catch a send in flight.
    await new Promise((caught) => {
      smtp.onMail = () => new Promise(() => caught(undefined));
    });
    await worker.stop('SIGKILL');
    smtp.onMail = () => undefined;
    expect(smtp.mails.items.length).toBeLessThan(4000);
    await stack.start(['email-worker']);
    await stack.idle();

    const mails = smtp.mails.items;
    expect(distinctRecipients(mails)).toBe(4000);
    expect(new Set(mails.map(({ messageId }) => messageId)).size).toBe(4000);
    const seen = new Set();
    const repeated = mails.map(({ to }) => to[0]).filter((to) => seen.has(to) || !seen.add(to));
    expect(repeated.length).toBeGreaterThan(0);
    expect(repeated.length).toBeLessThanOrEqual(150);
    const deliveries = await stack.api.list('/v1/deliveries?state=sent');
    expect(deliveries).toHaveLength(4000);
    for (const { attempts } of deliveries.filter(({ to }) => repeated.includes(to))) {
      expect(attempts.map(({ outcome }) => outcome)).toEqual(['uncertain', 'sent']);
    }
  });

  it('keep a window, a local time and each variant when Redis is emptied and every process is killed', async () => {
    const smtp = await keep(new SmtpFake().start());
    const stack = await keep(Stack.create({ env: { ...smtp.env, BELFRY_LEASE: '3s' } }));
    const belfry = await stack.start();
    const { api } = stack;
    const wallIn = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString().slice(0, 16);
    const window = { from: wallIn(2).slice(11), to: wallIn(4).slice(11) };
    const variants = ['a', 'b'].map((id) => ({ id, subject: id }));
    for (const [type, options] of Object.entries({ window: { window }, local: {}, varied: { variants } })) {
      const steps = [{ channel: 'email', subject: type, text: 'Hello', ...options }];
      await api.put(`/v1/workflows/${type}`, mailWorkflow(type, { steps }));
    }
    const moveMeiTo = (timezone) => api.put('/v1/users/mei', { email: 'mei@example.com', timezone });
    const subjectsTo = async (address) => {
      const mails = smtp.mails.items.filter(({ to }) => to[0] === address);
      return (await Promise.all(mails.map(parseMail))).map(({ subject }) => subject);
    };

    await moveMeiTo('UTC');
    const inWindow = await stack.publish({ type: 'window', recipients: ['mei'] });
    const atLocal = await stack.publish({ type: 'local', recipients: ['mei'], sendAt: { local: wallIn(1) } });
    const held = async () => [
      ...(await heldFor(stack, 'window', inWindow)),
      ...(await heldFor(stack, 'local_time', atLocal)),
    ];
    const heldBefore = await held();
    // No mail is answered, so that the kill is sure to catch a variant in flight.
    smtp.onMail = () => new Promise(() => undefined);
    const varied = await stack.publish({
      type: 'varied',
      recipients: mailEvents('varied', 20).flatMap(({ recipients }) => recipients),
    });
    const [caught] = await smtp.mails.until((mails) => mails.length > 0);
    await belfry.stop('SIGKILL');
    await stack.emptyRedis();
    smtp.onMail = () => undefined;
    await stack.start();

    const deliveries = await stack.settled(varied);
    expect(deliveries.map(({ state }) => state)).toEqual(Array(20).fill('sent'));
    expect(new Set(deliveries.map(({ variant }) => variant))).toEqual(new Set(['a', 'b']));
    for (const { to, variant } of deliveries)
      expect(new Set(await subjectsTo(to))).toEqual(new Set([variant]));
    expect((await subjectsTo(caught.to[0])).length).toBeGreaterThan(1);
    expect(await held()).toMatchObject(
      heldBefore.map(({ id, nextAttemptAt }) => ({ id, state: 'scheduled', nextAttemptAt })),
    );
    expect(await subjectsTo('mei@example.com')).toEqual([]);

    // The window is open three hours to the east. Only a delivery that is still in the backlog can be fast-forwarded.
    await moveMeiTo('Europe/Istanbul');
    await fastForward(stack, heldBefore);
    for (const id of [inWindow, atLocal]) expect(await stack.settled(id)).toMatchObject([{ state: 'sent' }]);
    expect((await subjectsTo('mei@example.com')).sort()).toEqual(['local', 'window']);
  });

  it('let an urgent message pass a backlog of 5,000 under a rate limit, and keep that backlog out of Redis', async () => {
    const { smtp, stack } = await mailStack({
      config: { channels: { email: { rateLimit: { limit: 20, per: '1s' } } } },
    });
    await stack.api.put('/v1/workflows/urgent', mailWorkflow('urgent', { priority: 'high' }));
    await stack.publishMany(mailEvents('bulk', 5000));
    await smtp.mails.until((mails) => mails.length >= 5);
    await stack.publishMany(mailEvents('urgent', 1));
    await smtp.mails.matching(({ to }) => to[0].startsWith('urgent'));
    expect(smtp.mails.items.length).toBeLessThan(250);

    const [{ size }] = await stack.sql(`select sum(size)::int as size from batches where queue = 'email'`);
    expect(size).toBeLessThanOrEqual(60);
  });

  it('share one rate limit between replicas, and spend no attempt on waiting', async () => {
    const { smtp, stack } = await mailStack({
      config: { channels: { email: { rateLimit: { limit: 2, per: '600ms' } } } },
    });
    await stack.start(['email-worker']);
    const startedAt = Date.now();
    await stack.publishMany(mailEvents('bulk', 10));
    await stack.idle();
    expect(distinctRecipients(smtp.mails.items)).toBe(10);
    smtp.mails.items.forEach(({ at }, index) => expect(at - startedAt).toBeGreaterThanOrEqual(index * 300));
    expect((await stack.api.list('/v1/deliveries')).map(({ attempts }) => attempts.length)).toEqual(
      Array(10).fill(1),
    );
  });

  it('keep a worker that was frozen past its lease from overwriting or repeating anything', async () => {
    const { smtp, stack, worker } = await mailStack({
      lease: '3s',
      config: { channels: { email: { concurrency: 1 } } },
    });
    let answerTheFrozen;
    smtp.onMail = () => new Promise((resolve) => (answerTheFrozen = resolve));
    const id = await stack.publish({
      type: 'bulk',
      recipients: mailEvents('bulk', 5).flatMap(({ recipients }) => recipients),
    });
    const [first] = await smtp.mails.until((mails) => mails.length === 1);
    worker.child.kill('SIGSTOP');
    smtp.onMail = () => undefined;
    await stack.start(['email-worker']);
    const settled = await stack.settled(id);

    answerTheFrozen('550 5.7.1 Too late');
    worker.child.kill('SIGCONT');
    expect(await worker.stop('SIGTERM')).toBe(0);
    expect(await stack.settled(id)).toEqual(settled);
    expect(settled.map(({ state }) => state)).toEqual(Array(5).fill('sent'));
    expect(smtp.mails.items).toHaveLength(6);
    expect(smtp.mails.items.filter(({ messageId }) => messageId === first.messageId)).toHaveLength(2);
  });

  it('finish the sends in flight on SIGTERM, and hand the rest to a successor without a repeat', async () => {
    const { smtp, stack, worker } = await mailStack();
    let release;
    const held = new Promise((resolve) => (release = resolve));
    smtp.onMail = () => held;
    await stack.publishMany(mailEvents('bulk', 200));
    await smtp.mails.until((mails) => mails.length >= 10);
    const exited = worker.stop('SIGTERM');
    await worker.line(/Draining/);
    release();
    expect(await exited).toBe(0);
    expect(await stack.api.list('/v1/deliveries?state=sending')).toEqual([]);

    await stack.start(['email-worker']);
    await stack.idle();
    expect(smtp.mails.items).toHaveLength(200);
    expect(distinctRecipients(smtp.mails.items)).toBe(200);
  });

  it('single out a row that cannot be worked on, and send its neighbours', async () => {
    const { smtp, stack } = await mailStack();
    await stack.api.post('/v1/queues/email/pause');
    const id = await stack.publish({
      type: 'bulk',
      recipients: mailEvents('bulk', 12).flatMap(({ recipients }) => recipients),
    });
    await eventually(
      async () =>
        (await stack.sql(`update deliveries set step = 'damaged' where guest_number = 5 returning id`))
          .length === 1,
    );
    await stack.api.post('/v1/queues/email/resume');
    const deliveries = await stack.settled(id);
    expect(deliveries.filter(({ state }) => state !== 'sent')).toMatchObject([
      { step: 'damaged', state: 'dead', reason: 'internal_error' },
    ]);
    expect(smtp.mails.items).toHaveLength(11);
  });
});
