// Upgrades a large database of the previous release, while that release takes events.
import { sleep } from '#libs/platform/runtime/waiting';
import { buildPreviousRelease } from '#libs/testing/releases';
import { CLI, type Stack } from '#libs/testing/stack';
import { type Bench, percentile, secondsFor } from '../bench.js';
import { Sink } from '../sink.js';
import { storeHistory } from '../stored-history.js';
import { TO_SINK } from '../webhook-load.js';

export const long = true;

const PUBLISH_EVERY_MS = 20;
/** With 1,000 events a second there is always a transaction in the way, as there is in a busy installation. */
const EVENTS_EACH_TIME = 20;
const WARM_UP_MS = 1000;

async function migrate(stack: Stack, ...options: string[]): Promise<void> {
  const migration = stack.cli(['migrate', ...options]);
  if ((await migration.exited) !== 0) throw new Error(`The migration failed:\n${migration.text}`);
}

/** Gives the seconds that each of its two steps took. */
async function upgrade(stack: Stack) {
  await sleep(WARM_UP_MS);
  const tables = await secondsFor(() => migrate(stack, '--no-wait'));
  return { tables, indexes: await secondsFor(() => migrate(stack)) };
}

export function run(bench: Bench): Promise<void> {
  const deliveries = bench.size(5_000_000);
  return Sink.during(async (sink) =>
    bench.withStack({ command: (await buildPreviousRelease()).command }, async (stack) => {
      await migrate(stack);
      await storeHistory(stack, deliveries);
      await stack.sql('checkpoint');
      await stack.start(['webhook-worker']);
      await stack.api.put('/v1/endpoints/sink', { url: sink.url });
      await stack.api.put('/v1/workflows/probe', { on: 'probe', ...TO_SINK });

      stack.command = CLI;
      const events = Array<object>(EVENTS_EACH_TIME).fill({ type: 'probe', recipients: ['user-1'] });
      let isMigrating = true;
      const migration = upgrade(stack).finally(() => (isMigrating = false));
      // By the clock and not after each answer, so that a stall shows in every request that would have met it.
      const answers: Promise<number>[] = [];
      while (isMigrating) {
        answers.push(secondsFor(() => stack.publishMany(events)));
        await sleep(PUBLISH_EVERY_MS);
      }
      const waits = (await Promise.all(answers)).map((seconds) => seconds * 1000);
      await sink.reaches(answers.length * EVENTS_EACH_TIME);

      const { tables, indexes } = await migration;
      const name = `Changing the tables of ${deliveries.toLocaleString('en')} deliveries, under load`;
      bench.report({ name, value: tables, unit: 's', atMost: 10 });
      bench.report({ name: 'Building their indexes', value: indexes, unit: 's' });
      bench.report({ name: 'A publish meanwhile, p99', value: percentile(waits, 0.99), unit: 'ms' });
      bench.report({ name: 'The slowest publish', value: Math.max(...waits), unit: 'ms', atMost: 1000 });
    }),
  );
}
