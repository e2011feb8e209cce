import { fileURLToPath } from 'node:url';
import { Program } from '#libs/testing/programs';
import type { Stack } from '#libs/testing/stack';
import { type Bench, median } from '../bench.js';
import { SAMPLE_SENDER, sampleMail } from '../sample-mail.js';
import { Sink } from '../sink.js';
import { SmtpSink } from '../smtp-sink.js';
import { cpuSeconds, postgresCpuSeconds, redisUsage, writtenBytes } from '../usage.js';
import { WebhookLoad } from '../webhook-load.js';

const ROUNDS = 3;
const PLAIN_DESIGN = fileURLToPath(new URL('../plain-design.js', import.meta.url));

async function usedBy({ child }: Program, stack: Stack) {
  const { wal, stored } = await writtenBytes(stack);
  return [
    { name: 'CPU of the sender', unit: 'µs', total: cpuSeconds(child.pid) * 1e6 },
    { name: 'CPU of PostgreSQL', unit: 'µs', total: (await postgresCpuSeconds(stack)) * 1e6 },
    { name: 'CPU of Redis', unit: 'µs', total: (await redisUsage(stack)).cpuSeconds * 1e6 },
    { name: 'WAL', unit: 'bytes', total: wal },
    { name: 'stored, with indexes', unit: 'bytes', total: stored },
  ];
}

interface Work {
  name: string;
  stack: Stack;
  sender: Program;
  count: number;
  round(this: void): Promise<unknown>;
}

/** What one event and its one delivery cost, as the median of the rounds after one that warms up. */
async function reportCost(bench: Bench, { name, stack, sender, count, round }: Work): Promise<void> {
  const readings: Awaited<ReturnType<typeof usedBy>>[] = [];
  while (readings.length <= ROUNDS) {
    await round();
    readings.push(await usedBy(sender, stack));
  }
  readings[0]?.forEach(({ name: what, unit }, column) => {
    const totals = readings.map((reading) => reading[column]?.total ?? NaN);
    const spent = totals.slice(1).map((total, index) => total - (totals[index] ?? NaN));
    bench.report({ name: `${name}: ${what}`, value: median(spent) / count, unit });
  });
}

async function plainCost(bench: Bench, stack: Stack, sink: Sink): Promise<void> {
  const count = bench.size(3000);
  const rounds = Array<string>(ROUNDS + 1).fill(String(count));
  const sender = new Program(process.execPath, [PLAIN_DESIGN, sink.url, ...rounds], { env: stack.env });
  await sender.line(/^ready$/);
  const round = () =>
    Promise.all([sink.reaches(sink.count + count), Promise.resolve(sender.child.kill('SIGUSR2'))]);
  await reportCost(bench, { name: 'A webhook in the plain design', stack, sender, count, round }).finally(
    () => sender.stop('SIGKILL'),
  );
}

function webhookCost(bench: Bench, load: WebhookLoad): Promise<void> {
  const { stack, belfry: sender } = load;
  const count = bench.size(25_000);
  const round = () => load.deliver(count).then(() => stack.idle());
  return reportCost(bench, { name: 'A webhook', stack, sender, count, round });
}

async function mailCost(bench: Bench, stack: Stack, sink: SmtpSink): Promise<void> {
  const sender = await stack.start();
  const steps = [{ channel: 'email', ...sampleMail('{{ user.name }}', '{{ subject.id }}') }];
  await stack.api.put('/v1/workflows/mail', { on: 'mail', category: 'orders', steps });
  const count = bench.size(5000);
  let published = 0;
  const nextEvent = () => {
    const id = published++;
    const recipients = [{ name: `Buyer ${id}`, email: `buyer${id}@example.com` }];
    return { type: 'mail', idempotencyKey: `mail-${id}`, subject: { id }, recipients };
  };
  const round = () =>
    Promise.all([sink.receives(count), stack.publishMany(Array.from({ length: count }, nextEvent))]).then(
      () => stack.idle(),
    );
  await reportCost(bench, { name: 'A mail', stack, sender, count, round });
}

export async function run(bench: Bench): Promise<void> {
  await Sink.during((sink) => bench.withStack({}, (stack) => plainCost(bench, stack, sink)));
  await WebhookLoad.during(bench, (load) => webhookCost(bench, load));
  await SmtpSink.during((sink) =>
    bench.withStack({ env: { SMTP_URL: sink.url, EMAIL_FROM: SAMPLE_SENDER } }, (stack) =>
      mailCost(bench, stack, sink),
    ),
  );
}
