import { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { Client } from 'undici';
import { sleep } from '#libs/platform/runtime/waiting';
import { Program } from '#libs/testing/programs';
import { ADMIN_KEY, type Stack } from '#libs/testing/stack';
import { eventually } from '#libs/testing/waiting';
import { secondsFor } from './bench.js';

const RECEIVER = fileURLToPath(new URL('expiry-receiver.js', import.meta.url));
const KIND = '/v1/expirables/coupon';
const REDEEM_EVERY_MS = 10;
const authorization = `Bearer ${ADMIN_KEY}`;

/** The coupons `live-0`, `live-1` and so on do not expire, and are there to be redeemed. */
export const LIVE_ITEMS = 20_000;

export interface Sweep {
  seconds: number;
  /** The milliseconds of each redeem meanwhile. */
  redeems: number[];
}

/** A window that stays closed for hours, so that nothing is swept before the timing starts. */
function closedWindow() {
  const inHours = (hours: number) => new Date(Date.now() + hours * 3_600_000).toISOString().slice(11, 16);
  return { from: inHours(12), to: inHours(13), timezone: 'UTC' };
}

/** A shop with `count` coupons that lapse at one instant. It keeps its coupons from one opening to the next. */
export class Shop {
  private redeemed = 0;
  private opened?: { http: Client; receiver: Program };

  constructor(
    readonly stack: Stack,
    readonly count: number,
  ) {}

  private get running() {
    if (!this.opened) throw new Error('The shop is not open.');
    return this.opened;
  }

  /** Does the work with a new Belfry process and a new receiver. The sweep's window is closed before and after. */
  async whileOpen<Result>(work: (belfry: Program) => Promise<Result>): Promise<Result> {
    const { stack } = this;
    const closeWindow = () => stack.api.put(KIND, { endpoint: 'budget', sweepWindow: closedWindow() });
    const belfry = await stack.start();
    const http = new Client(belfry.url, { headersTimeout: 0 });
    const receiver = new Program(process.execPath, [RECEIVER, String(this.count)]);
    this.opened = { http, receiver };
    try {
      await stack.api.put('/v1/endpoints/budget', { url: await receiver.line(/^http/) });
      await closeWindow();
      const result = await work(belfry);
      await closeWindow();
      await stack.idle();
      return result;
    } finally {
      await Promise.all([http.destroy(), belfry.stop(), receiver.stop()]);
    }
  }

  async load(lines: Iterable<string>, count: number): Promise<void> {
    const { body } = await this.running.http.request({
      method: 'POST',
      path: `${KIND}/items`,
      headers: { authorization, 'content-type': 'application/x-ndjson' },
      body: Readable.from(lines, { objectMode: false }),
    });
    const report = (await body.json()) as { imported?: number };
    if (report.imported !== count) throw new Error(`The load fell short: ${JSON.stringify(report)}`);
  }

  /** Redeems live items one after another while the condition holds, and gives each call's milliseconds. */
  async redeemWhile(goOn: (done: number) => boolean): Promise<number[]> {
    const { http } = this.running;
    const times: number[] = [];
    while (goOn(times.length) && this.redeemed < LIVE_ITEMS) {
      const path = `${KIND}/items/live-${this.redeemed++}/redeem`;
      const seconds = await secondsFor(async () => {
        const { statusCode, body } = await http.request({ method: 'POST', path, headers: { authorization } });
        const text = await body.text();
        if (statusCode !== 200) throw new Error(text);
      });
      times.push(seconds * 1000);
      await sleep(REDEEM_EVERY_MS);
    }
    return times;
  }

  /** Opens the window, and redeems from `startsAt` until the receiver has parsed the last item. */
  async sweep(startsAt: number): Promise<Sweep> {
    const { receiver } = this.running;
    await this.stack.api.put(KIND, { endpoint: 'budget' });
    await sleep(Math.max(0, startsAt - Date.now()));
    const lastLine = () => receiver.output.items.find((line) => line.startsWith('done'));
    const [redeems] = await Promise.all([
      this.redeemWhile(() => !lastLine()),
      eventually(() => lastLine() !== undefined, 600_000),
    ]);
    const [, received, doneAt = NaN] = (lastLine() ?? '').split(' ').map(Number);
    if (received !== this.count) throw new Error(`The receiver got ${received} of ${this.count} items.`);
    return { seconds: (doneAt - startsAt) / 1000, redeems };
  }
}
