import { fileURLToPath } from 'node:url';
import { Pool } from 'undici';
import { chunksOf } from '#libs/platform/runtime/collections';
import { sleep } from '#libs/platform/runtime/waiting';
import { Program } from '#libs/testing/programs';
import { ADMIN_KEY, type Stack } from '#libs/testing/stack';
import { type Bench, inParallel, median, memoryMb, percentile, secondsFor } from '../bench.js';
import { SAMPLE_TYPE, sampleEvent } from '../sample-events.js';
import { Sink } from '../sink.js';

const ROUNDS = 3;
const PLAIN_DESIGN = fileURLToPath(new URL('../plain-design.js', import.meta.url));

/** The median rate of the rounds, after one more that warms up and is not counted. */
async function medianRate(count: number, round: () => Promise<number>): Promise<number> {
  const seconds: number[] = [];
  for (let index = 0; index <= ROUNDS; index++) seconds.push(await round());
  return count / median(seconds.slice(1));
}

async function plainRate(stack: Stack, sink: Sink, count: number): Promise<number> {
  const plain = new Program(
    process.execPath,
    [PLAIN_DESIGN, sink.url, ...Array<string>(ROUNDS + 1).fill(String(count))],
    { env: stack.env },
  );
  await plain.line(/^ready$/);
  const round = () =>
    secondsFor(() => {
      plain.child.kill('SIGUSR2');
      return sink.reaches(sink.count + count);
    });
  return medianRate(count, round).finally(() => plain.stop('SIGKILL'));
}

async function measureBelfry(bench: Bench, stack: Stack, sink: Sink, plain: number): Promise<void> {
  const belfry = await stack.start();
  await stack.api.put('/v1/endpoints/sink', { url: sink.url });
  await stack.api.put('/v1/workflows/bench', {
    on: SAMPLE_TYPE,
    category: 'orders',
    steps: [{ channel: 'webhook', endpoint: 'sink' }],
  });
  const http = new Pool(belfry.url, { connections: 64 });
  const headers = { authorization: `Bearer ${ADMIN_KEY}`, 'content-type': 'application/json' };
  let published = 0;
  const nextEvents = (count: number) => Array.from({ length: count }, () => sampleEvent(published++));

  /** Seconds from the first request until the last of `count` messages has arrived. */
  function deliver(path: string, bodies: object[], connections: number, count: number): Promise<number> {
    const texts = bodies.map((body) => JSON.stringify(body));
    const post = async (index: number) => {
      const response = await http.request({ method: 'POST', path, headers, body: texts[index] });
      if (response.statusCode >= 300) throw new Error(await response.body.text());
      await response.body.dump({ limit: 1 << 24 });
    };
    return secondsFor(() =>
      Promise.all([sink.reaches(sink.count + count), inParallel(texts.length, connections, post)]),
    );
  }

  const many = bench.size(50_000);
  const batched = await medianRate(many, () =>
    deliver(
      '/v1/events/batch',
      chunksOf(nextEvents(many), 1000).map((events) => ({ events })),
      4,
      many,
    ),
  );
  bench.report({ name: 'Events to a webhook, in batches of 1,000', value: batched, unit: '/s' });
  bench.report({ name: '  against the plain design', value: batched / plain, unit: 'times', atLeast: 10 });

  const fewer = bench.size(15_000);
  const singly = await medianRate(fewer, () => deliver('/v1/events', nextEvents(fewer), 64, fewer));
  bench.report({ name: 'Events to a webhook, one a request on 64 connections', value: singly, unit: '/s' });
  bench.report({ name: '  against the plain design', value: singly / plain, unit: 'times', atLeast: 2 });

  const lone: number[] = [];
  for (let index = 0; index < 200; index++) {
    await sleep(20);
    lone.push((await deliver('/v1/events', nextEvents(1), 1, 1)) * 1000);
  }
  bench.report({ name: 'A lone event, from request to receiver, p50', value: median(lone), unit: 'ms' });
  bench.report({
    name: 'A lone event, from request to receiver, p99',
    value: percentile(lone, 0.99),
    unit: 'ms',
    atMost: 50,
  });
  bench.report({
    name: 'Peak memory, all services in one process',
    value: memoryMb(belfry, 'peak'),
    unit: 'MB',
  });
  await http.close();
}

export async function run(bench: Bench): Promise<void> {
  const plain = await bench.withStack({}, (stack) =>
    Sink.during((sink) => plainRate(stack, sink, bench.size(10_000))),
  );
  bench.report({ name: 'The plain design', value: plain, unit: '/s' });
  await bench.withStack({}, (stack) => Sink.during((sink) => measureBelfry(bench, stack, sink, plain)));
}
