import { buildPreviousRelease, PREVIOUS_RELEASE } from '#libs/testing/releases';
import { CLI } from '#libs/testing/stack';
import { type Bench, median, percentile } from './bench.js';
import type { Shop, Sweep } from './expiry-shop.js';

const ROUNDS = 3;

/** Makes the sale's items unreported again, and times a new process of this `belfry` command as it sweeps them. */
async function sweepAgain(shop: Shop, command: string): Promise<Sweep> {
  const { stack } = shop;
  await stack.sql('truncate expiry_sweeps, expiry_batches; update expiry_horizons set horizon = 0');
  stack.command = command;
  return shop.whileOpen(() => shop.sweep(Date.now()));
}

/** Has the previous release and this one take turns at sweeping the same rows, each while items are redeemed. */
export async function compareWithPrevious(bench: Bench, shop: Shop): Promise<void> {
  const { command } = await buildPreviousRelease();
  const previous: Sweep[] = [];
  const ours: Sweep[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    previous.push(await sweepAgain(shop, command));
    ours.push(await sweepAgain(shop, CLI));
  }
  const items = shop.count.toLocaleString('en');
  const release = `release ${PREVIOUS_RELEASE.version}`;
  function summarise(by: string, sweeps: Sweep[]): number {
    const seconds = median(sweeps.map((sweep) => sweep.seconds));
    const redeem = median(sweeps.map(({ redeems }) => percentile(redeems, 0.99)));
    bench.report({ name: `${items}: the sweep by ${by}, median of ${ROUNDS}`, value: seconds, unit: 's' });
    bench.report({ name: `${items}: redeeming meanwhile, p99`, value: redeem, unit: 'ms' });
    return seconds;
  }
  const speedUp = summarise(release, previous) / summarise('this release', ours);
  bench.report({ name: `${items}: the sweep against ${release}`, value: speedUp, unit: 'times', atLeast: 2 });
}
