import { type Bench, median, memoryMb, shown } from '../bench.js';
import { layHistory } from '../copied-rows.js';
import { reportGrowth } from '../growth.js';
import { WebhookLoad } from '../webhook-load.js';

export const long = true;

const ROUNDS = 3;

async function compare(bench: Bench, empty: WebhookLoad, full: WebhookLoad): Promise<void> {
  const events = bench.size(5_000_000);
  await layHistory(full, events);
  await layHistory(empty, 1);
  const rates = new Map([empty, full].map((load) => [load, [] as number[]]));
  // The two take turns, so that a busy moment weighs on each alike. The first round only warms up.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [load, measured] of rates) {
      const rate = await load.deliver(bench.size(40_000));
      if (round > 0) measured.push(rate);
      await load.stack.idle();
    }
  }
  const runOf = (load: WebhookLoad, name: string) => ({
    name,
    rate: median(rates.get(load) ?? []),
    peakMb: memoryMb(load.belfry, 'peak'),
  });
  reportGrowth(
    bench,
    runOf(empty, 'Events to a webhook, with no history'),
    runOf(full, `With ${shown(2 * events)} rows: half of them events, half deliveries`),
  );
}

export const run = (bench: Bench) =>
  WebhookLoad.during(bench, (empty) => WebhookLoad.during(bench, (full) => compare(bench, empty, full)));
