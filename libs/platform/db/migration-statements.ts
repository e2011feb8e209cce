import type { PgQueryable } from 'bullmq';
import { distinct, groupBy, only } from '#libs/platform/runtime/collections';
import { createStatement, indexCreatedBy, indexDroppedBy } from './declared-indexes.js';

/** A table up to this size is indexed within the migration, which takes some milliseconds. */
const SMALL_TABLE_BYTES = 1024 * 1024;
/** While a migration waits for a table, every other use of that table waits behind it. */
export const LOCK_TIMEOUT_MS = 200;

// These match the statements as drizzle-kit writes them.
const CREATE_TABLE = /^\s*CREATE TABLE "(\w+)"/;
const ALTER_TABLE = /^\s*ALTER TABLE "(\w+)"/;
const REFERENCES = /REFERENCES "public"\."(\w+)"/;
const ADD_COLUMN = /^\s*ALTER TABLE "\w+" ADD COLUMN /;

const tableChangedBy = (statement: string) =>
  ALTER_TABLE.exec(statement)?.[1] ?? indexCreatedBy(statement)?.table;

/** The statements that add a column or an index to a table that is there already, for each such table. */
export function additionsByTable(statements: string[]): Map<string | undefined, string[]> {
  const newTables = new Set(statements.map((statement) => CREATE_TABLE.exec(statement)?.[1]).filter(Boolean));
  const dropped = new Set(statements.map(indexDroppedBy));
  const isAddition = (statement: string) => {
    const index = indexCreatedBy(statement);
    // An index that replaces one of the same name must come after the statement that drops that one.
    return index ? !dropped.has(index.name) : ADD_COLUMN.test(statement);
  };
  return groupBy(
    statements.filter((statement) => isAddition(statement) && !newTables.has(tableChangedBy(statement))),
    tableChangedBy,
  );
}

/**
 * Takes the weakest lock that keeps vacuuming off the tables to be changed, and off those that a new foreign key refers to.
 * Reads and writes pass it, so it can wait for longer than the second after which autovacuum gives way.
 */
async function displaceVacuum(session: PgQueryable, statements: string[]): Promise<void> {
  const tables = statements.flatMap((statement) => [
    tableChangedBy(statement),
    REFERENCES.exec(statement)?.[1],
  ]);
  const { rows } = await session.query<{ name: string }>(
    'select name from unnest($1::text[]) as name where to_regclass(quote_ident(name)) is not null',
    [distinct(tables.filter(Boolean))],
  );
  await session.query(`set local lock_timeout = '3s'`);
  for (const { name } of rows) await session.query(`lock table "${name}" in share update exclusive mode`);
}

/** Runs the statement, unless it would index a large table. An addition that an earlier try made is passed over. */
async function applyStatement(session: PgQueryable, statement: string, embedded: boolean): Promise<unknown> {
  const dropped = indexDroppedBy(statement);
  // The index may never have been built.
  if (dropped) return session.query(`drop index if exists "${dropped}"`);
  const index = indexCreatedBy(statement);
  if (!index) return session.query(statement.replace(ADD_COLUMN, '$&IF NOT EXISTS '));
  const { rows } = await session.query<{ small: boolean }>(
    `select pg_relation_size(quote_ident($1)) <= ${SMALL_TABLE_BYTES} as small`,
    [index.table],
  );
  if (embedded || only(rows).small) return session.query(createStatement(index, false));
}

export async function applyStatements(
  session: PgQueryable,
  statements: string[],
  embedded: boolean,
): Promise<void> {
  await displaceVacuum(session, statements);
  await session.query(`set local lock_timeout = ${LOCK_TIMEOUT_MS}`);
  for (const statement of statements) await applyStatement(session, statement, embedded);
}
