import { index, pgTable } from 'drizzle-orm/pg-core';
import { code, instant } from '../columns.js';
import { users } from './users.js';

export const userTokens = pgTable(
  'user_tokens',
  {
    hash: code().primaryKey(),
    userId: code()
      .notNull()
      .references(() => users.id, { onDelete: 'cascade' }),
    /** No foreign key, as an app registers its device with the token. A trigger on `devices` ends the token. */
    deviceId: code(),
    expiresAt: instant().notNull(),
  },
  (table) => [index('user_tokens_by_user').on(table.userId), index('user_tokens_by_age').on(table.expiresAt)],
);
