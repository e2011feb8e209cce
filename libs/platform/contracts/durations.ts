const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;

/** The intervals by which the API can group counts. */
export const INTERVAL_MS = { minute: UNIT_MS.m, hour: UNIT_MS.h, day: UNIT_MS.d };

export const DURATION_PATTERN = /^(\d{1,12})(ms|s|m|h|d)$/;

/** Milliseconds in a duration such as `30s`; NaN for anything else. */
export function durationMs(text: string): number {
  const match = DURATION_PATTERN.exec(text);
  return match ? Number(match[1]) * UNIT_MS[match[2] as keyof typeof UNIT_MS] : NaN;
}

/** The shortest exact spelling of a whole number of milliseconds. */
export function formatDuration(ms: number): string {
  const [unit, size] = Object.entries(UNIT_MS).find(([, size]) => ms >= size && ms % size === 0) ?? ['ms', 1];
  return `${ms / size}${unit}`;
}
