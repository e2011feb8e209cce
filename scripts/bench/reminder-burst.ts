import pg from 'pg';
import { only } from '#libs/platform/runtime/collections';
import { sleep } from '#libs/platform/runtime/waiting';
import type { Program } from '#libs/testing/programs';
import { putReminders } from '#libs/testing/reminders';
import type { Stack } from '#libs/testing/stack';
import { type Bench, inParallel, memoryMb, secondsFor } from './bench.js';
import { sampleEvent } from './sample-events.js';
import { WebhookLoad } from './webhook-load.js';

const BATCH = 1000;
const LEAST_NOTICE_MS = 2000;

/**
 * Saves reminders through the API, and gives the seconds that it took. Each emits a sample event, for a user of its
 * own.
 */
function saveReminders(stack: Stack, from: number, to: number, scheduleOf: (index: number) => object) {
  return secondsFor(() =>
    inParallel(Math.ceil((to - from) / BATCH), 3, (batch) => {
      const first = from + batch * BATCH;
      const reminders = Array.from({ length: Math.min(BATCH, to - first) }, (_, offset) => {
        const index = first + offset;
        const { type, subject, data } = sampleEvent(index);
        const schedule = scheduleOf(index);
        return { id: `reminder-${index}`, type, recipients: [`user-${index}`], subject, data, schedule };
      });
      return putReminders(stack, reminders);
    }),
  );
}

/** Saves reminders with a scheduler that runs only for that, and gives the seconds taken to start and to save. */
export async function storeReminders(
  stack: Stack,
  from: number,
  to: number,
  scheduleOf: (index: number) => object,
) {
  const startedAt = performance.now();
  const scheduler = await stack.start(['scheduler']);
  const startingSeconds = (performance.now() - startedAt) / 1000;
  const storingSeconds = await saveReminders(stack, from, to, scheduleOf);
  await scheduler.stop();
  return { startingSeconds, storingSeconds };
}

/** A daily schedule whose time of day has just passed, so that nothing fires while reminders are being saved. */
function justPassed(): () => object {
  const time = new Date(Date.now() - 60_000).toISOString().slice(11, 19);
  return () => ({ every: 'day', time, timezone: 'UTC' });
}

/** Makes today's occurrence of every `justPassed` reminder fall due after the notice, and gives that instant. */
async function makeDue(stack: Stack, noticeMs: number): Promise<number> {
  const dueAt = new Date(Date.now() + LEAST_NOTICE_MS + noticeMs);
  await stack.sql(
    `update reminder_timers set due_at = $1, fire_at = fire_at - interval '24 hours', occurs_at = occurs_at - interval '24 hours'`,
    [dueAt],
  );
  await stack.sql('vacuum analyze reminders, reminder_timers');
  return dueAt.getTime();
}

async function waitUntil(dueAt: number): Promise<void> {
  if (Date.now() > dueAt) throw new Error('The machine was too busy to be ready before the due time.');
  await sleep(dueAt - Date.now());
}

async function expectOneEventEach(stack: Stack, count: number, others = 0): Promise<void> {
  const events = only(await stack.sql<{ count: number }>('select count(*)::int from events')).count - others;
  if (events !== count) throw new Error(`${count} reminders made ${events} events.`);
}

/** Times `count` daily reminders from the instant at which all fall due until the last one's event is committed. */
export async function burst(stack: Stack, count: number, startFiring: () => Promise<Program>) {
  const { startingSeconds, storingSeconds } = await storeReminders(stack, 0, count, justPassed());
  const dueAt = await makeDue(stack, startingSeconds * 2000 + storingSeconds * 700);
  const db = new pg.Client(stack.env.DATABASE_URL);
  await db.connect();
  const program = await startFiring();
  try {
    await waitUntil(dueAt);
    const waiting = 'select min(due_at) <= $1 as waiting from reminder_timers';
    while (only((await db.query<{ waiting: boolean }>(waiting, [new Date(dueAt)])).rows).waiting) {
      if (!program.isRunning) throw new Error(program.text);
      await sleep(50);
    }
    const seconds = (Date.now() - dueAt) / 1000;
    await expectOneEventEach(stack, count);
    return { seconds, storingSeconds, peakMb: memoryMb(program, 'peak') };
  } finally {
    await Promise.all([db.end(), program.stop('SIGKILL')]);
  }
}

/** Saves `count` daily reminders and their users, and gives the instant at which all of them fall due. */
export async function prepareBurst(stack: Stack, count: number): Promise<number> {
  // The users exist beforehand, as those of the batched events do.
  await stack.sql(
    `insert into users (id) select 'user-' || n from generate_series(0, $1::int - 1) n on conflict do nothing`,
    [count],
  );
  const storingSeconds = await saveReminders(stack, 0, count, justPassed());
  return makeDue(stack, storingSeconds * 400);
}

/**
 * Times `count` daily reminders from the instant at which all fall due until the last one's webhook has arrived, beside
 * the same events posted in batches to the same process.
 */
export function burstToWebhook(bench: Bench, count: number): Promise<void> {
  return WebhookLoad.during(bench, async (load) => {
    const { stack, sink, belfry } = load;
    await load.deliver(bench.size(30_000));
    // The batches go first, so that they have the advantage of the smaller tables.
    const batched = await load.deliver(bench.size(100_000));
    bench.report({ name: 'Events to a webhook, in batches of 1,000', value: batched, unit: '/s' });

    const dueAt = await prepareBurst(stack, count);
    await waitUntil(dueAt);
    await sink.reaches(load.published + count);
    const seconds = (Date.now() - dueAt) / 1000;
    await expectOneEventEach(stack, count, load.published);
    const rate = count / seconds;
    bench.report({
      name: `${count.toLocaleString('en')} reminders due at one instant, to the same webhook`,
      value: rate,
      unit: '/s',
    });
    bench.report({ name: '  against the batched rate', value: rate / batched, unit: 'times', atLeast: 0.7 });
    bench.report({ name: '  until the last has arrived', value: seconds, unit: 's' });
    bench.report({
      name: '  peak memory, all services in one process',
      value: memoryMb(belfry, 'peak'),
      unit: 'MB',
    });
  });
}
