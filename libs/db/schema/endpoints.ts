import { pgTable, text } from 'drizzle-orm/pg-core';
import { code, instant, instantNow } from '../columns.js';

export const endpoints = pgTable('endpoints', {
  id: code().primaryKey(),
  url: text().notNull(),
  sealedSecret: text().notNull(),
  /** Patterns of Belfry's own events that it is told of. */
  events: text().array().notNull().default([]),
  disabledAt: instant(),
  updatedAt: instantNow(),
});
