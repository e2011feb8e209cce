import { hash, timingSafeEqual } from 'node:crypto';

/** Takes the same time wherever the two differ. They are hashed, because `timingSafeEqual` needs equal lengths. */
export const isSameSecret = (given: string, expected: string) =>
  timingSafeEqual(hash('sha256', given, 'buffer'), hash('sha256', expected, 'buffer'));
