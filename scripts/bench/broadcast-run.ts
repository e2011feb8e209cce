import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { EventView, EventReport } from '#libs/pipeline/events/view-schemas';
import { sleep } from '#libs/platform/runtime/waiting';
import type { Stack } from '#libs/testing/stack';
import { Arrivals, eventually } from '#libs/testing/waiting';
import { type Bench, memoryMb, percentile, secondsFor } from './bench.js';

const PATIENCE_MS = 600_000;
const URGENT_EVERY_MS = 20;
const FILE = 'users.csv';

/** One endpoint for both kinds of message, so that they share a queue, a lane and connections. */
class Receiver {
  readonly urgent = new Arrivals<number>();
  bulk = 0;
  lastBulkAt = 0;
  readonly server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    let urgent = false;
    request.on('data', (chunk: Buffer) => (urgent ||= chunk.includes('"urgent"')));
    request.once('end', () => {
      response.writeHead(204).end();
      if (urgent) return this.urgent.add(performance.now());
      this.bulk++;
      this.lastBulkAt = performance.now();
    });
  });
}

/** Ids come in no order, and phone numbers as people type them. */
function* csvOf(count: number): Generator<string> {
  yield 'User ID,Name,E-mail,Phone,Time zone,plan\r\n';
  for (let first = 0; first < count; first += 1000) {
    let lines = '';
    for (let index = first; index < Math.min(first + 1000, count); index++) {
      const id = (Math.imul(index, 0x9e3779b1) >>> 0).toString(16).padStart(8, '0');
      const phone = `138 ${String(index).padStart(8, '0')}`;
      lines += `u-${id},User ${index},${id}@example.com,${phone},Asia/Shanghai,${index % 5 ? 'free' : 'pro'}\r\n`;
    }
    yield lines;
  }
}

async function importRate(stack: Stack, count: number): Promise<number> {
  const seconds = await secondsFor(async () => {
    const command = stack.cli(['import', 'users', FILE, '--region', 'CN']);
    await command.exited;
    if (command.text !== `Imported ${count.toLocaleString('en')}, rejected 0.`) throw new Error(command.text);
  });
  return count / seconds;
}

const broadcast = (stack: Stack) => stack.publish({ type: 'news', audience: { all: true } });

async function fanOutOf(stack: Stack, id: string): Promise<EventView['fanOut'] | undefined> {
  const { items } = await stack.api.get<{ items: EventView[] }>('/v1/broadcasts');
  return items.find((event) => event.id === id)?.fanOut;
}

/** Sends urgent messages one after another for as long as the condition holds, and gives each one's delay. */
async function urgentDelays(
  stack: Stack,
  { urgent }: Receiver,
  goOn: (sent: number) => boolean,
): Promise<number[]> {
  const delays: number[] = [];
  while (goOn(delays.length)) {
    const [before, start] = [urgent.items.length, performance.now()];
    await stack.publish({ type: 'urgent', recipients: ['someone'] });
    const arrivals = await urgent.until((items) => items.length > before);
    delays.push((arrivals[before] ?? NaN) - start);
    await sleep(URGENT_EVERY_MS);
  }
  return delays;
}

async function measure(bench: Bench, stack: Stack, receiver: Receiver, count: number): Promise<void> {
  const { api } = stack;
  const belfry = await stack.start();
  const users = `${count.toLocaleString('en')} users`;
  await api.put('/v1/endpoints/sink', {
    url: `http://127.0.0.1:${(receiver.server.address() as AddressInfo).port}`,
  });
  for (const [type, priority] of [
    ['news', 'normal'],
    ['urgent', 'high'],
  ])
    await api.put(`/v1/workflows/${type}`, {
      on: type,
      priority,
      category: 'news',
      steps: [{ channel: 'webhook', endpoint: 'sink' }],
    });

  await pipeline(csvOf(count), createWriteStream(join(stack.folder, FILE)));
  bench.report({
    name: `Import of ${users} by the command line`,
    value: await importRate(stack, count),
    unit: '/s',
    atLeast: 20_000,
  });

  let id = '';
  let fannedOut = false;
  const fanning = secondsFor(async () => {
    id = await broadcast(stack);
    await eventually(async () => (await fanOutOf(stack, id))?.status === 'done', PATIENCE_MS);
  }).finally(() => (fannedOut = true));
  // Sending outlasts the fan-out. The probes cover all of that and go on until half is sent, or there are enough.
  const [seconds, delays] = await Promise.all([
    fanning,
    urgentDelays(stack, receiver, (sent) => !fannedOut || (sent < 300 && receiver.bulk < count / 2)),
  ]);
  const cancelledAt = performance.now();
  await api.post('/v1/events/cancel', { id });
  await stack.idle(PATIENCE_MS);
  const { counts, fanOut } = await api.get<EventReport>(`/v1/events/${id}`);
  const { sent = 0, cancelled = 0 } = counts;
  if (sent !== receiver.bulk || sent + cancelled !== fanOut?.reached || fanOut.reached < count)
    throw new Error(
      `The counts do not add up: ${JSON.stringify({ counts, fanOut, received: receiver.bulk })}`,
    );

  bench.report({
    name: `Fan-out to ${users}, while sending`,
    value: count / seconds,
    unit: '/s',
    atLeast: 20_000,
  });
  bench.report({
    name: `A high-priority message meanwhile, p99 of ${delays.length}`,
    value: percentile(delays, 0.99),
    unit: 'ms',
    atMost: 500,
  });
  bench.report({
    name: `From cancelling to the last message, with ${cancelled.toLocaleString('en')} unsent`,
    value: Math.max(0, receiver.lastBulkAt - cancelledAt),
    unit: 'ms',
    atMost: 1000,
  });
  bench.report({
    name: 'The same file again, changing every user',
    value: await importRate(stack, count),
    unit: '/s',
  });
  bench.report({
    name: 'Peak memory, all services in one process',
    value: memoryMb(belfry, 'peak'),
    unit: 'MB',
    atMost: 400,
  });
}

/** Imports users, broadcasts to them with urgent messages in between, and cancels what is left. */
export async function measureBroadcast(bench: Bench, count: number): Promise<void> {
  const receiver = new Receiver();
  await once(receiver.server.listen(0, '127.0.0.1'), 'listening');
  await bench
    .withStack({}, (stack) => measure(bench, stack, receiver, count))
    .finally(() => receiver.server.close().closeAllConnections());
}
