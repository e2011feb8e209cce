import { pgTable, primaryKey, unique } from 'drizzle-orm/pg-core';
import { code, instantNow } from '../columns.js';
import { users } from './users.js';

export const devices = pgTable(
  'devices',
  {
    userId: code()
      .notNull()
      .references(() => users.id, { onDelete: 'cascade' }),
    id: code().notNull(),
    provider: code().notNull(),
    app: code(),
    token: code().notNull(),
    registeredAt: instantNow(),
  },
  (table) => [
    primaryKey({ columns: [table.userId, table.id] }),
    unique('devices_by_token').on(table.token, table.provider),
  ],
);
