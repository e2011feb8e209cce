// A sweep runs at full speed unless redeems are slow. The scheduler that sees a slow one signals every webhook worker,
// and for a while they rest between their reads of expired items.
import { Semaphore } from '#libs/platform/runtime/semaphore';
import { sleep } from '#libs/platform/runtime/waiting';

export const SLOW_REDEEM_TOPIC = 'slow-redeem';

/** A redeem is slow if it takes this many times as long as usual, and at least `MIN_SLOW_MS`. */
const SLOW_FACTOR = 3;
const MIN_SLOW_MS = 5;
/** How far one redeem can move the usual time. It rises so slowly that a sweep's own effect hardly counts as usual. */
const USUAL_STEP = { down: 0.9, up: 1.001 };
const MIN_MS_BETWEEN_SIGNALS = 250;

const READS_AT_ONCE = 2;
/** Batches that are sent together share their bookkeeping, but they load the CPU and the receiver in a burst. */
const BATCHES_PER_GROUP = 4;
/** How long one signal slows a worker down. */
const SLOWED_MS = 1000;
/** Reading starts slowly for this long, so that the first redeems to suffer do not meet a sweep at full speed. */
const SLOW_START_MS = 500;
/** Reading counts as starting again after this long without a read. */
const IDLE_MS = 1000;
/** A rest is as long as the read before it, up to this. Even rests keep redeems quicker than occasional stops do. */
const MAX_REST_MS = 100;

/** Judges the times of redeems, and signals when they are slow. */
export class RedeemWatch {
  private usualMs: number | undefined;
  private signalledAt = -Infinity;

  constructor(private readonly signal: () => void) {}

  record(tookMs: number): void {
    const usualMs = this.usualMs ?? tookMs;
    this.usualMs = Math.min(Math.max(tookMs, usualMs * USUAL_STEP.down), usualMs * USUAL_STEP.up);
    if (tookMs < Math.max(MIN_SLOW_MS, SLOW_FACTOR * usualMs)) return;
    const now = performance.now();
    if (now - this.signalledAt < MIN_MS_BETWEEN_SIGNALS) return;
    this.signalledAt = now;
    this.signal();
  }
}

/** Runs a worker's reads of expired items: side by side, or while it is slowed down, one at a time with rests. */
export class ReadPacer {
  private readonly places = new Semaphore(READS_AT_ONCE);
  private slowedUntil = -Infinity;
  private restsUntil = -Infinity;
  private lastReadAt = -Infinity;

  /** How many batches to read and send together. */
  get groupSize(): number {
    return this.isIdle || this.isSlowed ? 1 : BATCHES_PER_GROUP;
  }

  private get isIdle(): boolean {
    return performance.now() - this.lastReadAt > IDLE_MS;
  }

  private get isSlowed(): boolean {
    return performance.now() < this.slowedUntil;
  }

  slowDown(forMs = SLOWED_MS): void {
    this.slowedUntil = Math.max(this.slowedUntil, performance.now() + forMs);
  }

  async run<Result>(read: () => Promise<Result>): Promise<Result> {
    if (this.isIdle) this.slowDown(SLOW_START_MS);
    const { isSlowed } = this;
    const places = isSlowed ? READS_AT_ONCE : 1;
    // Every read ends or times out, so the places always come free.
    while (!(await this.places.take(places, 60_000))) continue;
    try {
      const restMs = this.restsUntil - performance.now();
      if (restMs > 0) await sleep(restMs);
      const startedAt = performance.now();
      const result = await read();
      const now = (this.lastReadAt = performance.now());
      if (isSlowed) this.restsUntil = now + Math.min(now - startedAt, MAX_REST_MS);
      return result;
    } finally {
      this.places.giveBack(places);
    }
  }
}
