const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 15_000;

/** Doubles with each failure. Jittered, so that clients that failed together do not return together. */
export function backoffMs(failures: number, retryAfterMs = 0): number {
  const ceilingMs = Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS);
  return retryAfterMs + (ceilingMs * (1 + Math.random())) / 2;
}

/** Ends early, and without an error, when the signal aborts. */
export function pause(delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : delayMs);
    signal?.addEventListener('abort', end);
  });
}
