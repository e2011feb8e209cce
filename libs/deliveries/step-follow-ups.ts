import type { Db } from '#libs/db/database';
import { fireFallbacks } from './fallbacks.js';
import type { Transition } from './transitions.js';

/** What changes of state mean for other deliveries. None of it runs a statement for a plain step. */
export async function followUpSteps(tx: Db, applied: Transition[]): Promise<void> {
  await fireFallbacks(tx, applied);
}
