import { jest } from '@jest/globals';
import { sql } from 'drizzle-orm';
import pg from 'pg';
import { Database } from '#libs/platform/db/database';
import { DeadConnections } from '#libs/platform/db/dead-connections';
import { isOutage } from '#libs/platform/db/faults';
import { connectToServer } from '#libs/platform/db/server-engine';
import { Broker } from '#libs/platform/queue/broker';
import { redisBackend } from '#libs/platform/queue/redis-backend';
import { Signals } from '#libs/platform/queue/signals';
import { createLogger } from '#libs/platform/runtime/logger';
import { NetworkProxy } from '#libs/testing/network-proxy';
import { PostgresServer } from '#libs/testing/postgres-server';
import { RedisServer } from '#libs/testing/redis-server';
import { describeWithOwnServers, stoppedAfter } from '#libs/testing/suites';
import { Arrivals, eventually } from '#libs/testing/waiting';

const SILENCE_MS = 400;
const log = createLogger('silent');

/** Strands every connection, and one of them in its handshake: when the server says something that matches. */
const strandAt = (proxy, greeting) =>
  new Promise((resolve) => {
    proxy.translate = (answer) => {
      if (!greeting.test(answer.toString())) return answer;
      proxy.translate = (later) => later;
      resolve(proxy.strand());
      return Buffer.alloc(0);
    };
  });

describeWithOwnServers('connections that stay half-open', () => {
  const keep = stoppedAfter('each');
  afterEach(() => jest.restoreAllMocks());

  async function postgresBehindProxy() {
    const postgres = await keep(PostgresServer.create());
    const proxy = await keep(new NetworkProxy(postgres.port).start());
    const url = postgres.url.replace(`:${postgres.port}/`, `:${proxy.port}/`);
    const engine = connectToServer({ url, poolSize: 4 }, SILENCE_MS, log);
    await keep({ stop: () => engine.close() });
    return { postgres, proxy, url, db: new Database(engine.pool, () => undefined) };
  }

  it('to PostgreSQL are closed at both ends, while a statement that is only slow goes on', async () => {
    const { postgres, proxy, url, db } = await postgresBehindProxy();
    const failure = await db
      .transaction(async (tx) => {
        await tx.query(sql`select pg_advisory_xact_lock(1)`);
        proxy.strand();
        await tx.query(sql`select 1`);
      })
      .catch((error) => error);
    // Not the statement's own timeout, which is far longer.
    expect(failure.message).toMatch(/^Connection terminated/);
    expect(isOutage(failure)).toBe(true);

    // This waits until the stranded session has lost its lock.
    const blocker = new pg.Client(postgres.url).on('error', () => undefined);
    await blocker.connect();
    await blocker.query('select pg_advisory_lock(1)');
    const sessions = async () =>
      Number((await blocker.query(`select sum(sessions) from pg_stat_database`)).rows[0].sum);
    const slow = db.query(sql`select true as done from pg_advisory_xact_lock(1)`);
    // Each doubt about it opens a session.
    const before = await sessions();
    await eventually(async () => (await sessions()) >= before + 4);
    await blocker.end();
    expect(await slow).toEqual([{ done: true }]);

    // Neither of these has a timeout of its own.
    const watch = await keep(new DeadConnections(new pg.Pool({ connectionString: url }), SILENCE_MS, log));
    const [connected, connecting] = ['first', 'latecomer'].map((name) =>
      new pg.Client(`${url}?application_name=${name}`).on('error', () => undefined),
    );
    watch.watch(connected);
    watch.watch(connecting);
    await connected.connect();
    const stranding = strandAt(proxy, /latecomer/);
    const handshake = connecting.connect().catch(isOutage);
    await stranding;
    expect(await connected.query('select').catch(isOutage)).toBe(true);
    expect(await handshake).toBe(true);
  });

  it('to a PostgreSQL without TLS are closed when it is time to offer it TLS again', async () => {
    const { proxy, db } = await postgresBehindProxy();
    await db.query(sql`select 1`);
    const now = performance.now.bind(performance);
    jest.spyOn(performance, 'now').mockImplementation(() => now() + 3_600_000);
    proxy.strand();
    await expect(db.query(sql`select 1`)).rejects.toThrow(/^Connection terminated/);
  });

  it('to Redis are replaced, for jobs, for idle workers and for signals', async () => {
    const redis = await keep(RedisServer.create());
    const proxy = await keep(new NetworkProxy(redis.port).start());
    const open = async (url) => {
      const backend = redisBackend({ url }, 'half-open', SILENCE_MS, log);
      const [broker, signals] = [new Broker(backend, 2000, log), new Signals(backend.relay)];
      await keep({ stop: () => broker.close() });
      return { broker, signals };
    };
    const stranded = await open(`redis://127.0.0.1:${proxy.port}`);
    const other = await open(redis.url);
    const [jobs, heard] = [new Arrivals(), new Set()];
    await keep(stranded.broker.work('work', 1, async ({ name }) => jobs.add(name)));
    stranded.signals.subscribe('news', (payload) => heard.add(payload));
    const hears = (payload) =>
      eventually(() => {
        other.signals.publish('news', payload);
        return heard.has(payload);
      });
    await hears('before');
    await eventually(async () => String(await redis.command('client', 'list')).includes('cmd=bzpopmin'));

    proxy.strand();
    await stranded.broker.queue('work').add('after', {});
    await jobs.matching((name) => name === 'after');
    await hears('after');

    const stranding = strandAt(proxy, /proto/);
    await keep(stranded.broker.work('later', 1, async ({ name }) => jobs.add(name)));
    await stranding;
    await other.broker.queue('later').add('after a handshake', {});
    await jobs.matching((name) => name === 'after a handshake');
  });
});
