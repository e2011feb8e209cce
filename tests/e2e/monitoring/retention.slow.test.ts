import { SEALED_COLUMNS } from '#libs/platform/service/sealed-values';
import { CouponShop, LONG_AGO, numbered } from '#libs/testing/coupon-shop';
import { WebhookReceiver } from '#libs/testing/fakes/webhook-receiver';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { eventually } from '#libs/testing/waiting';

describeWithServers('retention', () => {
  const keep = stoppedAfter('all');
  let stack, api;

  const workflow = (type, steps) => api.put(`/v1/workflows/${type}`, { on: type, category: 'tests', steps });
  const mail = (text = 'Hello', more = {}) => ({ channel: 'email', subject: 'Hello', text, ...more });
  const rowOf = (id) => Number(id.slice(4));
  const count = async (from) => Number((await stack.sql(`select count(*) from ${from}`))[0].count);
  const exists = async (id) => (await api.request('GET', `/v1/events/${id}`)).status === 200;
  const age = (days, ids) =>
    stack.sql(`
      update events set created_at = created_at - interval '${days} days' where id in (${ids.map(rowOf)});
      update deliveries set updated_at = updated_at - interval '${days} days' where event_id in (${ids.map(rowOf)})`);
  /** The turn after next shows that a whole pass has run since now. */
  async function wholePass() {
    const turn = async () => (await stack.sql('select taken_at::text from turns'))[0].taken_at;
    for (let passes = 0; passes < 2; passes++) {
      const before = await turn();
      await eventually(async () => (await turn()) !== before);
    }
  }

  beforeAll(async () => {
    const config = {
      channels: { email: { sandbox: true } },
      retention: { every: '200ms', history: '7d', actions: 'forever' },
    };
    stack = await keep(runningStack({ config }));
    api = stack.api;
    await api.put('/v1/users/ada', { email: 'ada@example.com' });
    await workflow('plain', [mail()]);
  });

  it('knows every sealed column, for the rotation of the secret', async () => {
    const columns = await stack.sql(`
      select table_name as table, column_name as column from information_schema.columns
      where table_schema = 'public' and column_name like 'sealed%' and data_type = 'text' order by 1, 2`);
    expect(SEALED_COLUMNS).toMatchObject(columns);
  });

  it('removes old history past one page, and spares whatever is recent or still needed', async () => {
    await workflow('broken', [mail('{{ data.missing }}')]);
    await workflow('delayed', [mail('Hello', { delay: '30d' })]);
    const to = { recipients: ['ada'] };
    const unhandled = await stack.publishMany(Array.from({ length: 501 }, () => ({ type: 'unhandled' })));
    const needed = await stack.publishMany([
      { type: 'broken', ...to },
      { type: 'delayed', ...to },
      { type: 'plain', ...to, sendAt: new Date(Date.now() + 86_400_000).toISOString() },
    ]);
    const wide = await stack.publish({ type: 'plain', ...to, idempotencyKey: 'old' });
    const touched = await stack.publish({ type: 'plain', ...to });
    const recent = await stack.publish({ type: 'plain', ...to, idempotencyKey: 'recent' });
    await stack.idle();
    await stack.sql(`
      insert into deliveries (event_id, due_at, deadline, workflow_version, priority, workflow, step, channel, lane, user_id, state)
      select ${rowOf(wide)}, now(), now(), 1, 1, 'plain', 'email', 'email', '', 'user-' || n, 'sent' from generate_series(1, 5001) n`);
    await stack.sql(`update events set created_at = now() - interval '8 days' where id = ${rowOf(touched)}`);
    await age(6, [recent]);
    await age(8, [...unhandled, ...needed, wide]);
    await wholePass();

    expect((await api.list('/v1/events')).map(({ id }) => id).reverse()).toEqual([
      ...needed,
      touched,
      recent,
    ]);
    expect([await count('deliveries'), await count('routing_notes')]).toEqual([4, 0]);
    expect(await api.post('/v1/events', { type: 'plain', ...to, idempotencyKey: 'recent' })).toMatchObject({
      id: recent,
      duplicate: true,
    });
  });

  it('keeps an event that waits to be routed, and the members of a digest that is still to be sent', async () => {
    const unrouted = await stack.publish({
      type: 'plain',
      recipients: ['ada'],
      sendAt: new Date(Date.now() + 86_400_000).toISOString(),
    });
    await stack.sql(`update events set send_at = null where id = ${rowOf(unrouted)}`);
    await workflow('digested', [mail('{{ data.missing }}', { digest: { window: '2s' } })]);
    const members = await stack.publishMany([1, 2].map(() => ({ type: 'digested', recipients: ['ada'] })));
    for (const id of members) await stack.settled(id);
    await age(8, [unrouted, ...members]);
    await wholePass();
    expect(await Promise.all([unrouted, ...members].map(exists))).toEqual([true, true, true]);
  });

  it('keeps the workflow version of an old dead letter, until the letter has been given up and has aged out', async () => {
    await workflow('broken', [mail('Mended')]);
    const [letter] = await api.list('/v1/dead-letters?workflow=broken');
    const versions = async () =>
      (await stack.sql(`select version from workflow_versions where key = 'broken' order by 1`)).map(
        ({ version }) => version,
      );
    await stack.sql(`update workflow_versions set created_at = now() - interval '400 days'`);
    await wholePass();
    expect(await versions()).toEqual([1, 2]);

    await stack.sql(`update dead_letters set died_at = now() - interval '91 days' where workflow = 'broken'`);
    await wholePass();
    expect(await api.get(`/v1/deliveries/${letter.id}`)).toMatchObject({
      state: 'cancelled',
      reason: 'discarded',
    });
    await age(8, [letter.eventId]);
    await wholePass();
    expect([await exists(letter.eventId), await versions()]).toEqual([false, [2]]);
    expect(await count('dead_letters')).toBe(1);
  });

  it('never gives up a dead letter of expired items, which a replay still reports', async () => {
    const receiver = await keep(new WebhookReceiver().start());
    receiver.respond = () => ({ status: 410 });
    const shop = await new CouponShop(api, receiver, 'coupon').open();
    await shop.put(numbered('c', 3, { expiresAt: LONG_AGO }));
    const letters = () => api.list('/v1/dead-letters?channel=webhook');
    await eventually(async () => (await letters()).length === 1);
    const [letter] = await letters();
    await stack.sql(
      `update dead_letters set died_at = now() - interval '91 days' where delivery_id = ${rowOf(letter.id)}`,
    );
    await age(91, [letter.eventId]);
    await wholePass();
    expect([await letters(), await shop.unreported()]).toMatchObject([[{ id: letter.id }], 3]);

    receiver.respond = () => undefined;
    await shop.open();
    await api.post('/v1/dead-letters/replay', { ids: [letter.id] });
    expect(await shop.swept(3)).toEqual(['c0', 'c1', 'c2']);
  });

  it('ages out its own tables, each by its own setting', async () => {
    const actions = await count('operator_actions');
    await stack.sql(`
      update operator_actions set at = now() - interval '5000 days';
      update sandbox_messages set created_at = now() - interval '8 days';
      insert into alerts (kind, subject, summary, facts, cleared_at)
      select 'slow_sweep', days, '', '{}', now() - days * interval '1 day' from unnest(array[89, 91]) days;
      insert into tallies (at, channel, provider, workflow, state, count) values (now() - interval '10 days', 'sms', '', 'old', 'sent', 1)`);
    await eventually(async () => (await count('tallies')) === 0);
    await wholePass();
    expect([await count('operator_actions'), await count('sandbox_messages')]).toEqual([actions, 0]);
    expect(await stack.sql(`select subject from alerts where kind = 'slow_sweep'`)).toEqual([
      { subject: '89' },
    ]);
    expect(await stack.sql(`select step_seconds from roll_ups where workflow = 'old' order by 1`)).toEqual([
      { step_seconds: 3600 },
      { step_seconds: 86_400 },
    ]);
  });
});
