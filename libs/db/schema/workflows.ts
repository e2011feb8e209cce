import { integer, json, pgTable, primaryKey } from 'drizzle-orm/pg-core';
import type { WorkflowDefinition } from '#libs/contracts/workflows';
import { code, instant, instantNow } from '../columns.js';

export const workflows = pgTable('workflows', {
  key: code().primaryKey(),
  version: integer().notNull(),
  /** The row stays, so that version numbers never repeat and a deleted built-in does not come back. */
  deletedAt: instant(),
});

/** Never changed once written, so any process may cache it. */
export const workflowVersions = pgTable(
  'workflow_versions',
  {
    key: code().notNull(),
    version: integer().notNull(),
    definition: json().notNull().$type<WorkflowDefinition>(),
    createdAt: instantNow(),
  },
  (table) => [primaryKey({ columns: [table.key, table.version] })],
);
