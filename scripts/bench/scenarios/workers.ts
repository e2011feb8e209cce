// What `belfry start --workers` gains on this machine. The stores and the load need cores too, so it has no target.
import { availableParallelism } from 'node:os';
import { type Bench, median } from '../bench.js';
import { WebhookLoad } from '../webhook-load.js';

export const long = true;

const ROUNDS = 3;

export async function run(bench: Bench): Promise<void> {
  const count = bench.size(50_000);
  const withWorkers = <Result>(workers: number, work: (load: WebhookLoad) => Promise<Result>) =>
    WebhookLoad.during(bench, work, { env: { BELFRY_WORKERS: String(workers) } });
  const workers = Math.max(2, Math.floor(availableParallelism() / 2));
  const rates = { alone: [] as number[], together: [] as number[] };
  // The two take turns, because a machine's speed drifts. The first round only warms them up.
  await withWorkers(1, (alone) =>
    withWorkers(workers, async (together) => {
      for (let round = 0; round <= ROUNDS; round++) {
        rates.alone.push(await alone.deliver(count));
        rates.together.push(await together.deliver(count));
      }
    }),
  );
  const [alone, together] = [median(rates.alone.slice(1)), median(rates.together.slice(1))];
  bench.report({
    name: 'Events to a webhook, in batches of 1,000, with 1 process',
    value: alone,
    unit: '/s',
  });
  bench.report({ name: `  with ${workers} worker processes`, value: together, unit: '/s' });
  bench.report({ name: '  against 1 process', value: together / alone, unit: 'times' });
}
