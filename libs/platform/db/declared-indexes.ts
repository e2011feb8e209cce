import type { MigrationMeta } from 'drizzle-orm/migrator';

/** An index as a migration declares it. */
export interface DeclaredIndex {
  name: string;
  table: string;
  unique: boolean;
  /** What follows the table's name, from `USING` on. */
  definition: string;
}

// These match the statements as drizzle-kit writes them.
const CREATE_INDEX = /^\s*CREATE (UNIQUE )?INDEX (?:CONCURRENTLY )?"(\w+)" ON "(\w+)" (USING .+);\s*$/;
const DROP_INDEX = /^\s*DROP INDEX "(\w+)";\s*$/;

export function indexCreatedBy(statement: string): DeclaredIndex | undefined {
  const [, unique, name, table, definition] = CREATE_INDEX.exec(statement) ?? [];
  return name && table && definition ? { name, table, definition, unique: Boolean(unique) } : undefined;
}

export const indexDroppedBy = (statement: string) => DROP_INDEX.exec(statement)?.[1];

export const createStatement = ({ name, table, unique, definition }: DeclaredIndex, concurrently: boolean) =>
  `create ${unique ? 'unique ' : ''}index ${concurrently ? 'concurrently ' : ''}if not exists "${name}" on public."${table}" ${definition}`;

/** The indexes that a database should have once it has had these migrations. */
export function declaredIndexes(migrations: MigrationMeta[]): DeclaredIndex[] {
  const indexes = new Map<string, DeclaredIndex>();
  for (const statement of migrations.flatMap(({ sql }) => sql)) {
    const created = indexCreatedBy(statement);
    const dropped = indexDroppedBy(statement);
    if (created) indexes.set(created.name, created);
    if (dropped) indexes.delete(dropped);
  }
  return [...indexes.values()];
}

/** An index that is missing, or that PostgreSQL does not use because its build has not ended. */
export interface UnbuiltIndex extends DeclaredIndex {
  /** What PostgreSQL says of the build that is running on the index's table, or null if none is. */
  progress: string | null;
}

interface Connection {
  query(text: string): Promise<{ rows: unknown[] }>;
}

/** Asks PostgreSQL's catalogue, so there is no record of our own that a crash could leave wrong. */
export async function findUnbuilt(connection: Connection, indexes: DeclaredIndex[]): Promise<UnbuiltIndex[]> {
  if (indexes.length === 0) return [];
  // The statement has no parameters. With them it would keep its snapshot until the next statement of its transaction,
  // and a concurrent build waits for every older snapshot. The names hold only letters, digits and underscores.
  const { rows } = await connection.query(`
    select name, (
      select phase || coalesce(', ' || blocks_done * 100 / nullif(blocks_total, 0) || '%', '')
      from pg_stat_progress_create_index where datname = current_database() and relid = to_regclass(parent) limit 1
    ) as progress
    from (values ${indexes.map(({ name, table }) => `('${name}', 'public."${table}"')`).join()}) as declared (name, parent)
    where to_regclass(parent) is not null
      and not exists (select from pg_index where indexrelid = to_regclass(format('public.%I', name)) and indisvalid)`);
  const found = rows as { name: string; progress: string | null }[];
  return indexes.flatMap((index) =>
    found.filter(({ name }) => name === index.name).map(({ progress }) => ({ ...index, progress })),
  );
}

export const describeIndex = ({ name, table, progress }: UnbuiltIndex) =>
  `${name} on ${table}${progress ? ` (${progress})` : ''}`;
