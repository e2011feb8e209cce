import type { Bench } from '../bench.js';
import { compareWithPrevious } from '../expiry-previous.js';
import { measureSale } from '../expiry-sale.js';

export async function run(bench: Bench): Promise<void> {
  await measureSale(bench, bench.size(1_000_000), 50_000, (shop) => compareWithPrevious(bench, shop));
}
