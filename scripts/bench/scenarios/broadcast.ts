import type { Bench } from '../bench.js';
import { measureBroadcast } from '../broadcast-run.js';

export const run = (bench: Bench) => measureBroadcast(bench, bench.size(100_000));
