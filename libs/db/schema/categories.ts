import { json, pgTable } from 'drizzle-orm/pg-core';
import type { CategoryInput } from '#libs/contracts/categories';
import { code, instantNow } from '../columns.js';

/** Labels only: a category exists as soon as a workflow names it. */
export const categories = pgTable('categories', {
  key: code().primaryKey(),
  wording: json().notNull().$type<CategoryInput>(),
  updatedAt: instantNow(),
});
