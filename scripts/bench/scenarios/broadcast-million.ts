import type { Bench } from '../bench.js';
import { measureBroadcast } from '../broadcast-run.js';

export const long = true;

export const run = (bench: Bench) => measureBroadcast(bench, bench.size(1_000_000));
