import type { Bench } from '../bench.js';
import { measureConsole } from '../console-queries.js';

export const run = (bench: Bench) => measureConsole(bench, bench.size(500_000));
