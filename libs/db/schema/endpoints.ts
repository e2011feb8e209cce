import { pgTable, text } from 'drizzle-orm/pg-core';
import { code, instant, instantNow } from '../columns.js';

export const endpoints = pgTable('endpoints', {
  id: code().primaryKey(),
  url: text().notNull(),
  sealedSecret: text().notNull(),
  disabledAt: instant(),
  updatedAt: instantNow(),
});
