import { EventEmitter, once } from 'node:events';
import { sleep } from '#libs/platform/runtime/waiting';

/** Generous, because it only decides how long a broken test takes to fail. */
export const PATIENCE_MS = 60_000;

/** The instant so many milliseconds from now, as the API takes it. */
export const inMs = (ms: number) => new Date(Date.now() + ms).toISOString();

/** For state that gives no signal: asks until the check stops throwing and gives something other than false. */
export async function eventually<Result>(
  check: () => Result | Promise<Result>,
  patienceMs = PATIENCE_MS,
): Promise<Result> {
  const giveUpAt = performance.now() + patienceMs;
  for (let pauseMs = 10; ; pauseMs = Math.min(pauseMs * 1.5, 250)) {
    try {
      const result = await check();
      if (result === false) throw new Error(`Still false after ${patienceMs} ms: ${check.toString()}`);
      return result;
    } catch (error) {
      if (performance.now() > giveUpAt) throw error;
    }
    await sleep(pauseMs);
  }
}

/** Things that arrive, and a way to wait for them. */
export class Arrivals<Item> {
  readonly items: Item[] = [];
  private readonly events = new EventEmitter().setMaxListeners(0);

  add(item: Item): void {
    this.items.push(item);
    this.events.emit('added');
  }

  async until(enough: (items: Item[]) => boolean, patienceMs = PATIENCE_MS): Promise<Item[]> {
    // Made only if there is a wait: a benchmark asks ten thousand streams in a row.
    let signal: AbortSignal | undefined;
    while (!enough(this.items)) {
      signal ??= AbortSignal.timeout(patienceMs);
      await once(this.events, 'added', { signal }).catch(() => {
        throw new Error(`Gave up waiting, with ${this.items.length} arrived: ${enough.toString()}`);
      });
    }
    return this.items;
  }

  /** Waits for at least `count` that match, and gives all that do. */
  async matching(matches: (item: Item) => boolean, count = 1, patienceMs?: number): Promise<Item[]> {
    return (await this.until((items) => items.filter(matches).length >= count, patienceMs)).filter(matches);
  }
}
