import { json, pgTable } from 'drizzle-orm/pg-core';
import type { Layout } from '#libs/contracts/layouts';
import { code, instantNow } from '../columns.js';

export const layouts = pgTable('layouts', {
  key: code().primaryKey(),
  definition: json().notNull().$type<Layout>(),
  updatedAt: instantNow(),
});
