import type { Bench } from './bench.js';

export interface Run {
  name: string;
  rate: number;
  peakMb: number;
}

/** With more data, throughput must stay within a fifth of what it was, and so must memory. */
export function reportGrowth(bench: Bench, small: Run, large: Run): void {
  for (const { name, rate } of [small, large]) bench.report({ name, value: rate, unit: '/s' });
  bench.report({ name: '  against the first', value: large.rate / small.rate, unit: 'times', atLeast: 0.8 });
  bench.report({ name: 'Peak memory in the first', value: small.peakMb, unit: 'MB' });
  bench.report({ name: 'Peak memory in the second', value: large.peakMb, unit: 'MB' });
  bench.report({
    name: '  against the first',
    value: large.peakMb / small.peakMb,
    unit: 'times',
    atMost: 1.2,
  });
}
