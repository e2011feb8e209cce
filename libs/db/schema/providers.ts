import { integer, json, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import type { ChannelName } from '#libs/contracts/channels';
import { code, instant, instantNow } from '../columns.js';

/** What the workers are configured with, and every endpoint. Credentials are never stored here. */
export const providers = pgTable(
  'providers',
  {
    channel: code().notNull().$type<ChannelName>(),
    name: code().notNull(),
    type: text().notNull(),
    /** Its place in the failover order. */
    position: integer().notNull().default(0),
    disabledAt: instant(),
    lastError: text(),
    lastErrorAt: instant(),
  },
  (table) => [primaryKey({ columns: [table.channel, table.name] })],
);

/** A provider or endpoint that is failing. It has no row while it is well. */
export const circuits = pgTable(
  'circuits',
  {
    channel: code().notNull(),
    provider: code().notNull(),
    failures: integer().notNull(),
    /** When the next probe may go. */
    openUntil: instant().notNull(),
    cause: text().notNull(),
    lastError: text().notNull(),
    openedAt: instantNow(),
  },
  (table) => [primaryKey({ columns: [table.channel, table.provider] })],
);

/** Rate limits are counted here and not in Redis, so that emptying Redis lets no burst through. */
export const rateBuckets = pgTable('rate_buckets', { key: code().primaryKey(), bucket: json() });
