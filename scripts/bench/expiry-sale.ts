import { randomUUID } from 'node:crypto';
import type { Program } from '#libs/testing/programs';
import { type Bench, memoryMb, percentile, secondsFor } from './bench.js';
import { measurePlainUpdates } from './expiry-plain.js';
import { LIVE_ITEMS, Shop } from './expiry-shop.js';

const IDLE_REDEEMS = 300;
/** The instant is chosen before loading begins, and allows for this rate. */
const SLOW_LOAD_PER_SECOND = 35_000;
const SETTLING_MS = 10_000;

export interface Sale {
  sweepSeconds: number;
  peakMb: number;
}

type Report = (name: string, value: number, unit: string, target?: object) => void;

/** Coupons with random ids, five to an owner on average, in one campaign. */
function* coupons(count: number, expiresAt: string): Generator<string> {
  for (let made = 0; made < count;) {
    let lines = '';
    for (const end = Math.min(count, made + 500); made < end; made++) {
      const owner = Math.floor((Math.random() * count) / 5);
      lines += `{"id":"${randomUUID()}","expiresAt":"${expiresAt}","userId":"u${owner}","group":"sale","data":{"cents":500}}\n`;
    }
    yield lines;
  }
}

async function sell(shop: Shop, belfry: Program, report: Report, loadTarget: number): Promise<Sale> {
  const { stack, count } = shop;
  const live = Array.from(
    { length: LIVE_ITEMS },
    (_, n) => `{"id":"live-${n}","expiresAt":"2999-01-01T00:00:00Z"}\n`,
  );
  await shop.load([live.join('')], LIVE_ITEMS);

  const instant = Math.round(Date.now() + (count / SLOW_LOAD_PER_SECOND) * 1000 + SETTLING_MS);
  const loadSeconds = await secondsFor(() =>
    shop.load(coupons(count, new Date(instant).toISOString()), count),
  );
  report('loading, with random ids', count / loadSeconds, '/s', { atLeast: loadTarget });
  // A real sale's items lie for days, in which PostgreSQL does this by itself. The plain table gets the same.
  await stack.sql('vacuum analyze expirables');
  await stack.sql('checkpoint');
  const idle = percentile(await shop.redeemWhile((done) => done < IDLE_REDEEMS), 0.99);

  const startsAt = Math.max(instant, Date.now());
  if (startsAt > instant)
    console.log('  The instant passed during loading: timing from the opening of the window.');
  const { seconds: sweepSeconds, redeems } = await shop.sweep(startsAt);
  const busy = percentile(redeems, 0.99);
  const peakMb = memoryMb(belfry, 'peak');

  report('the sweep, until the receiver has parsed the last item', sweepSeconds, 's');
  report('redeeming, p99 when idle', idle, 'ms');
  report('redeeming, p99 during the sweep', busy, 'ms', { atMost: Math.max(25, Math.floor(idle * 3)) });
  report('peak memory, all services in one process', peakMb, 'MB', { atMost: 400 });
  return { sweepSeconds, peakMb };
}

async function compareWithUpdates(
  { stack, count }: Shop,
  { sweepSeconds }: Sale,
  report: Report,
): Promise<void> {
  // At ten million rows the UPDATE can take a quarter of an hour, long after the comparison is decided.
  const plain = await measurePlainUpdates(stack, Math.max(60, 2.5 * sweepSeconds));
  report(
    `one UPDATE of a plain table${plain.finished ? '' : ', stopped unfinished'}`,
    plain.updateSeconds,
    's',
  );
  report('the sweep against it', plain.updateSeconds / sweepSeconds, 'times', { atLeast: 2 });
  report('a loop of 5,000-row updates, for up to 30 s', plain.loopRowsPerSecond, '/s');
  report('the sweep against it', count / sweepSeconds / plain.loopRowsPerSecond, 'times');
}

/**
 * Loads `count` coupons that lapse at one instant, and times what follows.
 * @param afterSweep Measures more with the same coupons.
 */
export function measureSale(
  bench: Bench,
  count: number,
  loadTarget: number,
  afterSweep?: (shop: Shop) => Promise<void>,
): Promise<Sale> {
  const report: Report = (name, value, unit, target) =>
    bench.report({ name: `${count.toLocaleString('en')}: ${name}`, value, unit, ...target });
  return bench.withStack({}, async (stack) => {
    const shop = new Shop(stack, count);
    const sale = await shop.whileOpen((belfry) => sell(shop, belfry, report, loadTarget));
    await afterSweep?.(shop);
    await compareWithUpdates(shop, sale, report);
    return sale;
  });
}
