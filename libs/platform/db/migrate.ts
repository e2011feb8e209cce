import { randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import type { PgPool, PgQueryable } from 'bullmq';
import { type MigrationMeta, readMigrationFiles } from 'drizzle-orm/migrator';
import { only } from '#libs/platform/runtime/collections';
import { errorCode, UsageError } from '#libs/platform/runtime/errors';
import { sleep } from '#libs/platform/runtime/waiting';
import { type DeclaredIndex, declaredIndexes, findUnbuilt } from './declared-indexes.js';
import { isDeadlock } from './faults.js';
import { additionsByTable, applyStatements, LOCK_TIMEOUT_MS } from './migration-statements.js';

export const MIGRATIONS_FOLDER = fileURLToPath(new URL('../../migrations', import.meta.url));
const MIN_SERVER_VERSION = 150_000;
const MAX_PAUSE_MS = 3000;
const WAIT_FOR_TABLES_MINUTES = 15;

interface MigrateOptions {
  folder?: string;
  /** The embedded engine has one connection, so nothing could go on beside a build. It builds every index at once. */
  embedded?: boolean;
  /** Is told, in a sentence, when the migration has to wait. */
  report?(this: void, news: string): void;
}

export interface Migrated {
  applied: number;
  installationId: string;
  /** The indexes that are left for `buildIndexes`. */
  unbuilt: DeclaredIndex[];
}

async function checkServer(session: PgQueryable): Promise<void> {
  const { rows } = await session.query<{ version: number; encoding: string }>(
    `select current_setting('server_version_num')::int as version, current_setting('server_encoding') as encoding`,
  );
  const { version, encoding } = only(rows);
  if (version < MIN_SERVER_VERSION)
    throw new UsageError('DATABASE_URL: Belfry needs PostgreSQL 15 or later.');
  if (encoding !== 'UTF8')
    throw new UsageError(`DATABASE_URL: the database's encoding is ${encoding}; Belfry needs UTF8.`);
}

/**
 * Gives the number of migrations that the database has had. They are matched by position and content. Drizzle's own
 * migrator goes by their timestamps, and so passes over one that was written before the last one applied.
 */
async function countApplied(session: PgQueryable, migrations: MigrationMeta[]): Promise<number> {
  await session.query(`create table if not exists belfry_migrations (
    position integer primary key, hash text not null, applied_at timestamptz not null default now())`);
  const { rows: applied } = await session.query<{ hash: string }>(
    'select hash from belfry_migrations order by position',
  );
  const changed = migrations.findIndex(({ hash }, position) => hash !== (applied[position]?.hash ?? hash));
  if (changed >= 0)
    throw new UsageError(
      `Migration ${changed} is not the one that this database has had. Nothing was changed.`,
    );
  return applied.length;
}

/** Runs the work in a transaction, under a lock that other starting processes wait for. */
async function underLock<Result>(pool: PgPool, work: (session: PgQueryable) => Promise<Result>) {
  const session = await pool.connect();
  try {
    await checkServer(session);
    await session.query('begin');
    await session.query(`select pg_advisory_xact_lock(hashtextextended('belfry migrations', 0))`);
    await session.query('set local search_path = public');
    const result = await work(session);
    await session.query('commit');
    return result;
  } catch (error) {
    await session.query('rollback').catch(() => undefined);
    throw error;
  } finally {
    session.release();
  }
}

/** Applies and records the migrations after the first `had`, apart from the statements that are `done`. */
async function finish(
  session: PgQueryable,
  migrations: MigrationMeta[],
  { had, done, embedded }: { had: number; done: Set<string>; embedded: boolean },
): Promise<Migrated> {
  for (const [position, { hash, sql }] of [...migrations.entries()].slice(had)) {
    const left = sql.filter((statement) => !done.has(statement));
    await applyStatements(session, left, embedded);
    await session.query('insert into belfry_migrations (position, hash) values ($1, $2)', [position, hash]);
  }
  await session.query('insert into installation (id) values ($1) on conflict do nothing', [
    randomBytes(6).toString('hex'),
  ]);
  const { rows } = await session.query<{ id: string }>('select id from installation');
  // A database with more migrations than this release knows is fine: the previous release keeps running during an
  // upgrade. It leaves the indexes to the newer release, which may have dropped some.
  const isOurs = had <= migrations.length && !embedded;
  const unbuilt = isOurs ? await findUnbuilt(session, declaredIndexes(migrations)) : [];
  return { applied: Math.max(0, migrations.length - had), installationId: only(rows).id, unbuilt };
}

/** Makes a function that runs a transaction. If a table is in use, it lets the others work and then tries again. */
function patiently(report: MigrateOptions['report']) {
  const giveUpAt = performance.now() + WAIT_FOR_TABLES_MINUTES * 60_000;
  return async <Result>(transaction: () => Promise<Result>): Promise<Result> => {
    for (let tries = 1; ; tries++) {
      try {
        return await transaction();
      } catch (error) {
        if (errorCode(error) !== '55P03' && !isDeadlock(error)) throw error;
      }
      const cause = 'A long transaction, such as a backup, is using a table that the migration changes.';
      if (performance.now() > giveUpAt)
        throw new UsageError(
          `${cause} It did not end in ${WAIT_FOR_TABLES_MINUTES} minutes. The running release is not affected, so try again later.`,
        );
      if (tries === 2) report?.(`${cause} Waiting for it to end.`);
      await sleep(Math.min(MAX_PAUSE_MS, LOCK_TIMEOUT_MS * 2 ** tries));
    }
  };
}

/**
 * Brings the tables up to date. Each existing table first gains its columns and indexes in a transaction of its own,
 * and one last transaction does the rest. A transaction that held one busy table while it waited for another would
 * rarely get through, because those who use the second are often waiting for the first.
 */
export async function migrate(
  pool: PgPool,
  { folder = MIGRATIONS_FOLDER, embedded = false, report }: MigrateOptions = {},
): Promise<Migrated> {
  const migrations = readMigrationFiles({ migrationsFolder: folder });
  const inTurn = patiently(report);
  const done = new Set<string>();
  const nextStep = async (session: PgQueryable) => {
    const had = await countApplied(session, migrations);
    const left = migrations.slice(had).flatMap(({ sql }) => sql.filter((statement) => !done.has(statement)));
    const [additions] = embedded ? [] : additionsByTable(left).values();
    if (!additions) return finish(session, migrations, { had, done, embedded });
    await applyStatements(session, additions, embedded);
    return additions;
  };
  for (;;) {
    const outcome = await inTurn(() => underLock(pool, nextStep));
    if (!Array.isArray(outcome)) return outcome;
    for (const statement of outcome) done.add(statement);
  }
}
