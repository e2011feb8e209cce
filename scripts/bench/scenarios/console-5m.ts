import type { Bench } from '../bench.js';
import { measureConsole } from '../console-queries.js';

export const long = true;

export const run = (bench: Bench) => measureConsole(bench, bench.size(5_000_000));
