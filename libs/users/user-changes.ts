import type { Db } from '#libs/db/database';

export interface UserChanges {
  /** Users whose time zone was set, changed or cleared. */
  rezoned: string[];
}

/** Tells the rest of Belfry, in the transaction that changed the users. */
export function afterUsersChanged(tx: Db, { rezoned }: UserChanges): Promise<void> {
  if (rezoned.length > 0) tx.announce('rezoned');
  return Promise.resolve();
}
