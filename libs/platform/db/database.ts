import { type SQL, sql } from 'drizzle-orm';
import { drizzle, type NodePgDatabase } from 'drizzle-orm/node-postgres';
import type { Pool } from 'pg';
import { sleep } from '#libs/platform/runtime/waiting';
import type { ConnectionPool, Queryable, Session } from './connection.js';
import { isDeadlock, isMissingReference } from './faults.js';
import { rowsAsObjects } from './rows.js';
import { statementOf } from './statement-text.js';

/** The database, or an open transaction on it. */
export interface Db {
  /** Runs SQL whose locking or plan matters. Rows come back under the names that it gives its columns. */
  query<Row = never>(statement: SQL): Promise<Row[]>;
  /**
   * Runs SQL whose rows are not needed. In a transaction it does not wait for the answer, so that it shares a
   * round trip with what follows; its error fails the transaction.
   */
  execute(statement: SQL): Promise<void>;
  /**
   * The same database, but its statements are prepared. Use it for the few statements that run for every message and
   * look rows up by key, so that one plan suits any parameters. For a lone event, planning them costs more than running
   * them.
   */
  readonly hot: Db;
  /** The query builder, for ordinary work. */
  readonly orm: NodePgDatabase;
  /**
   * Commits the work as one, running it again if it loses a race. Inside a transaction it joins that one.
   * The work must use only `tx`: the embedded engine has one connection, and anything else would wait for ever.
   */
  transaction<Result>(work: (tx: Db) => Promise<Result>, options?: TransactionOptions): Promise<Result>;
  /** Runs once the surrounding transaction has committed, or at once if there is none. */
  afterCommit(action: () => void): void;
  /** Runs if the surrounding transaction fails. If its commit went unanswered, it may have committed all the same. */
  afterFailure(action: () => void): void;
  /** Publishes a wake-up signal to every process, after the commit. */
  announce(topic: string, payload?: string): void;
}

type Publish = (topic: string, payload?: string) => void;

interface TransactionOptions {
  /** Set it to false for bookkeeping that recovery would redo. The commit then does not wait for the disk. */
  durable?: boolean;
}

const MAX_DEADLOCK_RETRIES = 5;
const MAX_PREPARED_STATEMENTS = 200;

// The timeouts are set in each transaction, because a pooler shares sessions between clients.
const BEGIN = `begin; set local statement_timeout = '30s'; set local lock_timeout = '10s'; set local jit = off`;

const statementNames = new Map<string, string>();

function nameOf(text: string): string | undefined {
  if (!statementNames.has(text) && statementNames.size < MAX_PREPARED_STATEMENTS)
    statementNames.set(text, `belfry_${statementNames.size}`);
  return statementNames.get(text);
}

function run<Row>(connection: Queryable, statement: SQL, prepare: boolean): Promise<Row[]> {
  const { text, params } = statementOf(statement);
  return connection
    .query({ text, name: prepare ? nameOf(text) : undefined, rowMode: 'array' }, params)
    .then(({ rows, fields }) => rowsAsObjects(fields, rows) as Row[]);
}

const builderOn = (connection: Queryable) => drizzle({ client: connection as Pool, casing: 'snake_case' });

/**
 * Runs work again that lost a race: after a deadlock, and once after a row that it refers to was deleted under it. The
 * second run sees that the row is gone.
 */
async function retryingRaces<Result>(work: () => Promise<Result>): Promise<Result> {
  for (let retries = 0; ; retries++) {
    try {
      return await work();
    } catch (error) {
      if (isMissingReference(error) && retries === 0) continue;
      if (!isDeadlock(error) || retries === MAX_DEADLOCK_RETRIES) throw error;
      await sleep(Math.random() * 20 * 2 ** retries);
    }
  }
}

class Transaction implements Db {
  readonly committed: (() => void)[] = [];
  readonly failed: (() => void)[] = [];
  private failure?: unknown;
  private builder?: NodePgDatabase;
  private corked = false;
  private readonly unanswered: Promise<unknown>[] = [];

  constructor(
    private readonly connection: Session,
    private readonly publish: Publish,
    private readonly prepare: boolean,
  ) {}

  /** Whether a transaction prepares its statements is decided when it begins, and cannot change. */
  get hot(): Db {
    return this;
  }

  get orm() {
    return (this.builder ??= builderOn(this.connection));
  }

  query<Row>(statement: SQL) {
    return run<Row>(this.sharingOneWrite(), statement, this.prepare);
  }

  execute(statement: SQL) {
    this.unawaited(this.query(statement));
    return Promise.resolve();
  }

  begin(statement: string): void {
    this.unawaited(this.sharingOneWrite().query(statement));
  }

  async commit(): Promise<void> {
    await Promise.all([this.connection.query('commit'), ...this.unanswered]);
    // After a failed statement PostgreSQL treats `commit` as `rollback` and reports no error, so one is thrown here.
    if (this.failure) throw new Error('The transaction was rolled back.');
  }

  /** The first error of the transaction. Later ones say only that the transaction is aborted. */
  async firstFailure(): Promise<unknown> {
    await Promise.all(this.unanswered);
    return this.failure;
  }

  private unawaited(answer: Promise<unknown>): void {
    this.unanswered.push(answer.catch((error: unknown) => (this.failure ??= error)));
  }

  /** Makes the statements of one synchronous run go out in one packet, so that they wake the server only once. */
  private sharingOneWrite(): Session {
    const stream = this.connection.connection?.stream;
    if (stream && !this.corked) {
      this.corked = true;
      stream.cork();
      process.nextTick(() => {
        this.corked = false;
        stream.uncork();
      });
    }
    return this.connection;
  }

  transaction<Result>(work: (tx: Db) => Promise<Result>): Promise<Result> {
    return work(this);
  }

  afterCommit(action: () => void) {
    this.committed.push(action);
  }

  afterFailure(action: () => void) {
    this.failed.push(action);
  }

  announce(topic: string, payload?: string) {
    this.afterCommit(() => this.publish(topic, payload));
  }
}

export class Database implements Db {
  readonly hot: Db;
  readonly orm: NodePgDatabase;

  /** @param idleLimitMs How long a frozen process may hold a transaction's locks. */
  constructor(
    private readonly pool: ConnectionPool,
    readonly announce: Publish,
    private readonly idleLimitMs?: number,
    private readonly prepare = false,
  ) {
    this.hot = pool.preparing ? new Database(pool.preparing, announce, idleLimitMs, true) : this;
    this.orm = builderOn(pool);
  }

  query<Row>(statement: SQL) {
    return retryingRaces(() => run<Row>(this.pool, statement, this.prepare));
  }

  async execute(statement: SQL) {
    await this.query(statement);
  }

  transaction<Result>(work: (tx: Db) => Promise<Result>, { durable = true }: TransactionOptions = {}) {
    const idleLimit = this.idleLimitMs
      ? `; set local idle_in_transaction_session_timeout = ${this.idleLimitMs}`
      : '';
    const begin = `${BEGIN}${idleLimit}${durable ? '' : '; set local synchronous_commit = off'}`;
    return retryingRaces(async () => {
      const connection = await this.pool.connect();
      const tx = new Transaction(connection, this.announce, this.prepare);
      let result: Result;
      let broken = false;
      try {
        tx.begin(begin);
        result = await work(tx);
        await tx.commit();
      } catch (error) {
        await connection.query('rollback').catch(() => (broken = true));
        for (const action of tx.failed) action();
        throw (await tx.firstFailure()) ?? error;
      } finally {
        connection.release(broken);
      }
      for (const action of tx.committed) action();
      return result;
    });
  }

  afterCommit(action: () => void) {
    action();
  }

  afterFailure() {}
}

/** A list as one parameter, however long: `id = any(${bigints(ids)})`. */
export const bigints = (ids: readonly number[]) => sql`${`{${ids.join()}}`}::bigint[]`;
export const texts = (values: readonly (string | null)[]) => sql`${sql.param(values)}::text[]`;

/** Hides a list's length from the planner, which would plan a prepared statement afresh for every short list. */
export const ofAnyLength = (list: SQL) => sql`coalesce((select ${list}))`;

/** Rows as one parameter, for `json_to_recordset`. */
export const jsonRows = (rows: readonly object[]) => sql`${JSON.stringify(rows)}::json`;

/** A time as epoch milliseconds, which is quicker to read than a `Date`. */
export const epochMs = (time: SQL) => sql`(date_part('epoch', ${time}) * 1000)`;

/** Ids for rows about to be inserted, in rising order. */
export async function reserveIds(db: Db, table: string, count: number): Promise<number[]> {
  const [row] = await db.query<{ ids: number[] }>(
    sql`select json_agg(nextval(${`${table}_id_seq`}::regclass)) as ids from generate_series(1, ${count}::int)`,
  );
  return row?.ids ?? [];
}

/** Takes a named lock until the transaction ends. */
export async function lockUntilCommit(tx: Db, name: string): Promise<void> {
  await tx.query(sql`select pg_advisory_xact_lock(hashtextextended(${name}, 0))`);
}
