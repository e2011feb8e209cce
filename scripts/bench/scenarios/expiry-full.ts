import type { Bench } from '../bench.js';
import { measureSale } from '../expiry-sale.js';

export const long = true;

export async function run(bench: Bench): Promise<void> {
  const small = await measureSale(bench, bench.size(1_000_000), 50_000);
  const large = await measureSale(bench, bench.size(10_000_000), 40_000);
  const time = large.sweepSeconds / small.sweepSeconds;
  bench.report({ name: "Ten times the items: the sweep's time", value: time, unit: 'times', atMost: 12 });
  const memory = large.peakMb / small.peakMb;
  bench.report({ name: 'Ten times the items: peak memory', value: memory, unit: 'times', atMost: 1.25 });
}
