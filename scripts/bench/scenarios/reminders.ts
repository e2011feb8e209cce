import { fileURLToPath } from 'node:url';
import { sleep } from '#libs/platform/runtime/waiting';
import { Program } from '#libs/testing/programs';
import { putReminders } from '#libs/testing/reminders';
import type { Stack } from '#libs/testing/stack';
import { type Bench, median, percentile } from '../bench.js';
import { burst, burstToWebhook } from '../reminder-burst.js';

const PLAIN_REMINDERS = fileURLToPath(new URL('../plain-reminders.js', import.meta.url));
/** Not a multiple of any timer's own period, so that the reminders fall at every phase of them. */
const SPACING_MS = 73;
/** Far enough apart that the timers' worker goes idle between them. */
const WIDE_SPACING_MS = 1673;

async function startPlain({ env }: Stack): Promise<Program> {
  const plain = new Program(process.execPath, [PLAIN_REMINDERS], { env });
  await plain.line(/^ready$/);
  return plain;
}

/** Milliseconds from each reminder's time until its firing was written. */
async function idleLateness(stack: Stack, count: number, spacingMs: number): Promise<number[]> {
  await stack.start();
  const first = Date.now() + 2000;
  const reminders = Array.from({ length: count }, (_, index) => ({
    id: `lone-${index}`,
    type: 'habit.due',
    recipients: ['someone'],
    schedule: { at: new Date(first + index * spacingMs).toISOString() },
  }));
  await putReminders(stack, reminders);
  await sleep(first + count * spacingMs + 3000 - Date.now());
  const rows = await stack.sql<{ ms: number }>(
    `select date_part('epoch', recorded_at - planned_at) * 1000 as ms from reminder_firings`,
  );
  if (rows.length !== count) throw new Error(`Only ${rows.length} of ${count} reminders fired.`);
  return rows.map(({ ms }) => ms);
}

export async function run(bench: Bench): Promise<void> {
  const fewer = bench.size(20_000);
  const plain = await bench.withStack({}, (stack) => burst(stack, fewer, () => startPlain(stack)));
  const plainRate = fewer / plain.seconds;
  bench.report({
    name: `A delayed job and a transaction each, for ${fewer.toLocaleString('en')}`,
    value: plainRate,
    unit: '/s',
  });

  const count = bench.size(100_000);
  const ours = await bench.withStack({}, (stack) => burst(stack, count, () => stack.start(['scheduler'])));
  const rate = count / ours.seconds;
  bench.report({
    name: `${count.toLocaleString('en')} reminders due at one instant, into events`,
    value: rate,
    unit: '/s',
  });
  bench.report({
    name: '  against a job and a transaction each',
    value: rate / plainRate,
    unit: 'times',
    atLeast: 5,
  });
  bench.report({ name: "  the scheduler's peak memory", value: ours.peakMb, unit: 'MB' });
  bench.report({
    name: 'Saving reminders, in batches of 1,000',
    value: count / ours.storingSeconds,
    unit: '/s',
  });

  await burstToWebhook(bench, count);

  const lateness = await bench.withStack({}, (stack) =>
    idleLateness(stack, Math.max(20, bench.size(200)), SPACING_MS),
  );
  bench.report({ name: 'Lateness on an idle system, p50', value: median(lateness), unit: 'ms' });
  bench.report({
    name: 'Lateness on an idle system, p99',
    value: percentile(lateness, 0.99),
    unit: 'ms',
    atMost: 250,
  });
  bench.report({
    name: 'Lateness on an idle system, least',
    value: Math.min(...lateness),
    unit: 'ms',
    atLeast: 0,
  });
  const lone = await bench.withStack({}, (stack) => idleLateness(stack, 10, WIDE_SPACING_MS));
  bench.report({
    name: 'Lateness of 10 that are far apart, most',
    value: Math.max(...lone),
    unit: 'ms',
    atMost: 250,
  });
}
