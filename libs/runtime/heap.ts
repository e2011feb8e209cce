import { setFlagsFromString } from 'node:v8';

let capped = false;

/**
 * Call it before streaming millions of rows. Their batches outlive the young generation, and V8 would let that
 * garbage grow to several times the live heap before collecting it. It holds for the rest of the process's life.
 */
export function capHeapGrowth(): void {
  if (!capped) setFlagsFromString('--heap-growing-percent=50');
  capped = true;
}
