import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ICAL from 'ical.js';
import { Belfry } from '#libs/client/index';
import { component, event, icalendar } from '#libs/testing/icalendar';
import { dueSince, firingsOf } from '#libs/testing/reminders';
import { ADMIN_KEY } from '#libs/testing/stack';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { eventually, inMs } from '#libs/testing/waiting';

const MINUTE = 60_000;
const DAY = 86_400_000;
const BERLIN = 'TZID=W. Europe Standard Time';

describeWithServers('lunar dates, imports, feeds and upcoming firings', () => {
  const keep = stoppedAfter('all');
  let stack, api, belfry;

  const put = (id, schedule, more) =>
    api.put(`/v1/reminders/${id}`, { type: 'due', recipients: ['ann'], schedule, ...more });
  const upcoming = async (id, query) => (await belfry.getUpcomingFirings(id, query)).firings;
  const localTimes = async (id, query) => (await upcoming(id, query)).map(({ local }) => local.slice(0, 16));

  beforeAll(async () => {
    stack = await keep(runningStack());
    api = stack.api;
    belfry = new Belfry({ url: stack.processes[0].url, key: ADMIN_KEY });
    for (const id of ['ann', 'bob', 'cy', 'di', 'eve'])
      await api.put(`/v1/users/${id}`, { timezone: 'Asia/Shanghai' });
  });

  it('fires a lunar date, from a timer that release 0.1.0 cannot take for another schedule', async () => {
    const schedule = { every: 'year', lunar: '08-15', time: '09:00' };
    expect(await put('moon', { ...schedule, lunar: '8-15' })).toMatchObject({ schedule });
    expect(
      await stack.sql(`select schedule from reminder_timers where schedule::text like '%lunar%'`),
    ).toEqual([{ schedule: { rrule: schedule } }]);
    await put('moon', { ...schedule, until: '2025-12-31' }, { catchUp: '366d' });
    await dueSince(stack, 'moon', '2024-01-01T00:00:00Z');
    expect((await firingsOf(stack, '/v1/reminders/moon', 2)).map(({ plannedAt }) => plannedAt)).toEqual([
      '2024-09-17T01:00:00.000Z',
      '2025-10-06T01:00:00.000Z',
    ]);
  });

  describe('upcoming firings', () => {
    it('follow overrides, the calendar and a pause', async () => {
      await api.put('/v1/calendars/shop', { days: [{ date: '2090-01-03', isOffDay: true }] });
      const schedule = {
        every: 'workday',
        time: '09:00',
        start: '2090-01-01',
        calendar: 'shop',
        timezone: 'UTC',
      };
      await put('open', schedule, {
        recipients: ['ann', 'bob'],
        overrides: { bob: { time: '08:00', leads: ['1h'] } },
      });
      expect(await upcoming('open', { limit: 4 })).toMatchObject([
        { local: '2090-01-02T07:00:00', userId: 'bob', lead: '1h', occursAt: '2090-01-02T08:00:00.000Z' },
        { local: '2090-01-02T08:00:00', userId: 'bob', lead: null },
        { local: '2090-01-02T09:00:00', userId: null },
        { local: '2090-01-04T07:00:00', userId: 'bob' },
      ]);
      expect(await localTimes('open', { userId: 'ann', limit: 2 })).toEqual([
        '2090-01-02T09:00',
        '2090-01-04T09:00',
      ]);
      await api.post('/v1/reminders/open/pause');
      expect(await belfry.getUpcomingFirings('open')).toEqual({
        firings: [],
        warnings: [expect.stringContaining('paused')],
      });
    });

    it('are what the history then records, through a snooze', async () => {
      const [held, later] = [inMs(1200), inMs(2600)];
      await put('nap', { rrule: 'FREQ=DAILY;COUNT=1', start: '2020-01-01T00:00', also: [held, later] });
      await api.post('/v1/reminders/nap/snooze', { for: '2s' });
      const promised = await upcoming('nap');
      expect(promised.filter(({ snoozed }) => snoozed)).toHaveLength(1);
      await eventually(async () => (await api.get('/v1/reminders/nap')).status === 'finished');
      const fired = (await firingsOf(stack, '/v1/reminders/nap')).filter(
        ({ outcome }) => outcome === 'fired',
      );
      const sincePromised = fired.filter(({ plannedAt }) => plannedAt >= promised[0].at);
      expect(sincePromised.map(({ plannedAt }) => plannedAt)).toEqual(promised.map(({ at }) => at));
      expect(await upcoming('nap')).toEqual([]);
    });

    it('leave out the override of someone who is outside the audience', async () => {
      const schedule = { at: '2090-01-01T09:00:00+08:00' };
      await put('team', schedule, {
        recipients: null,
        audience: { topic: 'team' },
        overrides: { bob: { leads: ['1h'] } },
      });
      expect(await upcoming('team')).toMatchObject([{ userId: null, local: '2090-01-01T09:00:00' }]);
    });
  });

  it("repeats a task's reminder until the task is done", async () => {
    const dueAt = new Date(Math.floor(Date.now() / 1000) * 1000 + 2000);
    const reminders = [{ before: '0s', repeat: { every: '10m' } }];
    await api.put('/v1/tasks/pay', { userId: 'ann', title: 'Pay', dueAt, reminders });
    await firingsOf(stack, '/v1/tasks/pay');
    expect(await api.get('/v1/tasks/pay')).toMatchObject({
      reminders,
      nextFireAt: new Date(dueAt.getTime() + 10 * MINUTE).toISOString(),
    });
    expect(await api.patch('/v1/tasks/pay', { status: 'done' })).toMatchObject({ nextFireAt: null });

    const withTimes = (times) => ({
      status: 'open',
      dueAt: inMs(-25 * MINUTE),
      reminders: [{ before: '0s', repeat: { every: '10m', times } }],
    });
    expect((await api.patch('/v1/tasks/pay', withTimes(3))).nextFireAt).not.toBeNull();
    expect((await api.patch('/v1/tasks/pay', withTimes(2))).nextFireAt).toBeNull();
    const daily = [{ schedule: { every: 'day', time: '09:00' }, repeat: { every: '10m' } }];
    const refused = await api.request('PATCH', '/v1/tasks/pay', { reminders: daily });
    expect(refused.body.detail).toContain('reminders.0.repeat: needs a single time');
  });

  describe('an import', () => {
    const series = event('series', [
      'SUMMARY:Stand-up',
      `DTSTART;${BERLIN}:20900703T100000`,
      'RRULE:FREQ=WEEKLY',
      `EXDATE;${BERLIN}:20900710T100000`,
    ]);
    const moved = (title) =>
      event(
        'series',
        `RECURRENCE-ID;${BERLIN}:20900717T100000`,
        `DTSTART;${BERLIN}:20900717T150000`,
        `SUMMARY:${title}`,
      );
    const dentist = (start, ...lines) => event('dentist', 'SUMMARY:Dentist', `DTSTART:${start}`, ...lines);
    const load = (recipient, parts, query) =>
      belfry.importReminders(icalendar(...parts), { type: 'due', recipient, ...query });
    const stored = (recipient) => api.list(`/v1/reminders?recipient=${recipient}`);

    it("keeps each tenant's import apart, and reads a time without a zone in the tenant's", async () => {
      await api.put('/v1/users/shared', {});
      await api.put('/v1/tenants/east', { timezone: 'Asia/Tokyo' });
      const { reminders } = await load('shared', [dentist('20900801T090000')], { tenant: 'east' });
      expect(reminders[0].next[0].at).toBe('2090-08-01T00:00:00.000Z');
      const other = await load('shared', [dentist('20900801T090000Z')], { tenant: 'west', prune: true });
      expect(other).toMatchObject({ reminders: [{ change: 'created' }], removed: [] });
      expect((await stored('shared')).map(({ tenant }) => tenant).sort()).toEqual(['east', 'west']);
    });

    it('updates and never doubles, and changes nothing in a dry run', async () => {
      const parts = [series, moved('Review'), dentist('20900801T090000Z')];
      const dry = await load('cy', parts, { dryRun: true });
      expect(await stored('cy')).toEqual([]);
      const [first, second] = await Promise.all([load('cy', parts), load('cy', parts)]);
      expect([first, second]).toContainEqual({ ...dry, dryRun: false });
      expect(await stored('cy')).toHaveLength(3);
      const [main, apart, visit] = dry.reminders.map(({ id }) => id);

      const again = await load('cy', [series, moved('Stand-up'), parts[2]]);
      expect(again).toMatchObject({
        reminders: [{ change: 'updated' }, { change: 'unchanged' }],
        removed: [apart],
      });
      expect(await localTimes(main, { limit: 3 })).toEqual([
        '2090-07-03T10:00',
        '2090-07-17T15:00',
        '2090-07-24T10:00',
      ]);

      await load('cy', [dentist('20200801T090000Z')]);
      expect(await upcoming(visit)).toEqual([]);
      expect((await load('cy', [dentist('20900801T090000Z', 'STATUS:CANCELLED')])).removed).toEqual([visit]);
      expect((await stored('cy')).map(({ id }) => id)).toEqual([main]);
    });

    it("prunes only its own calendar's reminders, and none if an event is rejected", async () => {
      const { reminders } = await load('di', [series]);
      await load('di', [series], { name: 'home' });
      expect(await load('di', [dentist('soon')], { prune: true })).toMatchObject({
        removed: [],
        rejectedCount: 1,
      });
      expect(await load('di', [dentist('20200801T090000Z')], { prune: true })).toMatchObject({
        removed: [reminders[0].id],
        leftOut: [{ title: 'Dentist', reason: 'past' }],
      });
      expect(await stored('di')).toHaveLength(1);
    });

    it('needs the broadcast scope for a topic', async () => {
      const { key } = await api.post('/v1/keys', { name: 'app', scopes: ['publish'] });
      const reply = await api
        .as(key)
        .request('POST', '/v1/reminders/import?type=due&topic=team', icalendar(series));
      expect(reply.status).toBe(403);
    });

    it('runs from the command line', async () => {
      const alarm = component('VALARM', 'TRIGGER:-PT15M');
      writeFileSync(
        join(stack.folder, 'work.ics'),
        icalendar(dentist('20900801T090000Z', alarm), event('bad')),
      );
      const command = stack.cli(['import', 'reminders', 'work.ics', '--type', 'due', '--recipient', 'bob']);
      expect(await command.exited).toBe(1);
      expect(command.text).toMatch(
        /3 +created +Dentist +UTC +15m +2090-08-01 09:00\nwork.ics:11: It has no DTSTART/,
      );
    });
  });

  describe('a calendar feed', () => {
    const read = (url) => api.request('GET', new URL(url).pathname, undefined, { key: null });
    const eventsIn = (text) =>
      new ICAL.Component(ICAL.parse(text)).getAllSubcomponents('vevent').map((part) => new ICAL.Event(part));

    it("shows one user's tasks and occurrences, with their text intact", async () => {
      const inDays = (days) => new Date(Math.floor(Date.now() / 1000) * 1000 + days * DAY).toISOString();
      const [past, one, two, three, four] = [-0.01, 1, 2, 3, 4].map(inDays);
      const title = `买菜; milk, \\n eggs 🥚\nEND:VEVENT\n${'长'.repeat(60)}`;
      const reminders = [
        { before: '1h' },
        { schedule: { at: one } },
        { schedule: { at: three }, repeat: { every: '5m' } },
      ];
      await api.put('/v1/tasks/shop', {
        userId: 'eve',
        title,
        description: 'a\r\nb\u0007',
        dueAt: two,
        reminders,
      });
      await api.put('/v1/tasks/finished', { userId: 'eve', title: 'Done', dueAt: two, status: 'done' });
      await api.put('/v1/tasks/other', { userId: 'bob', title: 'Not hers', dueAt: two });
      const shared = { recipients: ['bob', 'eve'], subject: { title: 'Lunch' }, data: { code: 'private' } };
      await put('lunch', { at: three, leads: ['1h'] }, { ...shared, overrides: { eve: { at: four } } });
      await put('earlier', { at: past }, { recipients: ['eve'] });
      await firingsOf(stack, '/v1/reminders/earlier');

      const me = api.as((await api.post('/v1/users/eve/tokens', {})).token);
      const { url } = await me.post('/v1/me/calendar-feed');
      const { body, headers } = await read(url);
      expect(headers['content-type']).toBe('text/calendar; charset=utf-8');
      const events = eventsIn(body);
      expect(events.map(({ startDate, summary }) => [startDate.toJSDate().toISOString(), summary])).toEqual([
        [past, 'due'],
        [one, title],
        [two, title],
        [four, 'Lunch'],
      ]);
      expect(events[2].description).toBe('a\nb');
      expect(new Set(events.map(({ uid }) => uid)).size).toBe(4);
      expect(body).not.toContain('private');
      expect(body.split('\r\n').filter((line) => Buffer.byteLength(line) > 75)).toEqual([]);
      expect((await read(url)).body).toBe(body);
    });

    it('is exported without its address, and ends when it is replaced, revoked or erased', async () => {
      await api.put('/v1/users/fay', {});
      const create = () => api.post('/v1/users/fay/calendar-feed');
      const statusOf = async ({ url }) => (await read(url)).status;
      const [first, second] = [await create(), await create()];
      expect([await statusOf(first), await statusOf(second)]).toEqual([404, 200]);
      expect((await api.get('/v1/users/fay/export')).calendarFeeds).toEqual([
        { createdAt: second.createdAt },
      ]);
      await api.delete('/v1/users/fay/calendar-feed');
      expect(await statusOf(second)).toBe(404);
      const third = await create();
      await api.delete('/v1/users/fay');
      expect(await statusOf(third)).toBe(404);
    });
  });
});
