import pg from 'pg';
import { RedisServer } from '#libs/testing/redis-server';
import { firingsOf, putReminders } from '#libs/testing/reminders';
import { Stack } from '#libs/testing/stack';
import {
  describeWithOwnServers,
  describeWithServers,
  runningStack,
  stoppedAfter,
} from '#libs/testing/suites';
import { eventually, inMs } from '#libs/testing/waiting';

const keep = stoppedAfter('each');
const oneOff = (id, at) => ({ id, type: 'nudge', recipients: [id], schedule: { at } });

describeWithServers('three schedulers', () => {
  it('fire each reminder once and none early, though Redis is emptied and one dies in mid-batch', async () => {
    const COUNT = 9000;
    const stack = await keep(Stack.create({ env: { BELFRY_LEASE: '8s' } }));
    const named = (name) => ({ DATABASE_URL: `${stack.env.DATABASE_URL}?application_name=${name}` });
    const schedulers = await Promise.all(
      [0, 1, 2].map((n) => stack.start(n ? ['scheduler'] : ['scheduler', 'console'], named(n))),
    );

    // Holds each batch after it has written its events, so that the kill is sure to land inside one.
    const gate = new pg.Client(stack.env.DATABASE_URL);
    await gate.connect();
    await keep({ stop: () => gate.end() });
    await gate.query('begin; lock table reminder_firings in exclusive mode');
    const start = Date.now() + 4000;
    await putReminders(
      stack,
      Array.from({ length: COUNT }, (_, n) =>
        oneOff(`r${n}`, new Date(start + (n % 30) * 100).toISOString()),
      ),
    );
    await stack.emptyRedis();
    const { name } = await eventually(async () => {
      const waiting = await stack.sql(`
        select application_name as name from pg_stat_activity
        where datname = current_database() and wait_event_type = 'Lock' and query like '%insert into reminder_firings%'
          and application_name in ('1', '2')`);
      return waiting[0] ?? false;
    });
    await schedulers[name].stop('SIGKILL');
    await gate.query('commit');

    await eventually(
      async () =>
        (await stack.sql('select from reminder_timers where due_at is not null limit 1')).length === 0,
    );
    expect(
      await stack.sql(`
        select count(*)::int as events, count(distinct recipient_ids)::int as people, count(f.event_id)::int as firings,
          count(*) filter (where e.created_at < f.planned_at)::int as early
        from events e left join reminder_firings f on f.event_id = e.id where type = 'nudge'`),
    ).toEqual([{ events: COUNT, people: COUNT, firings: COUNT, early: 0 }]);
    expect(await stack.api.get('/v1/audit')).toMatchObject({ ok: true });
  });
});

describeWithServers('a snoozed reminder that is moved', () => {
  it('fires at its new time, and not for the snooze after a restart', async () => {
    const stack = await keep(runningStack());
    const path = '/v1/reminders/call';
    const [first, moved] = [inMs(-1000), inMs(-500)];
    await putReminders(stack, [oneOff('call', first)]);
    await firingsOf(stack, path);
    const { snoozedUntil } = await stack.api.post(`${path}/snooze`, { for: '3s' });
    await putReminders(stack, [oneOff('call', moved)]);
    await firingsOf(stack, path, 2);

    await stack.processes[0].stop();
    await stack.start();
    await putReminders(stack, [oneOff('later', new Date(Date.parse(snoozedUntil) + 1).toISOString())]);
    await firingsOf(stack, '/v1/reminders/later');
    expect((await firingsOf(stack, path)).map(({ occursAt }) => occursAt)).toEqual([first, moved]);
  });
});

describeWithOwnServers('a scheduler', () => {
  it('fires while Redis is stopped and after it is back, with no restart', async () => {
    const redis = await keep(RedisServer.create());
    const config = { channels: { email: { sandbox: true } } };
    const stack = await keep(runningStack({ redisUrl: redis.url, config, env: { BELFRY_LEASE: '4s' } }));
    await stack.api.put('/v1/workflows/nudge', {
      on: 'nudge',
      category: 'tests',
      steps: [{ channel: 'email', subject: 'Hi', text: 'Hi' }],
    });
    const recipients = [{ email: 'a@example.com' }];
    await putReminders(
      stack,
      [oneOff('during', inMs(1000)), oneOff('after', inMs(5000))].map((reminder) => ({
        ...reminder,
        recipients,
      })),
    );
    await redis.stop();
    await firingsOf(stack, '/v1/reminders/during');
    await redis.start();
    for (const id of ['during', 'after']) {
      const [{ eventId }] = await firingsOf(stack, `/v1/reminders/${id}`);
      expect(await stack.settled(eventId)).toMatchObject([{ state: 'sent' }]);
    }
  });
});

describe('the embedded engine', () => {
  it('runs tasks, calendars, zones and the audit, and repeats nothing after a restart', async () => {
    const stack = await keep(runningStack({ mode: 'embedded' }));
    const { api } = stack;
    await api.put('/v1/users/u', { timezone: 'Asia/Tokyo', email: 'u@example.com' });
    const workdays = { every: 'workday', time: '09:00', calendar: 'cn', start: '2090-01-02' };
    await api.put('/v1/tasks/t', {
      userId: 'u',
      title: 'Water',
      reminders: [{ schedule: { at: inMs(300) } }, { schedule: workdays }],
    });
    await stack.settled((await firingsOf(stack, '/v1/tasks/t'))[0].eventId);
    await api.post('/v1/calendars/cn/import', 'date\n2090-01-02\n');
    await api.put('/v1/users/u', { timezone: 'Asia/Dubai' });
    await stack.processes[0].stop();
    await stack.start();
    expect(await api.post('/v1/tasks/t/skip', { occursAt: '2090-01-03T05:00:00Z' })).toMatchObject({
      nextFireAt: '2090-01-04T05:00:00.000Z',
    });
    expect((await firingsOf(stack, '/v1/tasks/t')).map(({ outcome }) => outcome)).toEqual([
      'fired',
      'skipped',
    ]);
    expect(await api.get('/v1/audit')).toMatchObject({ ok: true });
    await api.delete('/v1/tasks/t');
  });
});
