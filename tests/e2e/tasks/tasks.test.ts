import { FcmFake } from '#libs/testing/fakes/fcm-fake';
import { parseMail, SmtpFake } from '#libs/testing/fakes/smtp-fake';
import { dueSince, firingsOf, timeInMs } from '#libs/testing/reminders';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { eventually, inMs } from '#libs/testing/waiting';

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const shifted = (time, ms) => new Date(Date.parse(time) + ms).toISOString();

describeWithServers('tasks', () => {
  const keep = stoppedAfter('all');
  let stack, api, smtp, fcm;

  const put = (id, more) => api.put(`/v1/tasks/${id}`, { userId: 'ann', title: id, ...more });
  const firings = (id, count) => firingsOf(stack, `/v1/tasks/${id}`, count);
  const dueNow = () => ({ dueAt: inMs(HOUR), reminders: [{ before: '1h' }] });

  beforeAll(async () => {
    smtp = await keep(new SmtpFake().start());
    fcm = await keep(new FcmFake().start());
    stack = await keep(runningStack({ env: { ...smtp.env, ...fcm.env, BELFRY_LEASE: '2s' } }));
    api = stack.api;
    await api.put('/v1/users/ann', { email: 'ann@example.com', timezone: 'Asia/Shanghai' });
    await api.put('/v1/users/bob', { email: 'bob@example.com' });
    await api.put('/v1/users/bob/devices/phone', { provider: 'fcm', token: 'bobs-phone' });
  });

  it('reminds in the inbox and by push, or by email where there is no device', async () => {
    const reminders = [{ schedule: { at: inMs(-1000) } }];
    await put('rent', {
      title: 'Pay rent',
      description: 'By transfer',
      dueAt: '2090-03-01T01:00:00Z',
      reminders,
    });
    await put('bins', { userId: 'bob', reminders });
    const sentBy = async (id) =>
      (await stack.settled((await firings(id))[0].eventId))
        .filter(({ state }) => state === 'sent')
        .map(({ channel }) => channel)
        .sort();
    expect(await sentBy('rent')).toEqual(['email', 'inbox']);
    expect(await sentBy('bins')).toEqual(['inbox', 'push']);
    const mail = await parseMail(smtp.mails.items[0]);
    expect([mail.subject, mail.text.trim()]).toEqual([
      'Reminder: Pay rent',
      'Pay rent\nDue 2090-03-01 09:00\n\nBy transfer',
    ]);
    expect(fcm.accepted.items).toMatchObject([{ notification: { title: 'bins' }, data: { taskId: 'bins' } }]);
  });

  it('moves `before` with the due date, and leaves the other reminders', async () => {
    const monthly = {
      every: 'month',
      dayOfMonth: 31,
      time: '10:00',
      start: '2090-02-01',
      until: '2090-06-30',
    };
    const reminders = [{ before: '1h' }, { schedule: monthly }, { before: '1d', enabled: false }];
    const times = (task) => task.reminders.map(({ nextFireAt }) => nextFireAt);
    const monthEnd = '2090-02-28T02:00:00.000Z';
    expect(times(await put('move', { dueAt: '2090-03-01T09:00:00Z', reminders }))).toEqual([
      '2090-03-01T08:00:00.000Z',
      monthEnd,
      null,
    ]);
    expect(times(await api.patch('/v1/tasks/move', { dueAt: '2090-04-01T09:00:00Z' }))).toEqual([
      '2090-04-01T08:00:00.000Z',
      monthEnd,
      null,
    ]);
    const undated = await api.patch('/v1/tasks/move', { dueAt: null });
    expect([times(undated), undated.warnings]).toEqual([
      [null, monthEnd, null],
      [expect.stringMatching(/no dueAt/)],
    ]);
    expect(await api.patch('/v1/tasks/move', { status: 'done' })).toMatchObject({
      nextFireAt: null,
      completedAt: expect.any(String),
    });
    expect(await api.patch('/v1/tasks/move', { status: 'open' })).toMatchObject({
      nextFireAt: monthEnd,
      completedAt: null,
    });
  });

  it('does not fire again when its list is reordered, or it is reopened', async () => {
    const { dueAt } = dueNow();
    await put('again', { dueAt, reminders: [{ before: '2h' }, { before: '1m' }] });
    await firings('again');
    await api.patch('/v1/tasks/again', { status: 'done' });
    const task = await put('again', { dueAt, reminders: [{ before: '1m' }, { before: '2h' }] });
    expect(task.reminders).toMatchObject([
      { id: '2', nextFireAt: shifted(dueAt, -60_000) },
      { id: '1', nextFireAt: null },
    ]);
  });

  it.each([
    ['finished', (path) => api.patch(path, { status: 'done' })],
    ['cancelled', (path) => api.patch(path, { status: 'cancelled' })],
    ['deleted', (path) => api.delete(path)],
  ])('stops a delivery that waits to retry when the task is %s', async (id, end) => {
    smtp.onRecipient = () => '450 4.2.1 Mailbox busy';
    await put(id, dueNow());
    const [{ eventId }] = await firings(id);
    await eventually(async () => (await api.get(`/v1/events/${eventId}`)).counts.retrying === 1);
    await end(`/v1/tasks/${id}`);
    expect((await stack.settled(eventId)).find(({ channel }) => channel === 'email').state).toBe('cancelled');
    smtp.onRecipient = () => undefined;
  });

  it('sends nothing for a task that is deleted just before its time', async () => {
    await api.post('/v1/queues/inbox/pause');
    await api.post('/v1/queues/email/pause');
    const reminders = [{ schedule: { at: inMs(300) } }];
    await put('witness', { reminders });
    await put('doomed', { reminders });
    await api.delete('/v1/tasks/doomed');
    await api.post('/v1/queues/inbox/resume');
    await api.post('/v1/queues/email/resume');
    await stack.settled((await firings('witness'))[0].eventId);
    for (const event of await api.list('/v1/events?subjectId=doomed'))
      expect(event.cancelledAt).not.toBeNull();
    expect((await api.list('/v1/users/ann/inbox')).map(({ title }) => title)).not.toContain('doomed');
  });

  it('ticks off one occurrence at a time', async () => {
    const { nextFireAt } = await put('daily', {
      reminders: [{ schedule: { every: 'day', time: timeInMs(HOUR), timezone: 'UTC' } }],
    });
    const skip = (body) => api.request('POST', '/v1/tasks/daily/skip', body);
    const once = { skipped: nextFireAt, nextFireAt: shifted(nextFireAt, DAY), status: 'open' };
    expect((await skip()).body).toMatchObject(once);
    expect((await skip({ occursAt: nextFireAt })).body).toMatchObject(once);
    expect(await api.patch('/v1/tasks/daily', { title: 'Renamed' })).toMatchObject({
      nextFireAt: once.nextFireAt,
    });
    expect((await skip({ occursAt: shifted(nextFireAt, 1000) })).status).toBe(400);
    expect((await skip({ occursAt: shifted(nextFireAt, 5 * DAY) })).status).toBe(400);
    expect(await firings('daily')).toMatchObject([{ outcome: 'skipped', occursAt: nextFireAt }]);
    expect((await api.request('POST', '/v1/tasks/rent/skip')).body.code).toBe('not_repeating');
  });

  it("ticks off today's occurrence, not tomorrow's, once it has fired", async () => {
    // A zone in which it is about noon, so that midnight cannot fall inside the test.
    const offset = 12 - new Date().getUTCHours();
    const timezone = `Etc/GMT${offset > 0 ? '-' : '+'}${Math.abs(offset)}`;
    const { nextFireAt } = await put('pills', {
      reminders: [{ schedule: { every: 'day', time: '11:00', timezone }, catchUp: '3h' }],
    });
    await dueSince(stack, 'pills/1', shifted(nextFireAt, -DAY));
    await firings('pills');
    expect((await api.post('/v1/tasks/pills/snooze', { for: '10m' })).nextFireAt < nextFireAt).toBe(true);
    expect(await api.post('/v1/tasks/pills/skip')).toMatchObject({
      skipped: shifted(nextFireAt, -DAY),
      nextFireAt,
    });
  });

  it('keeps what a PATCH leaves out, and drops what a PUT does', async () => {
    const fields = { description: 'Both rooms', priority: 'high', dueAt: '2090-03-01T09:00:00.000Z' };
    await put('paint', fields);
    expect(await api.patch('/v1/tasks/paint', { title: 'Paint' })).toMatchObject({
      ...fields,
      title: 'Paint',
    });
    expect(await put('paint', {})).toMatchObject({
      description: null,
      priority: 'normal',
      dueAt: null,
      status: 'open',
    });
  });

  it('lists by user, status and due date', async () => {
    const dues = {
      l1: '2091-01-03T00:00:00Z',
      l2: null,
      l3: '2091-01-01T00:00:00Z',
      l4: '2091-01-01T00:00:00Z',
      l5: null,
    };
    for (const [id, dueAt] of Object.entries(dues))
      await put(id, { userId: 'cat', dueAt, status: id === 'l4' ? 'done' : 'open' });
    const ids = async (query) => (await api.list(`/v1/tasks?userId=cat&${query}`)).map(({ id }) => id);
    expect(await ids('status=open')).toEqual(['l3', 'l1', 'l2', 'l5']);
    expect(await ids('dueAfter=2091-01-02T00:00:00Z')).toEqual(['l1']);
    expect(await ids('dueBefore=2091-01-03T00:00:00Z')).toEqual(['l3', 'l4']);
    const paged = [];
    for (let cursor = ''; cursor !== null;) {
      const page = await api.get(`/v1/users/cat/tasks?limit=1${cursor && `&cursor=${cursor}`}`);
      paged.push(page.items[0].id);
      cursor = page.nextCursor;
    }
    expect(paged).toEqual(['l3', 'l4', 'l1', 'l2', 'l5']);
  });

  it("shows a user their own tasks, and nobody else's", async () => {
    const me = api.as((await api.post('/v1/users/bob/tokens', {})).token);
    const { id } = await me.post('/v1/me/tasks', { title: 'Mine' });
    expect((await me.list('/v1/me/tasks')).map((task) => task.id)).toEqual(['bins', id]);
    const calls = [
      ['GET', ''],
      ['PUT', '', { title: 'x' }],
      ['PATCH', '', {}],
      ['DELETE', ''],
      ['POST', '/skip'],
      ['POST', '/snooze', { for: '1m' }],
      ['GET', '/firings'],
    ];
    for (const [method, path, body] of calls)
      expect((await me.request(method, `/v1/me/tasks/rent${path}`, body)).status).toBe(404);
    expect((await me.request('PATCH', `/v1/me/tasks/${id}`, { userId: 'ann' })).status).toBe(400);
    expect(await api.get('/v1/tasks/rent')).toMatchObject({ userId: 'ann', title: 'Pay rent' });
  });

  it.each([
    [{ reminders: [{ before: '1h' }] }, 'reminders.0.before'],
    [
      { reminders: [{ schedule: { at: inMs(HOUR) } }, { schedule: { cron: '0 0 30 2 *' } }] },
      'reminders.1.schedule.cron',
    ],
    [{ userId: 'bob', reminders: [{ schedule: { cron: '0 9 * * *' } }] }, 'reminders.0.schedule.timezone'],
  ])('refuses %j and keeps nothing of it', async (fields, path) => {
    const { body } = await api.request('PUT', '/v1/tasks/bad', { userId: 'ann', title: 'Bad', ...fields });
    expect(body.errors).toMatchObject([{ path }]);
    expect((await api.request('GET', '/v1/tasks/bad')).status).toBe(404);
  });

  it('takes a workflow in place of the built-in one, and keeps it when a scheduler starts', async () => {
    const steps = [{ channel: 'inbox', title: 'Do not forget {{ subject.title }}' }];
    await api.put('/v1/workflows/task.reminder', { on: 'task.reminder', category: 'tasks', steps });
    await stack.start(['scheduler']);
    await put('milk', dueNow());
    const [{ eventId }] = await firings('milk');
    expect(await stack.settled(eventId)).toMatchObject([{ channel: 'inbox', state: 'sent' }]);
    expect((await api.list('/v1/users/ann/inbox')).map(({ title }) => title)).toContain('Do not forget milk');
  });
});
