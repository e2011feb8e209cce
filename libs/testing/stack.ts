import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Cluster, Redis } from 'ioredis';
import pg from 'pg';
import { stringify } from 'yaml';
import type { DeliveryView } from '#libs/pipeline/deliveries/routes';
import type { EventReport } from '#libs/pipeline/events/view-schemas';
import type { JsonObject } from '#libs/platform/contracts/primitives';
import { chunksOf, groupBy, only } from '#libs/platform/runtime/collections';
import { ROUTE_GROUPS } from '#libs/product/routes';
import { ApiClient } from './api-client.js';
import { Program } from './programs.js';
import { eventually } from './waiting.js';

export const PROJECT_ROOT = dirname(createRequire(import.meta.url).resolve('#package'));
export const CLI = join(PROJECT_ROOT, 'dist/services/cli/main.js');
export const ADMIN_KEY = 'an-admin-key-for-the-tests-only';

/** The three ways to run. */
export type Mode = 'embedded' | 'postgres' | 'redis';
type Variables = Record<string, string | undefined>;

export interface StackOptions {
  mode?: Mode;
  env?: Variables;
  /** The content of `BELFRY_CONFIG`. */
  config?: object;
  /** Servers of the caller's own, in place of those that all tests share. */
  postgresUrl?: string;
  redisUrl?: string;
  /** A script to run in place of the `belfry` command. */
  command?: string;
}

export type BelfryProcess = Program & { url: string; services: string[]; api: ApiClient };

const ROUTES = Object.values(ROUTE_GROUPS)
  .flatMap((routes) => Object.values(routes))
  .map((route) => ({ ...route, pattern: new RegExp(`^${route.path.replace(/\{\w+\}/g, '[^/?]+')}(\\?|$)`) }));

export async function querySql<Row = JsonObject>(
  url: string,
  text: string,
  values?: unknown[],
): Promise<Row[]> {
  const client = new pg.Client(url).on('error', () => undefined);
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows as Row[];
}

/** One installation of Belfry with a database of its own, run as real processes. */
export class Stack {
  readonly folder = mkdtempSync(join(tmpdir(), 'belfry-test-'));
  readonly processes: BelfryProcess[] = [];
  /** Sends each call to a running process that has its service, as the gateway would. */
  readonly api = new ApiClient((method, path) => this.urlFor(method, path), ADMIN_KEY);
  readonly env: Variables;
  private readonly database = `belfry_${randomBytes(6).toString('hex')}`;
  private readonly serverUrl: string | undefined;
  /** The script that runs as the `belfry` command. A test of an upgrade changes it. */
  command: string;

  private constructor({ mode = 'redis', env, config, postgresUrl, redisUrl, command = CLI }: StackOptions) {
    this.command = command;
    this.serverUrl = mode === 'embedded' ? undefined : (postgresUrl ?? process.env.TEST_DATABASE_URL);
    if (mode !== 'embedded' && !this.serverUrl)
      throw new Error('There is no test database. Run the tests through `npm test`.');
    if (config) writeFileSync(join(this.folder, 'belfry.yaml'), stringify(config));
    const databaseAt = (url?: string) => url && Object.assign(new URL(url), { pathname: this.database }).href;
    // `npm run test:matrix` puts a pooler before the shared PostgreSQL, and makes the shared Redis a Cluster.
    const poolerUrl = this.serverUrl && !postgresUrl ? process.env.TEST_POOLER_URL : undefined;
    const clusterNodes = mode === 'redis' && !redisUrl ? process.env.TEST_REDIS_CLUSTER_NODES : undefined;
    // Nothing is inherited, so a developer's own provider settings can never reach a test.
    this.env = {
      PATH: process.env.PATH,
      PORT: '0',
      BELFRY_API_KEY: ADMIN_KEY,
      BELFRY_SECRET: 'a-secret-for-the-tests-only-0123',
      BELFRY_CONFIG: config && 'belfry.yaml',
      DATABASE_URL: databaseAt(poolerUrl ?? this.serverUrl),
      DATABASE_DIRECT_URL: poolerUrl && databaseAt(this.serverUrl),
      REDIS_CLUSTER_NODES: clusterNodes,
      REDIS_URL: mode === 'redis' ? (redisUrl ?? process.env.TEST_REDIS_URL) : undefined,
      ...env,
    };
  }

  static async create(options: StackOptions = {}): Promise<Stack> {
    const stack = new Stack(options);
    if (stack.serverUrl) await querySql(stack.serverUrl, `create database ${stack.database}`);
    return stack;
  }

  /**
   * Runs the command line in this installation's folder and settings.
   * @param launcher A command that runs it somewhere else, such as `nsenter` with its options.
   */
  cli(args: string[], env: Variables = {}, launcher: string[] = []): Program {
    const url = this.processes.find(({ isRunning }) => isRunning)?.url;
    const [path = '', ...words] = [...launcher, process.execPath, this.command, ...args];
    return new Program(path, words, {
      cwd: this.folder,
      env: { BELFRY_URL: url, ...this.env, ...env },
    });
  }

  /** Starts a process with these services (all, if none is named) and waits until it is ready. */
  async start(names: string[] = [], env: Variables = {}, launcher: string[] = []): Promise<BelfryProcess> {
    const program = this.cli(['start', ...names], env, launcher);
    const ready = await program.line(/"msg":"Ready"/).catch(async (error: unknown) => {
      await program.stop('SIGKILL');
      throw error;
    });
    const { url, services } = JSON.parse(ready) as {
      url: string;
      services: string[];
    };
    const started = Object.assign(program, { url, services, api: new ApiClient(() => url, ADMIN_KEY) });
    this.processes.push(started);
    return started;
  }

  urlFor(method: string, path: string): string {
    const service =
      ROUTES.find((route) => route.method === method && route.pattern.test(path))?.service ?? 'console';
    const running = this.processes.filter(({ isRunning }) => isRunning);
    const chosen = running.find(({ services }) => services.includes(service)) ?? running[0];
    if (!chosen) throw new Error('No Belfry process is running.');
    return chosen.url;
  }

  /** Not on the embedded engine, which only its own process can open. */
  sql<Row = JsonObject>(text: string, values?: unknown[]): Promise<Row[]> {
    return querySql<Row>(this.env.DATABASE_URL ?? 'postgres://the-embedded-engine.invalid', text, values);
  }

  /** Gives the event's id. */
  async publish(event: object): Promise<string> {
    return (await this.api.post<{ id: string }>('/v1/events', event)).id;
  }

  async publishMany(events: object[]): Promise<string[]> {
    const ids: string[] = [];
    for (const chunk of chunksOf(events, 1000)) {
      const { results } = await this.api.post<{ results: { id?: string }[] }>('/v1/events/batch', {
        events: chunk,
      });
      for (const result of results) {
        if (!result.id) throw new Error(`An event was refused: ${JSON.stringify(result)}`);
        ids.push(result.id);
      }
    }
    return ids;
  }

  /** Waits until nothing of the event is pending, and gives its deliveries, oldest first. */
  async settled(eventId: string): Promise<DeliveryView[]> {
    await eventually(async () => {
      const report = await this.api.get<EventReport>(`/v1/events/${eventId}`);
      const ended =
        ['done', 'cancelled'].includes(report.status) && report.progress.finished === report.progress.total;
      if (!ended) throw new Error(`The event has not settled: ${JSON.stringify(report)}`);
    });
    return (await this.api.list<DeliveryView>(`/v1/deliveries?eventId=${eventId}`)).reverse();
  }

  /** Waits until no work is due or in progress. */
  async idle(patienceMs?: number): Promise<void> {
    const pending = 'select id from batches union all select id from backlog where due_at <= now() limit 1';
    await eventually(async () => (await this.sql(pending)).length === 0, patienceMs);
  }

  /** Runs the action with a Redis client and the keys that are this installation's. */
  async withRedisKeys<Result>(
    action: (redis: Redis | Cluster, keys: string[]) => Promise<Result>,
  ): Promise<Result> {
    const { id } = only(await this.sql<{ id: string }>('select id from installation'));
    const { REDIS_URL = 'redis://no-redis.invalid', REDIS_CLUSTER_NODES } = this.env;
    const redis = REDIS_CLUSTER_NODES ? new Cluster(REDIS_CLUSTER_NODES.split(',')) : new Redis(REDIS_URL);
    try {
      await redis.ping();
      const nodes = redis instanceof Cluster ? redis.nodes('master') : [redis];
      const keys = await Promise.all(nodes.map((node) => node.keys(`belfry-${id}:*`)));
      return await action(redis, keys.flat());
    } finally {
      redis.disconnect();
    }
  }

  /** As FLUSHALL, but sparing the other tests that share the server. */
  async emptyRedis(): Promise<void> {
    await this.withRedisKeys((redis, keys) => {
      // A Cluster takes several keys in one command only if they share a hash tag.
      const groups = groupBy(keys, (key) => (redis.isCluster ? /\{.*?\}/.exec(key)?.[0] : '') ?? key);
      return Promise.all([...groups.values()].map((group) => redis.del(group)));
    });
  }

  async stop(): Promise<void> {
    await Promise.all(this.processes.map((belfry) => belfry.stop('SIGKILL')));
    if (this.serverUrl)
      await querySql(this.serverUrl, `drop database if exists ${this.database} with (force)`);
    rmSync(this.folder, { recursive: true, force: true });
  }
}
