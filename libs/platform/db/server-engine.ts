import type pg from 'pg';
import { type Logger, throttledWarning } from '#libs/platform/runtime/logger';
import type { Settings } from '#libs/platform/runtime/settings';
import { type ConnectionPool, type Engine, poolOf, rowTypes } from './connection.js';
import { DeadConnections } from './dead-connections.js';
import { PoolShares } from './pool-shares.js';
import { waysToConnect } from './postgres-url.js';
import { ReadOnlySessions } from './read-only-sessions.js';
import { sharesSessions } from './shared-sessions.js';
import { TlsNegotiation } from './tls-negotiation.js';

export const URGENT_CONNECTIONS = 4;
// On BullMQ's PostgreSQL backend each worker holds one of these to listen on.
export const DIRECT_CONNECTIONS = 24;

const CONNECTION_WAIT_MS = 5000;
const PLAN_LIFETIME_MS = 1000;

/**
 * Session settings for Belfry's work. One that the URL itself makes, or that the server was built without, is left as
 * it is. Every list of ids in the backlog is compressed, which LZ4 does many times faster than PostgreSQL's default.
 */
const WORK_SETTINGS = `
  select set_config(name, value, false)
  from (values ('jit', 'off'), ('statement_timeout', '30s'), ('default_toast_compression', 'lz4')) as ours (name, value)
  join pg_settings using (name) where source <> 'client' and (enumvals is null or value = any(enumvals))`;

/**
 * Discards prepared plans from time to time. A plan made while a table was small would keep scanning it as it grows.
 */
function withShortLivedPlans(pool: pg.Pool): ConnectionPool {
  const plannedAt = new WeakMap<pg.PoolClient, number>();
  async function connect(): Promise<pg.PoolClient> {
    const client = await pool.connect();
    if (performance.now() - (plannedAt.get(client) ?? -Infinity) >= PLAN_LIFETIME_MS) {
      plannedAt.set(client, performance.now());
      // The error can be ignored: if the connection is broken, the caller's own statement fails too.
      client.query('discard plans').catch(() => undefined);
    }
    return client;
  }
  return poolOf(connect);
}

/** @param silenceMs How long a statement may go unanswered before its connection is checked for being half-open. */
export function connectToServer(
  { url, directUrl, poolSize, tlsVariables = {} }: NonNullable<Settings['postgres']>,
  silenceMs: number,
  log: Logger,
  setting: 'DATABASE_URL' | 'DATABASE_REPLICA_URL' = 'DATABASE_URL',
): Engine {
  const warn = throttledWarning(log, 'A PostgreSQL connection was lost');
  const base = { application_name: 'belfry', connectionTimeoutMillis: CONNECTION_WAIT_MS };
  const server = new TlsNegotiation(waysToConnect(setting, url, tlsVariables));
  const directServer = directUrl
    ? new TlsNegotiation(waysToConnect('DATABASE_DIRECT_URL', directUrl, tlsVariables))
    : server;
  const silenceProbes = server.createPool({ ...base, query_timeout: CONNECTION_WAIT_MS }, () => undefined);
  const deadConnections = new DeadConnections(silenceProbes, silenceMs, log);
  const readOnlySessions = new ReadOnlySessions();
  const keepingAlive = { idleTimeoutMillis: 60_000, keepAlive: true, keepAliveInitialDelayMillis: 10_000 };
  const open = (target: TlsNegotiation, config: pg.PoolConfig) =>
    target
      .createPool({ ...base, ...keepingAlive, ...config }, (client) => {
        deadConnections.watch(client);
        if (setting === 'DATABASE_URL') readOnlySessions.watch(client);
        // The pool listens only while a client is idle; an error on a borrowed one would end the process.
        client.on('error', warn);
      })
      .on('error', warn);

  // Settings are made by a statement, because poolers refuse them as start-up parameters.
  const probePool = open(directServer, { max: 1 });
  let probe: Promise<boolean> | undefined;
  let isShared = false;
  const settingUp = (statement: string) => ({
    onConnect: (async (client: pg.ClientBase) => {
      isShared = await (probe ??= sharesSessions(client, probePool).catch((error: unknown) => {
        probe = undefined;
        throw error;
      }));
      if (!isShared) await client.query(statement);
    }) as (client: pg.ClientBase) => void,
  });

  // Behind a transaction pooler, transactions make their own settings, and the client's timeout covers the rest.
  const ours = { types: rowTypes, pipeline: true, query_timeout: 35_000 };
  const openForWork = (max: number) => {
    if (directUrl) return open(server, { ...ours, max });
    const pool = open(server, { ...ours, ...settingUp(WORK_SETTINGS), max });
    const preparing = withShortLivedPlans(pool);
    return Object.defineProperty(pool, 'preparing', { get: () => (isShared ? undefined : preparing) });
  };
  const pool = openForWork(poolSize);
  const urgentPool = openForWork(URGENT_CONNECTIONS);
  const directPool = open(directServer, {
    ...settingUp('set search_path = bullmq'),
    max: DIRECT_CONNECTIONS,
  });
  for (const each of [pool, urgentPool, directPool]) readOnlySessions.retireFrom(each);
  // Each BullMQ queue and worker adds a listener of its own.
  directPool.setMaxListeners(0);
  const shares = new PoolShares(pool, poolSize, CONNECTION_WAIT_MS);
  const urgentShares = new PoolShares(urgentPool, URGENT_CONNECTIONS, CONNECTION_WAIT_MS);
  return {
    pool,
    urgentPool,
    openShare: () => ({ pool: shares.open(), urgentPool: urgentShares.open() }),
    directPool,
    async close() {
      await Promise.all([pool.end(), urgentPool.end(), directPool.end(), probePool.end()]);
      await deadConnections.stop();
    },
  };
}
