import { dueSince, firingsOf } from '#libs/testing/reminders';
import { Stack } from '#libs/testing/stack';
import { describeWithServers, stoppedAfter } from '#libs/testing/suites';
import { eventually, inMs } from '#libs/testing/waiting';

const CLEAN = {
  ok: true,
  duplicateFirings: 0,
  overdueReminders: 0,
  stuckDeliveries: 0,
  unreportedExpiries: 0,
};
const HOUR = 3_600_000;

describeWithServers('the audit', () => {
  const keep = stoppedAfter('all');
  let stack, api, scheduler, eventId;

  const audit = (query = '') => api.get(`/v1/audit?${query}`);
  const only = (fault) => ({ ...CLEAN, ok: false, [fault]: 1 });
  const put = (id, at) =>
    api.put(`/v1/reminders/${id}`, {
      type: 'nudge',
      recipients: [{ email: 'a@example.com' }],
      schedule: { at },
    });

  beforeAll(async () => {
    stack = await keep(Stack.create());
    api = stack.api;
    [, scheduler] = await Promise.all([stack.start(['console', 'ingest']), stack.start(['scheduler'])]);
    const steps = [{ channel: 'email', subject: 'Hi', text: 'Hi' }];
    await api.put('/v1/workflows/nudge', { on: 'nudge', category: 'tests', steps });
    await put('fired', inMs(-HOUR));
    await put('missed', inMs(-48 * HOUR));
    await put('waiting', inMs(HOUR));
    [{ eventId }] = await firingsOf(stack, '/v1/reminders/fired');
    await firingsOf(stack, '/v1/reminders/missed');
    await eventually(async () => (await api.get(`/v1/events/${eventId}`)).counts.queued === 1);
    await api.put('/v1/expirables/coupon', {});
    await api.post('/v1/expirables/coupon/items', { items: [{ id: 'c1', expiresAt: inMs(HOUR) }] });
    await scheduler.stop('SIGKILL');
  });

  it('passes when work is only waiting, or was saved late', async () => {
    expect(await audit()).toMatchObject({ ...CLEAN, missedFirings: 1 });
    expect(await audit(`asOf=${inMs(-HOUR / 2)}`)).toMatchObject({ ...CLEAN, missedFirings: 0 });
    expect((await api.request('GET', `/v1/audit?asOf=${inMs(HOUR)}`)).status).toBe(400);
  });

  it('finds a firing that emitted twice, and the command fails for it', async () => {
    const [{ id }] = await stack.sql(`
      insert into events (type, source, fingerprint, trace_id, payload)
      select type, source, fingerprint, trace_id, payload from events where type = 'nudge' returning id`);
    expect(await audit()).toMatchObject(only('duplicateFirings'));
    expect(await audit(`asOf=${inMs(-HOUR)}`)).toMatchObject(CLEAN);
    const command = stack.cli(['audit']);
    expect(await command.exited).toBe(1);
    expect(command.text).toMatch(new RegExp(`Duplicate firings +1 +\\(evt_${id}\\)`));
    expect(command.text.match(/(?<=^ {2})\S.*?(?= {2})/gm)).toEqual([
      'Duplicate firings',
      'Overdue reminders',
      'Stuck deliveries',
      'Unreported expiries',
      'Recorded as missed',
    ]);
    await stack.sql('delete from events where id = $1', [id]);
  });

  it('finds a reminder that nobody fired', async () => {
    await dueSince(stack, 'waiting', inMs(-HOUR));
    expect(await audit()).toMatchObject({
      ...only('overdueReminders'),
      examples: { overdueReminders: ['waiting'] },
    });
    expect(await audit(`asOf=${inMs(-2 * HOUR)}`)).toMatchObject(CLEAN);
    expect((await api.get('/readyz')).oldestOverdueSeconds).toBeGreaterThan(3500);
    await dueSince(stack, 'waiting', inMs(HOUR));
  });

  it('finds a reminder that was overdue at a past moment, though it has fired since', async () => {
    await stack.sql(`update reminder_firings set due_at = planned_at where outcome = 'fired'`);
    expect(await audit(`asOf=${inMs(-HOUR / 2)}`)).toMatchObject(only('overdueReminders'));
    expect(await audit()).toMatchObject(CLEAN);
  });

  it('finds an expiry that no sweep has reported', async () => {
    await stack.sql(`update expiry_horizons set horizon = 0`);
    await stack.sql(`update expirables set expires_at = $1, sweep_at = $1`, [Date.now() - HOUR]);
    expect(await audit()).toMatchObject(only('unreportedExpiries'));
    await stack.sql(`delete from expirables`);
  });

  it('finds a delivery that has outlived its time in the backlog, or that nothing carries', async () => {
    await stack.sql(
      `update backlog set due_at = now() - interval '2 days'; update deliveries set deadline = now() - interval '1 day'`,
    );
    expect(await audit()).toMatchObject(only('stuckDeliveries'));
    await stack.sql(`update deliveries set deadline = now() + interval '1 day'`);
    expect(await audit()).toMatchObject(CLEAN);
    await stack.sql('delete from backlog');
    expect(await audit()).toMatchObject({
      ...only('stuckDeliveries'),
      examples: { stuckDeliveries: ['dlv_1'] },
    });
  });
});
