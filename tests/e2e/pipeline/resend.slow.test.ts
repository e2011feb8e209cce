import { fcmError, FcmFake } from '#libs/testing/fakes/fcm-fake';
import { parseMail, SmtpFake } from '#libs/testing/fakes/smtp-fake';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { eventually } from '#libs/testing/waiting';

const NO_SUCH_USER = '550 5.1.1 No such user';
const mail = (subject = 'Hello') => ({ channel: 'email', subject, text: 'Some text' });

describeWithServers('resending', () => {
  const keep = stoppedAfter('all');
  const refused = new Set();
  let stack, api, smtp, fcm;

  const resend = (body) => api.post('/v1/deliveries/resend', body);
  const saveWorkflow = (key, steps, more) =>
    api.put(`/v1/workflows/${key}`, { on: key, category: 'news', steps, ...more });
  const setEmail = (id, email) => api.put(`/v1/users/${id}`, { email });
  const mailsTo = (address) => smtp.mails.items.filter(({ to }) => to.includes(address));
  const skipsOf = ({ skipped }) => Object.fromEntries(skipped.map(({ reason, ids }) => [reason, ids]));

  async function mistyped(id) {
    refused.add(`${id}@typo.example.com`);
    await setEmail(id, `${id}@typo.example.com`);
  }

  /** Gives the failed mail of a new user whose address does not exist. */
  async function failure(id, type = 'plain', more = {}) {
    await mistyped(id);
    const [delivery] = await stack.settled(await stack.publish({ type, recipients: [id], ...more }));
    expect(delivery.state).toBe('failed');
    return delivery;
  }

  beforeAll(async () => {
    [smtp, fcm] = [await keep(new SmtpFake().start()), await keep(new FcmFake().start())];
    smtp.onRecipient = (address) => (refused.has(address) ? NO_SUCH_USER : undefined);
    stack = await keep(runningStack({ env: { ...smtp.env, ...fcm.env } }));
    api = stack.api;
    await saveWorkflow('plain', [mail()]);
  });

  it('sends once to the present address, however many ask at once, and keeps the story', async () => {
    const { id, eventId } = await failure('ada');
    await setEmail('ada', 'ada@example.com');
    expect(await resend({ ids: [id], dryRun: true })).toEqual({ count: 1, skipped: [], cursor: null });
    expect((await api.get(`/v1/deliveries/${id}`)).state).toBe('failed');

    const answers = await Promise.all([1, 2, 3].map(() => resend({ ids: [id, id] })));
    expect(answers.map(({ count }) => count).sort()).toEqual([0, 0, 1]);
    const resent = { number: 1, state: 'failed', reason: 'invalid_address', to: 'ada@typo.example.com' };
    expect(await stack.settled(eventId)).toMatchObject([
      {
        id,
        state: 'sent',
        to: 'ada@example.com',
        reason: null,
        attempts: [{ outcome: 'rejected', resent }, { outcome: 'sent' }],
      },
    ]);
    expect(mailsTo('ada@example.com')).toHaveLength(1);
    await stack.cli(['trace', id]).line(/resent; it had failed at ada@typo.example.com/);
  });

  it('says what it skipped and why, and leaves those as they were', async () => {
    const suppressed = await failure('still-mistyped');
    const optedOut = await failure('opted-out');
    const unsubscribed = await failure('unsubscribed');
    const noAddress = await failure('no-address');
    const cancelled = await failure('cancelled');
    const expired = await failure('expired', 'plain', { expiresAt: '2099-01-01T00:00:00Z' });
    const secret = await failure('secret', 'plain', { secrets: { code: '123456' } });
    const [sent] = await stack.settled(
      await stack.publish({ type: 'plain', recipients: [{ email: 'fine@example.com' }] }),
    );
    await api.put('/v1/users/opted-out/preferences', { categories: { news: false } });
    await setEmail('unsubscribed', 'left@example.com');
    await api.put('/v1/suppressions/email/left@example.com', { scope: 'optional' });
    await setEmail('no-address', null);
    await api.post('/v1/events/cancel', { id: cancelled.eventId });
    await stack.sql('update events set expires_at = now() where id = $1', [expired.eventId.slice(4)]);

    const all = [suppressed, optedOut, unsubscribed, noAddress, cancelled, expired, secret, sent];
    const answer = await resend({ ids: [...all.map(({ id }) => id), 'dlv_999999'] });
    expect(answer.count).toBe(0);
    expect(skipsOf(answer)).toEqual({
      suppressed: [suppressed.id],
      opted_out: [optedOut.id, unsubscribed.id],
      no_address: [noAddress.id],
      cancelled: [cancelled.id],
      expired: [expired.id],
      secrets_erased: [secret.id],
      not_failed: [sent.id],
      not_found: ['dlv_999999'],
    });
    for (const delivery of all) expect(await api.get(`/v1/deliveries/${delivery.id}`)).toEqual(delivery);
  });

  it('gives a bounced mail a new Message-ID, so that a late copy of the bounce harms neither it nor its address', async () => {
    await setEmail('bo', 'bo@example.com');
    const [{ id, eventId }] = await stack.settled(await stack.publish({ type: 'plain', recipients: ['bo'] }));
    const bounce = (index) =>
      api.post('/callbacks/email', {
        type: 'hard_bounce',
        messageId: mailsTo('bo@example.com')[index].messageId,
        detail: 'Mailbox closed',
      });
    await bounce(0);
    await api.delete('/v1/suppressions/email/bo@example.com');

    await api.post('/v1/queues/email/pause');
    expect(await resend({ filter: { userId: 'bo', state: 'bounced' } })).toMatchObject({ count: 1 });
    expect(await bounce(0)).toMatchObject({ changed: false });
    expect(await api.post('/callbacks/email', { type: 'soft_bounce', deliveryId: id })).toMatchObject({
      changed: false,
    });
    await api.post('/v1/queues/email/resume');
    const [{ state, attempts }] = await stack.settled(eventId);
    expect([state, attempts[0].resent.detail]).toEqual(['sent', 'Mailbox closed']);
    expect(await bounce(0)).toMatchObject({ changed: false });
    expect(await api.list('/v1/suppressions?address=bo@')).toEqual([]);
    expect(await bounce(1)).toMatchObject({ changed: true });

    const [action] = await api.list('/v1/actions?action=resendDeliveries');
    expect(action.details).toEqual({
      filter: { userId: '{userId}', state: 'bounced' },
      version: 'original',
      count: 1,
    });
  });

  it('renders the original version, or the latest if asked', async () => {
    await saveWorkflow('mended', [mail('Old')]);
    const failures = {
      original: await failure('original', 'mended'),
      latest: await failure('latest', 'mended'),
    };
    await saveWorkflow('mended', [mail('New')]);
    const subjects = [];
    for (const [version, { id, eventId }] of Object.entries(failures)) {
      await setEmail(version, `${version}@example.com`);
      await resend({ ids: [id], version });
      await stack.settled(eventId);
      subjects.push((await parseMail(mailsTo(`${version}@example.com`)[0])).subject);
    }
    expect(subjects).toEqual(['Old', 'New']);
  });

  it('does not fire a fallback again when the resend fails too', async () => {
    await saveWorkflow('backed', [
      mail(),
      { channel: 'inbox', title: 'Check your address', fallbackFor: 'email' },
    ]);
    const { id, eventId } = await failure('backed', 'backed');
    await api.delete('/v1/suppressions/email/backed@typo.example.com');
    expect(await resend({ ids: [id] })).toMatchObject({ count: 1 });
    expect(await stack.settled(eventId)).toMatchObject([
      { state: 'failed', attempts: [{}, {}] },
      { channel: 'inbox' },
    ]);
  });

  it("moves a push to the user's new device, and never to one that has had it", async () => {
    await saveWorkflow('pushed', [{ channel: 'push', title: 'Hello' }]);
    fcm.respond = ({ token }) =>
      token.startsWith('dead') ? fcmError(404, 'NOT_FOUND', 'UNREGISTERED') : undefined;
    const register = (token) => api.put(`/v1/users/cy/devices/${token}`, { provider: 'fcm', token });
    for (const token of ['alive', 'dead-1', 'dead-2']) await register(token);
    const eventId = await stack.publish({ type: 'pushed', recipients: ['cy'] });
    await stack.settled(eventId);
    await register('new');
    expect(await resend({ filter: { eventId } })).toMatchObject({
      count: 1,
      skipped: [{ reason: 'no_address', count: 1 }],
    });
    await stack.settled(eventId);
    expect(fcm.accepted.items.map(({ token }) => token)).toEqual(['alive', 'new']);
  });

  describe('a skipped delivery', () => {
    const ended = async (type, id) => stack.settled(await stack.publish({ type, recipients: [id] }));

    it('goes to the corrected address when it is named, and keeps the story', async () => {
      await setEmail('di', null);
      const [{ id, eventId }] = await ended('plain', 'di');
      expect(skipsOf(await resend({ ids: [id] }))).toEqual({ no_address: [id] });
      await setEmail('di', 'di@example.com');
      expect(await resend({ ids: [id] })).toMatchObject({ count: 1 });
      const skip = { outcome: 'skipped', resent: { number: 1, state: 'skipped', reason: 'no_address' } };
      expect(await stack.settled(eventId)).toMatchObject([
        { id, state: 'sent', to: 'di@example.com', attempts: [skip, { outcome: 'sent' }] },
      ]);
      expect(mailsTo('di@example.com')).toHaveLength(1);
      await stack.cli(['trace', id]).line(/resent; it had been skipped/);
    });

    it('is chosen by a filter only if that asks for the state, and only if its address was the cause', async () => {
      await setEmail('ed', 'ed@old.example.com');
      await api.put('/v1/users/ed/preferences', { categories: { news: false } });
      const [optedOut] = await ended('plain', 'ed');
      await api.put('/v1/users/ed/preferences', { categories: { news: true } });
      await api.put('/v1/suppressions/email/ed@old.example.com', {});
      const [{ id, eventId, reason }] = await ended('plain', 'ed');
      expect([optedOut.reason, reason]).toEqual(['opted_out', 'suppressed']);
      expect(skipsOf(await resend({ ids: [id] }))).toEqual({ suppressed: [id] });
      await setEmail('ed', 'ed@example.com');

      const nothing = { count: 0, skipped: [], cursor: null };
      for (const filter of [
        { userId: 'ed' },
        { eventId },
        { reason },
        { state: 'skipped', reason: 'opted_out' },
      ])
        expect(await resend({ filter })).toEqual(nothing);
      expect(skipsOf(await resend({ ids: [optedOut.id] }))).toEqual({ not_failed: [optedOut.id] });
      expect(await resend({ filter: { state: 'skipped', reason }, dryRun: true })).toMatchObject({
        count: 1,
      });
      await stack.cli(['resend', '--user', 'ed', '--state', 'skipped']).line(/^1 resent/);
      expect(await stack.settled(eventId)).toMatchObject([{ state: 'sent', to: 'ed@example.com' }]);
      expect(await api.get(`/v1/deliveries/${optedOut.id}`)).toEqual(optedOut);
    });

    it("has to pass its workflow's throttle", async () => {
      const throttle = { limit: 1, per: '1h' };
      await saveWorkflow('rare', [mail()], { throttle });
      await saveWorkflow('paired', [mail(), { channel: 'inbox', title: 'Hello' }], { throttle });
      await setEmail('flo', null);
      const ids = [];
      for (const type of ['rare', 'rare', 'paired', 'paired'])
        ids.push((await ended(type, 'flo')).find(({ channel }) => channel === 'email').id);
      await setEmail('flo', 'flo@example.com');
      for (const dryRun of [true, false]) {
        const answer = await resend({ ids, dryRun });
        expect([answer.count, skipsOf(answer)]).toEqual([2, { throttled: [ids[3], ids[0]] }]);
      }
      expect(skipsOf(await resend({ ids: [ids[0]] }))).toEqual({ throttled: [ids[0]] });
      await eventually(() => mailsTo('flo@example.com').length === 2);
    });

    it("waits for the rest of its step's delay", async () => {
      await saveWorkflow('later', [{ ...mail(), delay: '3d' }]);
      await setEmail('gus', null);
      const [{ id, eventId, createdAt }] = await ended('later', 'gus');
      await setEmail('gus', 'gus@example.com');
      await resend({ ids: [id] });
      const { state, nextAttemptAt } = await api.get(`/v1/deliveries/${id}`);
      expect(state).toBe('scheduled');
      expect((Date.parse(nextAttemptAt) - Date.parse(createdAt)) / 3_600_000).toBeCloseTo(72);
      await api.post('/v1/events/cancel', { id: eventId });
    });

    it('goes to the first device of a user who had none', async () => {
      await saveWorkflow('buzzed', [{ channel: 'push', title: 'Hello' }]);
      await setEmail('hal', null);
      const [{ id, eventId }] = await ended('buzzed', 'hal');
      await api.put('/v1/users/hal/devices/phone', { provider: 'fcm', token: 'first' });
      await resend({ ids: [id] });
      expect(await stack.settled(eventId)).toMatchObject([{ state: 'sent' }]);
      expect(fcm.accepted.items.at(-1).token).toBe('first');
      expect(await api.get('/v1/audit')).toMatchObject({ ok: true });
    });
  });

  it("works through a broadcast's failures by cursor, and keeps its counts, the stats and the audit right", async () => {
    await saveWorkflow('sale', [mail()]);
    const bystander = await failure('bystander');
    await setEmail('bystander', 'bystander@example.com');
    const fans = ['fan-1', 'fan-2', 'fan-3', 'fan-4'];
    for (const id of fans) {
      await mistyped(id);
      await api.put(`/v1/topics/fans/members/${id}`);
    }
    const eventId = await stack.publish({ type: 'sale', audience: { topic: 'fans' } });
    await stack.settled(eventId);
    for (const id of fans.slice(0, 3)) await setEmail(id, `${id}@example.com`);
    const forecast = stack.cli(['resend', '--event', eventId, '--dry-run']);
    await forecast.line(/^3 would be resent/);
    await forecast.line(/^1 skipped, as the address is on the suppression list/);
    expect(await resend({ filter: { eventId, until: '2001-01-01T00:00:00Z' } })).toMatchObject({
      count: 0,
      skipped: [],
    });

    const first = await resend({ filter: { eventId }, limit: 3 });
    const second = await resend({ filter: { eventId }, limit: 3, cursor: first.cursor });
    expect([first.count + second.count, first.cursor, second.cursor]).toEqual([3, expect.any(String), null]);
    await stack.settled(eventId);
    expect((await api.get(`/v1/events/${eventId}`)).counts).toEqual({ sent: 3, failed: 1 });
    await eventually(async () =>
      expect((await api.get('/v1/stats?last=1h&workflow=sale')).totals.counts).toMatchObject({
        sent: 3,
        failed: 1,
      }),
    );
    expect((await api.get(`/v1/deliveries/${bystander.id}`)).state).toBe('failed');
    expect(await api.get('/v1/audit')).toMatchObject({ ok: true });
  });
});
