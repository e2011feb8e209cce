import type { Bench } from '../bench.js';
import { measureReading } from '../inbox-reading.js';

export const long = true;

export const run = (bench: Bench) => measureReading(bench, 1_000_000);
