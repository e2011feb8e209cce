import { setImmediate as nextTurn } from 'node:timers/promises';
import { jest } from '@jest/globals';
import { ReadPacer, RedeemWatch } from './pacing.js';

let now = 0;
beforeAll(() => jest.spyOn(performance, 'now').mockImplementation(() => now));
afterAll(() => jest.restoreAllMocks());

/** The redeems that lead to a signal, when they take these times and one ends every `gapMs`. */
function signalled(times, gapMs = 300) {
  const signal = jest.fn();
  const watch = new RedeemWatch(signal);
  return times.filter((tookMs) => {
    signal.mockClear();
    now += gapMs;
    watch.record(tookMs);
    return signal.mock.calls.length > 0;
  });
}

describe('watching redeems', () => {
  it('signals those that take three times as long as usual, however long that is, and at least 5 ms', () => {
    expect(signalled([1, 2, 4, 6, 1, 900])).toEqual([6, 900]);
    expect(signalled([40, 60, 2, 45, 90, 130])).toEqual([130]);
  });

  it('forgets a slow first one, and does not get used to a sweep', () => {
    expect(signalled([50, ...Array(40).fill(2), ...Array(300).fill(10)])).toHaveLength(300);
  });

  it('signals at most four times a second', () => {
    expect(signalled([2, 10, 11, 12, 13], 100)).toEqual([10, 13]);
  });
});

describe('pacing reads', () => {
  const instantRead = () => Promise.resolve();

  async function atFullSpeed() {
    const pacer = new ReadPacer();
    await pacer.run(instantRead);
    now += 500;
    return pacer;
  }

  /** Starts three reads that end only when they are told to, and gives those that have begun. */
  async function begunOfThree(pacer) {
    const begun = [];
    const read = () => new Promise((resolve, reject) => begun.push({ resolve, reject }));
    void Promise.allSettled([1, 2, 3].map(() => pacer.run(read)));
    await nextTurn();
    return begun;
  }

  /** Ends the reads as they begin, so that none is left waiting. */
  async function finish(begun) {
    for (const { resolve } of begun) {
      resolve();
      await nextTurn();
    }
    expect(begun).toHaveLength(3);
  }

  it('runs two at once, and frees the place of one that fails', async () => {
    const begun = await begunOfThree(await atFullSpeed());
    expect(begun).toHaveLength(2);
    begun[0].reject(new Error('The connection broke.'));
    await nextTurn();
    expect(begun).toHaveLength(3);
  });

  it('goes one batch at a time for a second after a signal', async () => {
    const pacer = await atFullSpeed();
    expect(pacer.groupSize).toBe(4);
    pacer.slowDown();
    now += 400;
    const begun = await begunOfThree(pacer);
    expect([begun.length, pacer.groupSize]).toEqual([1, 1]);
    await finish(begun);
    now += 599;
    expect(pacer.groupSize).toBe(1);
    now += 1;
    expect(pacer.groupSize).toBe(4);
  });

  it('starts slowly again after it was idle', async () => {
    const pacer = await atFullSpeed();
    now += 1000;
    expect(pacer.groupSize).toBe(1);
    const begun = await begunOfThree(pacer);
    expect(begun).toHaveLength(1);
    await finish(begun);
  });

  it('rests after a read only while it is slowed down', async () => {
    const pacer = await atFullSpeed();
    async function restAfterReadOf(ms) {
      await pacer.run(() => Promise.resolve((now += ms)));
      const next = jest.fn(instantRead);
      const reading = pacer.run(next);
      // A read that does not rest begins before any timer can fire.
      for (let step = 0; step < 10; step++) await Promise.resolve();
      const rested = next.mock.calls.length === 0;
      await reading;
      return rested;
    }
    expect(await restAfterReadOf(20)).toBe(false);
    pacer.slowDown();
    expect(await restAfterReadOf(20)).toBe(true);
  });
});
