import { integer, json, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { code, instant, instantNow } from '../columns.js';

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
