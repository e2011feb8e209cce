import type { Bench } from '../bench.js';
import { measureSale } from '../expiry-sale.js';

export async function run(bench: Bench): Promise<void> {
  await measureSale(bench, bench.size(1_000_000), 50_000);
}
