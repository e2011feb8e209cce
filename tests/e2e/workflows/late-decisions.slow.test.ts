import { request } from 'undici';
import { WebhookReceiver } from '#libs/testing/fakes/webhook-receiver';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { eventually } from '#libs/testing/waiting';

const HOUR = 3_600_000;
const mail = (more) => ({ channel: 'email', subject: 'Hello', text: 'Hello', ...more });
const fromNow = (ms) => new Date(Date.now() + ms).toISOString();
const ASKS = { fetch: { endpoint: 'crm', as: 'fresh' } };

describeWithServers('deciding late, and variants', () => {
  const keep = stoppedAfter('all');
  let stack, api, crm;
  const save = (on, ...steps) => api.put(`/v1/workflows/${on}`, { on, category: 'news', steps });
  const publish = (type, data, recipients = ['ada']) => stack.publish({ type, data, recipients });
  const deliveriesOf = (id) => api.list(`/v1/deliveries?eventId=${id}`);
  const messagesOf = (id) => api.list(`/v1/sandbox/messages?eventId=${id}`);
  const guests = (count) => Array.from({ length: count }, (_, n) => ({ email: `guest${n}@example.com` }));
  const askedAbout = (id) => crm.requests.items.filter(({ data }) => data.eventId === id);
  /** Makes the endpoint keep its answers until the function that this gives is called. */
  function holdAnswers(body = {}) {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    crm.respond = () => released.then(() => ({ status: 200, body }));
    return release;
  }

  beforeAll(async () => {
    crm = await keep(new WebhookReceiver().start());
    stack = await keep(runningStack({ config: { channels: { email: { sandbox: true } } } }));
    api = stack.api;
    await api.put('/v1/endpoints/crm', crm.endpoint());
    for (const id of ['ada', 'bo']) await api.put(`/v1/users/${id}`, { email: `${id}@example.com` });
    await save('plain', mail());
    await save('asks', mail({ fetch: { ...ASKS.fetch, timeout: '30s' } }));
  });

  it('waits until a time in the event, and says why when it cannot', async () => {
    const delay = { until: 'data.at', before: '1h' };
    await save('meet', mail({ delay }), mail({ id: 'strict', delay: { ...delay, ifPassed: 'skip' } }));
    const at = fromNow(72 * HOUR);
    const waiting = {
      state: 'scheduled',
      nextAttemptAt: new Date(Date.parse(at) - HOUR).toISOString(),
      detail: 'The step waits until 1h before data.at.',
    };
    expect(await deliveriesOf(await publish('meet', { at }))).toMatchObject([waiting, waiting]);
    const outcomes = async (data) =>
      (await stack.settled(await publish('meet', data))).map(({ state, reason }) => reason ?? state).sort();
    expect(await outcomes({ at: fromNow(HOUR / 2) })).toEqual(['delay_passed', 'sent']);
    for (const [data, cause] of [
      [{}, 'is missing'],
      [{ at: '2027-03-01 09:00' }, 'is not an RFC 3339 time'],
      [{ at: fromNow(400 * 24 * HOUR) }, 'would hold the step for more than 366d'],
    ]) {
      const dead = { state: 'dead', detail: expect.stringContaining(`delay.until: data.at ${cause}`) };
      expect(await stack.settled(await publish('meet', data))).toMatchObject([dead, dead]);
    }
  });

  it('judges sendIf by the user as they are at the moment of sending, and then falls back', async () => {
    await save(
      'nudge',
      mail({ sendIf: 'user.attributes.paid != true' }),
      mail({ id: 'thanks', fallbackFor: 'email', fallbackOn: ['condition_false'] }),
    );
    await api.post('/v1/queues/email/pause');
    const id = await publish('nudge', {}, ['ada', 'bo']);
    await api.put('/v1/users/bo', { email: 'bo@example.com', attributes: { paid: true } });
    await api.post('/v1/queues/email/resume');
    expect(
      (await stack.settled(id)).map((one) => `${one.step} ${one.userId} ${one.detail ?? one.state}`).sort(),
    ).toEqual(['email ada sent', 'email bo sendIf: user.attributes.paid != true', 'thanks bo sent']);
  });

  it("shows templates and sendIf each recipient's own answer to a signed request", async () => {
    crm.respond = ({ data }) => ({
      status: 200,
      body: { room: `${data.userId}\0-1`, open: data.userId === 'ada' },
    });
    await save('room', mail({ ...ASKS, sendIf: 'fresh.open', subject: 'Room {{ fresh.room }}' }));
    const id = await publish('room', { n: 1 }, ['ada', 'bo']);
    const ended = await stack.settled(id);
    expect(ended.map(({ userId, state }) => `${userId} ${state}`).sort()).toEqual(['ada sent', 'bo skipped']);
    expect(await messagesOf(id)).toMatchObject([{ content: { subject: 'Room ada-1' } }]);
    const question = { type: 'step.fetch', data: { eventType: 'room', step: 'email', data: { n: 1 } } };
    expect(askedAbout(id)).toMatchObject([question, question]);
  });

  it('retries each kind of failed fetch, and makes a dead letter of the last', async () => {
    const replies = [
      { status: 500, body: 'private words' },
      { status: 302, headers: { location: '/hook' } },
      { status: 200, body: '<html>' },
      { status: 200, body: { text: 'x'.repeat(70_000) } },
      { status: 200, body: '['.repeat(30_000) + ']'.repeat(30_000) },
      { status: 204 },
    ];
    crm.respond = () => replies.shift() ?? 'hang';
    await save('flaky', mail({ ...ASKS, retry: { attempts: 6, backoff: '1ms', factor: 1 } }));
    const [{ state, attempts }] = await stack.settled(await publish('flaky'));
    expect(state).toBe('sent');
    expect(attempts.slice(0, -1).map(({ provider, detail }) => `${provider} ${detail}`)).toEqual(
      [
        'HTTP 500',
        'HTTP 302: a redirect is not followed',
        'the answer is not JSON',
        'the answer must be shorter than 64 kB',
        'the answer is nested too deeply',
      ].map((cause) => `fetch:crm Fetching from "crm" failed: ${cause}`),
    );
    await save('flaky', mail({ fetch: { ...ASKS.fetch, timeout: '100ms' }, retry: { attempts: 1 } }));
    expect(await stack.settled(await publish('flaky'))).toMatchObject([
      {
        state: 'dead',
        reason: 'retries_exhausted',
        detail: expect.stringContaining('no answer within 100 ms'),
      },
    ]);
  });

  it('sends other mail while an endpoint keeps its answers, and its own once it answers', async () => {
    const release = holdAnswers();
    const slow = [];
    for (let n = 0; n < 5; n++) slow.push(await publish('asks', {}, guests(30)));
    await eventually(() => expect(slow.flatMap(askedAbout)).toHaveLength(32));
    expect(await stack.settled(await publish('plain'))).toMatchObject([{ state: 'sent' }]);
    expect(slow.flatMap(askedAbout)).toHaveLength(32);
    release();
    for (const id of slow) {
      expect((await stack.settled(id)).map(({ state }) => state)).toEqual(Array(30).fill('sent'));
      expect(await messagesOf(id)).toHaveLength(30);
    }
  });

  it('lets what a busy endpoint cannot take wait in the database, and spends no attempt on it', async () => {
    const release = holdAnswers();
    // These questions are large, so that not all of them may wait in memory.
    const id = await publish('asks', { text: 'x'.repeat(200_000) }, guests(80));
    await eventually(async () =>
      expect((await deliveriesOf(id)).map(({ reason }) => reason)).toContain('fetch_waiting'),
    );
    release();
    const ended = await stack.settled(id);
    expect(ended.map(({ state, attempts }) => `${state} ${attempts.length}`)).toEqual(
      Array(80).fill('sent 1'),
    );
  });

  it('obeys an opt-out that comes while the endpoint is asked', async () => {
    await api.put('/v1/users/cy', { email: 'cy@example.com' });
    const release = holdAnswers();
    const id = await publish('asks', {}, ['cy']);
    await eventually(() => expect(askedAbout(id)).toHaveLength(1));
    await api.put('/v1/users/cy/preferences', { categories: { news: false } });
    release();
    expect(await stack.settled(id)).toMatchObject([{ reason: 'opted_out' }]);
  });

  it.each(['SIGKILL', 'SIGTERM'])(
    'asks again after a %s during the request, and spends no attempt',
    async (signal) => {
      const release = holdAnswers();
      const id = await publish('asks');
      await eventually(() => expect(askedAbout(id)).toHaveLength(1));
      await stack.processes.at(-1).stop(signal);
      release();
      await stack.start();
      expect(await stack.settled(id)).toMatchObject([{ state: 'sent', attempts: [{ outcome: 'sent' }] }]);
      expect(askedAbout(id)).toHaveLength(2);
    },
  );

  it('warns of an unknown endpoint, which makes a dead letter', async () => {
    const { warnings } = await save(
      'typo',
      mail({ fetch: { endpoint: 'crn', as: 'fresh' }, when: 'fresh.ok or true' }),
    );
    expect(warnings).toEqual([
      'steps.0.when: is judged before fresh is fetched; use sendIf',
      expect.stringContaining('steps.0.fetch.endpoint: there is no endpoint "crn"'),
    ]);
    expect(await stack.settled(await publish('typo'))).toMatchObject([
      { state: 'dead', reason: 'no_provider' },
    ]);
  });

  it.each([
    [{ delay: 'soon' }, 'delay'],
    [{ delay: { until: 'startsAt' } }, 'delay.until'],
    [{ delay: { until: 'data.at', before: '1h', after: '1h' } }, 'delay.after'],
    [{ delay: { until: 'data.at' }, digest: { window: '1m' } }, 'delay.until'],
    [{ sendIf: 'a = 1' }, 'sendIf'],
    [{ fetch: { endpoint: 'crm', as: 'data' } }, 'fetch.as'],
    [{ variants: [{ id: 'a' }, { id: 'a' }] }, 'variants'],
    [{ variants: ['a', 'b'].map((id) => ({ id, weight: 0 })) }, 'variants'],
    [{ variants: [{ id: 'a' }, { id: 'b', subject: '{{ oops' }] }, 'variants.1.subject'],
    [{ variants: [{ id: 'a' }, { id: 'b', layout: 'none-such' }] }, 'variants.1.layout'],
  ])('refuses %j', async (fields, path) => {
    await expect(save('bad', mail(fields))).rejects.toThrow(`"errors":[{"path":"steps.0.${path}",`);
  });

  it('previews all of them without asking the endpoint', async () => {
    const variants = [{ id: 'a' }, { id: 'b', weight: 0, subject: 'B {{ fresh.room }}' }];
    await save(
      'shown',
      mail({ ...ASKS, delay: { until: 'data.at', after: '1h' }, sendIf: 'fresh.open', variants }),
    );
    const at = fromNow(HOUR);
    const sample = { data: { at }, fetched: { fresh: { room: 4, open: false } }, variant: 'b' };
    expect((await api.post('/v1/workflows/shown/preview', sample)).steps).toMatchObject([
      {
        content: { subject: 'B 4' },
        dueAt: new Date(Date.parse(at) + HOUR).toISOString(),
        fetch: 'crm',
        sendIf: false,
        variant: 'b',
      },
    ]);
    expect(askedAbout('evt_preview')).toEqual([]);
  });

  it("keeps each person's variant, and compares the variants", async () => {
    const people = Array.from({ length: 12 }, (_, n) => `p${n}`);
    for (const id of people) await api.put(`/v1/users/${id}`, { email: `${id}@example.com` });
    const wordings = (field) => ['a', 'b'].map((id) => ({ id, [field]: id }));
    const html = '<a href="https://example.com/">Go</a>';
    await save('offer', mail({ html, track: ['opens', 'clicks'], variants: wordings('subject') }), {
      channel: 'inbox',
      title: 'Hello',
      variants: wordings('title'),
    });
    const [first, second] = [await publish('offer', {}, people), await publish('offer', {}, people)];
    const deliveries = [...(await stack.settled(first)), ...(await stack.settled(second))];
    const variantOf = Object.fromEntries(deliveries.map(({ userId, variant }) => [userId, variant]));
    expect(deliveries.filter(({ userId, variant }) => variant !== variantOf[userId])).toEqual([]);
    const messages = await messagesOf(first);
    expect(
      Object.fromEntries(messages.map(({ to, content }) => [to.split('@')[0], content.subject])),
    ).toEqual(variantOf);

    const [a, b] = ['a', 'b'].map((variant) => people.filter((id) => variantOf[id] === variant));
    const { content } = messages.find(({ to }) => to === `${a[0]}@example.com`);
    await (await request(/http:[^"\s]+\/click\/[\w.-]+/.exec(content.html)[0])).body.dump();
    const [item] = await api.list(`/v1/users/${b[0]}/inbox`);
    expect(item.title).toBe('b');
    await api.post(`/v1/users/${b[0]}/inbox/read`, { ids: [item.id] });
    const row = (step, variant, { length }, more) => ({
      step,
      variant,
      total: 2 * length,
      sent: 2 * length,
      read: 0,
      opened: 0,
      clicked: 0,
      ...more,
    });
    await eventually(async () =>
      expect(await api.get('/v1/stats/variants?workflow=offer')).toEqual({
        items: [
          row('email', 'a', a, { opened: 1, clicked: 1 }),
          row('email', 'b', b, { read: 1 }),
          row('inbox', 'a', a),
          row('inbox', 'b', b, { read: 1 }),
        ],
        truncated: false,
      }),
    );
    for (const filter of ['version=2', 'tenant=acme'])
      expect((await api.get(`/v1/stats/variants?workflow=offer&${filter}`)).items).toEqual([]);
  });

  it('drops the variant of a delivery that moves to a version without it', async () => {
    await save('mend', mail({ variants: ['a', 'b'].map((id) => ({ id, subject: id })) }));
    await api.post('/v1/workflows/mend/pause');
    const id = await publish('mend');
    await save('mend', mail({ subject: 'Mended' }));
    await api.post('/v1/workflows/mend/resume', { version: 'latest' });
    expect((await stack.settled(id))[0]).not.toHaveProperty('variant');
    expect(await messagesOf(id)).toMatchObject([{ content: { subject: 'Mended' } }]);
  });
});
