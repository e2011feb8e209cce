import type { Db } from '#libs/db/database';
import type { Transition } from './transitions.js';

export async function tallyOutcomes(_tx: Db, _applied: Transition[]): Promise<void> {}
