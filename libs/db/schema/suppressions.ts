import { pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import type { ChannelName } from '#libs/contracts/channels';
import { code, instantNow } from '../columns.js';

/** Addresses that nothing is sent to. They are stored in lower case. */
export const suppressions = pgTable(
  'suppressions',
  {
    channel: code().notNull().$type<ChannelName>(),
    address: code().notNull(),
    reason: text().notNull(),
    createdAt: instantNow(),
  },
  (table) => [primaryKey({ columns: [table.channel, table.address] })],
);
