import { TIMER_WINDOW_MS } from '#libs/platform/queue/timers';
import { WebhookReceiver } from '#libs/testing/fakes/webhook-receiver';
import { dueSince, firingsOf, putReminders } from '#libs/testing/reminders';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { eventually, inMs } from '#libs/testing/waiting';

const HOUR = 3_600_000;

describeWithServers('reminders', () => {
  const keep = stoppedAfter('all');
  let stack, api, receiver;

  const put = (id, schedule, more = {}) =>
    api.put(`/v1/reminders/${id}`, {
      type: 'nudge',
      recipients: ['mei'],
      subject: { id },
      schedule,
      ...more,
    });
  const firings = (id, count) => firingsOf(stack, `/v1/reminders/${id}`, count);
  const hooksOf = (id, count) => receiver.accepted.matching(({ data }) => data.subject?.id === id, count);
  const firstOf = async (schedule) =>
    (await api.post('/v1/schedules/preview', { schedule })).occurrences[0].at;
  const variablesOf = async (id) =>
    (
      await stack.sql(`select payload -> 'variables' as v from events where subject_id = $1 order by id`, [
        id,
      ])
    ).map(({ v }) => v);

  beforeAll(async () => {
    receiver = await keep(new WebhookReceiver().start());
    stack = await keep(runningStack({ env: { BELFRY_LEASE: '2s', TZ: 'America/Los_Angeles' } }));
    api = stack.api;
    await api.put('/v1/endpoints/app', receiver.endpoint());
    const steps = [{ channel: 'webhook', endpoint: 'app' }];
    await api.put('/v1/workflows/nudge', { on: 'nudge', category: 'tests', steps });
    await api.put('/v1/workflows/later', {
      on: 'later',
      category: 'tests',
      steps: [{ ...steps[0], delay: '1h' }],
    });
    await api.put('/v1/users/mei', { timezone: 'Asia/Shanghai' });
  });

  it('fires a one-off once, not early, and shows it in the history', async () => {
    const at = inMs(400);
    await put('once', { at }, { data: { n: 1 } });
    expect(await hooksOf('once')).toMatchObject([{ data: { userId: 'mei', data: { n: 1 } } }]);
    const [firing] = await firings('once');
    expect(firing).toMatchObject({ outcome: 'fired', plannedAt: at, occursAt: at, lead: null });
    expect(firing.firedAt >= at).toBe(true);
    expect(await api.get(`/v1/events/${firing.eventId}`)).toMatchObject({ traceId: firing.traceId });
    expect(await variablesOf('once')).toEqual([
      { reminder: { id: 'once', occursAt: at, lead: null, repeats: false } },
    ]);
    expect(await put('once', { at })).toMatchObject({ status: 'finished', nextFireAt: null });
  });

  it('says what becomes of a one-off that is already past', async () => {
    expect((await put('recent', { at: inMs(-HOUR) })).warnings).toEqual([
      expect.stringMatching(/within catchUp \(24h\)/),
    ]);
    expect(await put('stale', { at: inMs(-HOUR) }, { catchUp: '10m' })).toMatchObject({
      nextFireAt: null,
      warnings: [expect.stringMatching(/recorded as missed/)],
    });
    expect(await firings('recent')).toMatchObject([{ outcome: 'fired' }]);
    expect(await firings('stale')).toMatchObject([{ outcome: 'missed', eventId: null }]);
  });

  it('does not repeat a one-off that is moved away and back', async () => {
    const [first, second] = [inMs(-2 * HOUR), inMs(-HOUR)];
    for (const [index, at] of [first, second].entries()) {
      await put('back', { at });
      await firings('back', index + 1);
    }
    await put('back', { at: first });
    await eventually(async () => (await api.get('/v1/reminders/back')).status === 'finished');
    expect(await variablesOf('back')).toHaveLength(2);
  });

  it('sends one message after two days of downtime, and records the rest', async () => {
    // Half an hour from now, so that no further firing can fall inside the test.
    const { nextFireAt } = await put('down', { cron: `${(new Date().getUTCMinutes() + 30) % 60} * * * *` });
    await dueSince(stack, 'down', new Date(Date.parse(nextFireAt) - 48 * HOUR).toISOString());
    expect((await firings('down', 48)).map(({ outcome }) => outcome)).toEqual([
      ...Array(47).fill('missed'),
      'fired',
    ]);
    expect(await variablesOf('down')).toHaveLength(1);
    expect(await api.get('/v1/reminders/down')).toMatchObject({ nextFireAt, catchUp: '1h' });
    const page = await api.get('/v1/reminders/down/firings?limit=40&outcome=missed');
    expect(
      (await api.get(`/v1/reminders/down/firings?outcome=missed&cursor=${page.nextCursor}`)).items,
    ).toHaveLength(7);
  });

  it('has one next firing, with the new text, after a pause, a resume and an edit', async () => {
    const schedule = { cron: `${(new Date().getUTCMinutes() + 30) % 60} * * * *` };
    const { nextFireAt } = await put('edited', schedule, { data: { text: 'old' } });
    expect(await api.post('/v1/reminders/edited/pause')).toMatchObject({
      status: 'paused',
      nextFireAt: null,
    });
    expect((await api.request('POST', '/v1/reminders/edited/snooze', { for: '1s' })).status).toBe(409);
    expect(await put('edited', schedule)).toMatchObject({ status: 'paused' });
    expect(await api.post('/v1/reminders/edited/resume')).toMatchObject({ status: 'active', nextFireAt });
    await put('edited', schedule, { data: { text: 'new' } });
    await dueSince(stack, 'edited', new Date(Date.parse(nextFireAt) - HOUR).toISOString());
    expect(await hooksOf('edited')).toMatchObject([{ data: { data: { text: 'new' } } }]);
    expect(await api.get('/v1/reminders/edited')).toMatchObject({ nextFireAt });
  });

  it('runs each of two snoozes, and forgets one when the time is moved', async () => {
    const at = inMs(-1000);
    await put('snoozy', { at });
    for (const count of [1, 2]) {
      await firings('snoozy', count);
      await api.post('/v1/reminders/snoozy/snooze', { for: '1s' });
    }
    await hooksOf('snoozy', 3);
    expect((await firings('snoozy', 3)).map(({ snoozed, occursAt }) => [snoozed, occursAt])).toEqual([
      [false, at],
      [true, at],
      [true, at],
    ]);
    await api.post('/v1/reminders/snoozy/snooze', { for: '1h' });
    expect(await put('snoozy', { at: inMs(100) })).toMatchObject({ snoozedUntil: null });
    await firings('snoozy', 4);
    expect(await api.get('/v1/reminders/snoozy')).toMatchObject({ status: 'finished' });
  });

  it('gives people their own times', async () => {
    const [shared, own] = [inMs(-2000), inMs(HOUR)];
    await put('team', { at: shared }, { recipients: ['a', 'b', 'c'], overrides: { c: { at: own } } });
    const [{ eventId }] = await firings('team');
    expect(await api.get(`/v1/events/${eventId}`)).toMatchObject({ recipients: ['a', 'b'] });
    expect(await api.get('/v1/reminders/team')).toMatchObject({ nextFireAtByUser: { c: own } });
    await api.put('/v1/reminders/team/overrides/c', { at: inMs(-1000) });
    expect((await firings('team', 2))[1]).toMatchObject({ userId: 'c' });
    await api.delete('/v1/reminders/team/overrides/c');
    expect((await hooksOf('team', 3)).map(({ data }) => data.userId).sort()).toEqual(['a', 'b', 'c']);
    expect((await api.list('/v1/reminders?recipient=c')).map(({ id }) => id)).toEqual(['team']);
  });

  describe('at noon, when a1 and z1 have had their 08:00', () => {
    const hoursEast = 12 - new Date().getUTCHours();
    const timezone = `Etc/GMT${hoursEast > 0 ? '-' : '+'}${Math.abs(hoursEast)}`;
    const schedule = { every: 'day', time: '18:00', timezone };
    const overrides = { a1: { time: '08:00' }, late: { time: '20:00' }, z1: { time: '08:00' } };
    const owners = Object.keys(overrides);

    async function afterMorning(id, recipients) {
      await put(id, schedule, { recipients, overrides });
      const today = await firstOf(schedule);
      await stack.sql(
        `update reminder_timers set last_at = $2, last_occurs_at = $2
         where user_id in ('a1', 'z1') and reminder_id = (select id from reminders where name = $1)`,
        [id, new Date(Date.parse(today) - 10 * HOUR)],
      );
      return { today, tomorrow: new Date(Date.parse(today) + 24 * HOUR).toISOString() };
    }
    async function planOf(id) {
      const { nextFireAt, nextFireAtByUser, overrides } = await api.get(`/v1/reminders/${id}`);
      return [nextFireAt, nextFireAtByUser, overrides];
    }

    const byDelete = async (id) => {
      for (const user of owners) await api.delete(`/v1/reminders/${id}/overrides/${user}`);
    };
    const byPut = (id, recipients) => put(id, schedule, { recipients });
    const byBatch = (id, recipients) => putReminders(stack, [{ id, type: 'nudge', recipients, schedule }]);

    it.each([
      ['delete', ['mei', ...owners], byDelete],
      ['put', ['mei', ...owners], byPut],
      ['batch', ['mei', ...owners], byBatch],
      ['put-when-nobody-shared', owners, byPut],
    ])(
      'dropping the overrides by %s gives the shared time today only to the others',
      async (id, recipients, drop) => {
        const { today, tomorrow } = await afterMorning(id, recipients);
        await drop(id, recipients);
        const plan = [today, { a1: tomorrow, z1: tomorrow }, { a1: {}, z1: {} }];
        expect(await planOf(id)).toEqual(plan);
        await byPut(id, recipients);
        expect(await planOf(id)).toEqual(plan);
      },
    );

    it('a new shared timer carries on from those who stay, and not from those who leave', async () => {
      const { today, tomorrow } = await afterMorning('stay', owners);
      await byPut('stay', ['a1', 'z1']);
      expect(await planOf('stay')).toEqual([tomorrow, {}, null]);
      await afterMorning('leave', owners);
      await byPut('leave', ['mei']);
      expect(await planOf('leave')).toEqual([today, {}, null]);
    });

    it('no shared timer is left to fire for nobody', async () => {
      const { tomorrow } = await afterMorning('alone', ['mei', ...owners]);
      await byPut('alone', ['a1']);
      expect(await planOf('alone')).toEqual([tomorrow, { a1: tomorrow }, { a1: {} }]);
    });
  });

  it('reaches an audience, with the broadcast scope only, and overrides only for its members', async () => {
    for (const id of ['in1', 'in2']) await api.put(`/v1/users/${id}`, { attributes: { desk: 'ops' } });
    const body = {
      type: 'nudge',
      subject: { id: 'desk' },
      audience: { where: { desk: 'ops' } },
      schedule: { at: inMs(-3000) },
      overrides: { in2: { at: inMs(-2000) }, mei: { at: inMs(-1000) } },
    };
    const { key } = await api.post('/v1/keys', { name: 'publisher', scopes: ['publish'] });
    expect((await api.as(key).request('PUT', '/v1/reminders/desk', body)).status).toBe(403);
    const batch = await api.as(key).post('/v1/reminders/batch', { reminders: [{ id: 'desk', ...body }] });
    expect(batch.results).toMatchObject([{ error: { status: 403 } }]);
    await api.put('/v1/reminders/desk', body);
    const takeOver = { type: 'nudge', recipients: ['mei'], schedule: body.schedule };
    expect((await api.as(key).request('PUT', '/v1/reminders/desk', takeOver)).status).toBe(403);
    expect((await api.as(key).request('POST', '/v1/reminders/desk/pause')).status).toBe(403);
    const history = await firings('desk', 3);
    expect(history.map(({ userId, outcome }) => [userId, outcome])).toEqual([
      [null, 'fired'],
      ['in2', 'fired'],
      ['mei', 'skipped'],
    ]);
    expect((await stack.settled(history[0].eventId)).map(({ userId }) => userId)).toEqual(['in1']);
  });

  it("follows the sole recipient's zone, in the table and not only in the answer", async () => {
    const schedule = { every: 'year', time: '09:00', start: '2090-06-01' };
    await api.put('/v1/users/nomad', { timezone: 'Asia/Tokyo' });
    await put('follows', schedule, { recipients: ['nomad'] });
    await put('fixed', { ...schedule, timezone: 'Asia/Tokyo' }, { recipients: ['nomad'] });
    await api.put('/v1/users/nomad', { timezone: 'Asia/Dubai' });
    expect(await api.get('/v1/reminders/follows')).toMatchObject({ nextFireAt: '2090-06-01T05:00:00.000Z' });
    expect(await api.get('/v1/reminders/fixed')).toMatchObject({ nextFireAt: '2090-06-01T00:00:00.000Z' });
    const stored = `select from reminder_timers where zone = 'Asia/Dubai' and due_at = '2090-06-01T05:00Z'`;
    await eventually(async () => (await stack.sql(stored)).length === 1);
    await api.put('/v1/users/nomad', { timezone: null });
    expect(await api.get('/v1/reminders/follows')).toMatchObject({ nextFireAt: '2090-06-01T05:00:00.000Z' });
    expect(await firings('follows', 0)).toEqual([]);
  });

  it('stops a waiting delivery when its reminder is deleted', async () => {
    await put('gone', { at: inMs(-1000) }, { type: 'later' });
    const [{ eventId }] = await firings('gone');
    await eventually(async () => (await api.get(`/v1/events/${eventId}`)).counts.scheduled === 1);
    await api.delete('/v1/reminders/gone');
    expect(await stack.settled(eventId)).toMatchObject([{ state: 'cancelled' }]);
    expect((await api.request('GET', '/v1/reminders/gone')).status).toBe(404);
  });

  it('loads a reminder at the edge of the window once the window reaches it', async () => {
    const at = Math.ceil((Date.now() + TIMER_WINDOW_MS + 500) / 10) * 10;
    await put('edge', { at: new Date(at).toISOString() });
    await put('beyond', { at: new Date(at + HOUR).toISOString() });
    const loaded = (time) =>
      stack.withRedisKeys(async (_, keys) => keys.some((key) => key.endsWith(`reminders-${time}`)));
    await eventually(() => loaded(at));
    expect(await loaded(at + HOUR)).toBe(false);
  });

  it('fires 100 once each after Redis is emptied', async () => {
    const schedule = { at: inMs(1200) };
    const batch = Array.from({ length: 100 }, (_, n) => ({
      ...{ id: `lost${n}`, type: 'nudge', recipients: [`u${n}`], subject: { id: 'lost' }, schedule },
    }));
    await putReminders(stack, batch);
    await stack.emptyRedis();
    const hooks = await hooksOf('lost', 100);
    expect(new Set(hooks.map(({ data }) => data.userId)).size).toBe(100);
    expect(await variablesOf('lost')).toHaveLength(100);
  });

  it('sets aside a reminder that cannot be fired, and fires its neighbours', async () => {
    await stack.sql(`alter table events add constraint planted check (type <> 'poison')`);
    const schedule = { at: inMs(-1000) };
    await putReminders(
      stack,
      ['nudge', 'poison', 'nudge'].map((type, n) => ({
        id: `mixed${n}`,
        type,
        recipients: ['mei'],
        schedule,
      })),
    );
    await Promise.all([firings('mixed0'), firings('mixed2')]);
    await stack.processes[0].line(/failed to fire/);
    await api.delete('/v1/reminders/mixed1');
  });

  it.each([
    [{ every: 'day', time: '09:00', timezone: 'Mars/Olympus' }, 'schedule.timezone', /IANA/],
    [{ every: 'workday', time: '09:00', calendar: 'nowhere' }, 'schedule.calendar', /no calendar/],
    [{ at: '2027-02-30T09:00:00Z' }, 'schedule.at', /exists/],
    [{ rrule: 'FREQ=DAILY;INTERVAL=0', start: '2027-01-01' }, 'schedule.rrule', /INTERVAL/],
    [{ cron: '0 0 30 2 *' }, 'schedule.cron', /never/],
  ])('refuses %j', async (schedule, path, cause) => {
    const { status, body } = await api.request('PUT', '/v1/reminders/bad', {
      type: 'nudge',
      recipients: ['mei'],
      schedule,
    });
    expect([status, body.errors]).toEqual([400, [{ path, message: expect.stringMatching(cause) }]]);
  });

  it('previews in firing order, from a past instant that counts itself or else from now', async () => {
    const schedule = {
      rrule: 'FREQ=MONTHLY;BYDAY=-1FR',
      start: '2020-01-31T09:00:00',
      timezone: 'Asia/Shanghai',
      leads: ['10m'],
    };
    expect(
      await api.post('/v1/schedules/preview', { schedule, from: '2020-01-31T01:00:00Z', limit: 2 }),
    ).toEqual({
      occurrences: [
        { at: '2020-01-31T01:00:00.000Z', local: '2020-01-31T09:00:00', lead: null },
        { at: '2020-02-28T00:50:00.000Z', local: '2020-02-28T08:50:00', lead: '10m' },
      ],
      warnings: [],
    });
    const askedAt = Date.now() - 1000;
    expect(Date.parse(await firstOf(schedule))).toBeGreaterThan(askedAt);
  });

  it('takes rules as people paste them, and answers a batch entry by entry', async () => {
    const entry = (id, schedule, more) => ({ id, type: 'nudge', recipients: ['mei'], schedule, ...more });
    const sundays = await firstOf({
      every: 'week',
      weekdays: ['sun'],
      time: '9:00',
      timezone: 'Asia/Shanghai',
    });
    const { results } = await api.post('/v1/reminders/batch', {
      reminders: [
        entry(1, { rrule: 'RRULE:freq=weekly;byday=su;', start: '2020-01-01T9:00' }),
        entry(2, { cron: '0 9 * * 7' }, { recipients: ['mei', 'a'] }),
        entry(3, { cron: '0 9 * * SUN' }),
        entry(4, { cron: '0 9 * * 7' }, { overrides: { stranger: {} } }),
        entry(5, { cron: '0 0 29 2 *' }),
        entry(5, { cron: '0 9 * * 7' }),
      ],
    });
    expect(results.map((result) => result.nextFireAt ?? result.error.errors[0].path)).toEqual([
      ...[sundays, 'schedule.timezone', sundays, 'overrides.stranger', sundays, sundays],
    ]);
  });

  it('erases a person from what they share, and deletes what was only theirs', async () => {
    const schedule = { at: inMs(HOUR) };
    await api.put('/v1/users/leaver', {});
    await put('shared', schedule, {
      recipients: [{ id: 'leaver' }, 'mei'],
      overrides: { leaver: { at: inMs(-1000) } },
    });
    await put('own', schedule, { recipients: ['leaver'] });
    await api.put('/v1/tasks/leaving', { userId: 'leaver', title: 'Pack', reminders: [{ schedule }] });
    await firings('shared');
    await api.delete('/v1/users/leaver');
    await eventually(async () => (await api.request('GET', '/v1/reminders/own')).status === 404);
    expect(await api.get('/v1/reminders/shared')).toMatchObject({
      recipients: ['mei'],
      nextFireAt: schedule.at,
    });
    for (const table of ['tasks', 'reminders', 'reminder_users', 'reminder_timers', 'reminder_firings'])
      expect(await stack.sql(`select t::text from ${table} t where t::text like '%leaver%'`)).toEqual([]);
  });

  it('shows its start, its heartbeat and its lateness', async () => {
    const line = JSON.parse(await stack.processes[0].line(/The scheduler started/));
    expect([Date.parse(line.windowEnd) - Date.parse(line.now), line.overdue]).toEqual([TIMER_WINDOW_MS, 0]);
    const metrics = await api.get('/metrics');
    expect(metrics).toMatch(/^belfry_scheduler_heartbeat_timestamp_seconds \d{10}/m);
    expect(metrics).toMatch(/^belfry_reminders_oldest_overdue_seconds \d/m);
    expect(metrics).toMatch(/^belfry_reminder_firings_total{outcome="missed"} 48$/m);
  });
});
