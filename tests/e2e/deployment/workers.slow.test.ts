import { writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { reply, saveSocialWorkflows, signIn } from '#libs/testing/app-users';
import { WebhookReceiver } from '#libs/testing/fakes/webhook-receiver';
import { Stack } from '#libs/testing/stack';
import { describeWithServers, stoppedAfter } from '#libs/testing/suites';
import { eventually } from '#libs/testing/waiting';

// Without Redis, so that the workers hear of one another through PostgreSQL alone.
describeWithServers('several workers behind one port', () => {
  const keep = stoppedAfter('all');
  let stack, belfry, receiver;

  const logged = (message) =>
    belfry.output.items.filter((line) => line.includes(`"msg":"${message}`)).map((line) => JSON.parse(line));
  const workerPids = () => logged('The scheduler started').map(({ pid }) => pid);
  const outcome = async (program) => [await program.exited, program.text];

  /** Each call has a new connection, and the workers take those in turn. */
  const read = (path, signal?) =>
    new Promise((resolve, reject) =>
      get(belfry.url + path, { agent: false, signal }, (response) => resolve(text(response))).on(
        'error',
        reject,
      ),
    );
  const valueIn = (metrics, name) =>
    metrics
      .split('\n')
      .find((line) => line.startsWith(`${name} `))
      ?.slice(name.length + 1);
  const onNewConnection = (path, body) =>
    belfry.api.request('POST', path, body, { headers: { connection: 'close' } });

  /** Has a webhook in progress until the function that it gives is called. */
  async function holdWebhook() {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    receiver.respond = () => released;
    const count = receiver.requests.items.length;
    await stack.publish({ type: 'held', recipients: ['ada'] });
    await receiver.requests.until((requests) => requests.length > count);
    return release;
  }
  const webhookStates = async () =>
    (await stack.sql(`select state from deliveries where channel = 'webhook'`)).map(({ state }) => state);
  // Node leaves a connection unanswered if it was on its way to the last worker just as that one stopped listening.
  const portIsClosed = () =>
    eventually(() => expect(read('/healthz', AbortSignal.timeout(300))).rejects.toThrow('ECONNREFUSED'));

  beforeAll(async () => {
    receiver = await keep(new WebhookReceiver().start());
    stack = await keep(Stack.create({ mode: 'postgres', config: { workers: 2 } }));
    belfry = await stack.start([], { DATABASE_POOL_SIZE: '500' });
    await saveSocialWorkflows(stack);
    await stack.api.put('/v1/users/ada', {});
    await stack.api.put('/v1/endpoints/shop', receiver.endpoint());
    await stack.api.put('/v1/workflows/held', {
      on: 'held',
      category: 'orders',
      steps: [{ channel: 'webhook', endpoint: 'shop' }],
    });
  });

  it('says once that it is ready, and that its pools could outgrow PostgreSQL', async () => {
    expect(logged('Ready')).toMatchObject([{ workers: 2, pid: belfry.child.pid }]);
    expect(logged('2 workers may open 1056 connections, but PostgreSQL allows')).toHaveLength(1);
    await eventually(async () => expect(await stack.sql('select from processes')).toHaveLength(2));
  });

  it('reports once why it cannot start', async () => {
    const embedded = { DATABASE_URL: '', DATABASE_DIRECT_URL: '' };
    const runs = [
      stack.cli(['start', 'ingest'], { PORT: new URL(belfry.url).port }),
      stack.cli(['start'], { ...embedded, BELFRY_WORKERS: '3' }),
      stack.cli(['start', '--workers', '4'], { ...embedded, BELFRY_WORKERS: '3' }),
      stack.cli(['start', '--workers', '0']),
    ];
    expect(await Promise.all(runs.map(outcome))).toEqual([
      [1, expect.stringMatching(/^PORT, HOST: cannot listen on .*EADDRINUSE.* Put a free port in \.env.*$/)],
      [
        1,
        'BELFRY_WORKERS: only one process can open the embedded database. To run 3 workers, set DATABASE_URL.',
      ],
      [1, expect.stringMatching(/^--workers: .* To run 4 workers/)],
      [1, expect.stringContaining('Give a whole number from 1 to 64.')],
    ]);
  });

  it('allows no more failed sign-ins than one process does', async () => {
    const statuses = [];
    while (statuses.length < 12)
      statuses.push((await onNewConnection('/v1/session', { key: 'mistyped' })).status);
    expect(statuses).toEqual([...Array(10).fill(401), 429, 429]);
  });

  it('gives the same metrics whichever worker answers, and keeps the counts of one that is replaced', async () => {
    const user = await signIn(stack);
    const streams = [await keep(user.stream()), await keep(user.stream())];
    for (const words of ['One', 'Two']) await onNewConnection('/v1/events', reply(user.id, words));
    for (const stream of streams) await stream.next('unread', ({ total }) => total === 2);
    await stack.sql(`insert into queue_pauses (queue) values ('sms')`);

    const expectMetrics = async (openStreams) => {
      for (const metrics of [await read('/metrics'), await read('/metrics')]) {
        const expected = {
          belfry_events_accepted_total: '2',
          'belfry_sign_ins_total{method="key",outcome="refused"}': '10',
          'belfry_send_duration_seconds_bucket{le="+Inf",channel="inbox"}': '2',
          'belfry_queue_paused{channel="sms"}': '1',
          belfry_database_up: '1',
          belfry_queues_up: '1',
          belfry_open_streams: openStreams,
          belfry_calendar_days_left: '+Inf',
          process_start_time_seconds: expect.stringMatching(/^\d{10}$/),
        };
        const found = Object.keys(expected).map((name) => [name, valueIn(metrics, name)]);
        expect(Object.fromEntries(found)).toEqual(expected);
      }
    };
    await eventually(() => expectMetrics('2'));

    const [victim] = workerPids();
    process.kill(victim, 'SIGKILL');
    await belfry.line(/A worker was replaced/);
    expect(logged('A worker ended')).toMatchObject([{ workerPid: victim, signal: 'SIGKILL' }]);
    await eventually(() => expectMetrics('1'));
  });

  it('finishes its sends on SIGTERM', async () => {
    const release = await holdWebhook();
    belfry.child.kill('SIGTERM');
    await portIsClosed();
    release();
    expect(await belfry.exited).toBe(0);
    expect(await webhookStates()).toEqual(['sent']);
    expect([logged('Draining').length, logged('A worker ended').length]).toEqual([1, 1]);
  });

  it('finishes its sends, and leaves no process, when the supervisor is killed', async () => {
    belfry = await stack.start(['ingest', 'webhook-worker']);
    const release = await holdWebhook();
    belfry.child.kill('SIGKILL');
    await portIsClosed();
    release();
    // The workers write to the same pipe, so it closes only when the last of them has ended.
    await belfry.exited;
    expect(await webhookStates()).toEqual(['sent', 'sent']);
  });

  it('keeps serving while a worker cannot be replaced, and ends when none is left', async () => {
    belfry = await stack.start(['scheduler']);
    writeFileSync(join(stack.folder, 'belfry.yaml'), 'wrokers: 2');
    const [first, second] = await eventually(() => workerPids().length === 2 && workerPids());
    process.kill(first, 'SIGKILL');
    expect(await belfry.line(/A new worker cannot start/)).toContain('wrokers');
    expect(await read('/metrics')).toContain('belfry_queues_up 1');

    process.kill(second, 'SIGKILL');
    expect(await belfry.exited).toBe(1);
    expect([logged('A new worker cannot start').length, logged('No worker is left').length]).toEqual([1, 1]);
  });
});
