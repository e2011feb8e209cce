import type { ServiceName } from '#libs/contracts/route';
import { SmtpFake } from '#libs/testing/fakes/smtp-fake';
import { WebhookReceiver } from '#libs/testing/fakes/webhook-receiver';
import { PostgresServer } from '#libs/testing/postgres-server';
import { RedisServer } from '#libs/testing/redis-server';
import { type BelfryProcess, Stack } from '#libs/testing/stack';
import { Proxy } from './proxy.js';

export const LEASE_MS = 5000;

const FRONT: ServiceName[] = ['ingest', 'directory', 'scheduler', 'console'];
const WORKERS: ServiceName[] = ['inbox', 'email-worker', 'webhook-worker'];

/** Two replicas of each service, real stores behind proxies, and the far ends of the providers. */
export async function createWorld(nodeOptions: string | undefined) {
  const [postgres, redis] = await Promise.all([PostgresServer.create(), RedisServer.create()]);
  const proxies = {
    postgres: await new Proxy(postgres.port).start(),
    redis: await new Proxy(redis.port).start(),
  };
  const smtp = await new SmtpFake().start();
  const receiver = await new WebhookReceiver().start();
  /** No fault touches it, so it shows when Belfry itself is working again. */
  const witness = await new WebhookReceiver().start();
  const stack = await Stack.create({
    postgresUrl: postgres.url.replace(`:${postgres.port}/`, `:${proxies.postgres.port}/`),
    redisUrl: `redis://127.0.0.1:${proxies.redis.port}`,
    env: { ...smtp.env, BELFRY_LEASE: `${LEASE_MS}ms`, BELFRY_LOG_LEVEL: 'info', NODE_OPTIONS: nodeOptions },
    config: { channels: { email: { timeout: '3s' }, webhook: { timeout: '3s' } } },
  });
  const replicas = await Promise.all(
    [FRONT, FRONT, WORKERS, WORKERS].map((services) => stack.start(services)),
  );

  return {
    ...{ postgres, redis, proxies, smtp, receiver, witness, stack, replicas },

    async replace(replica: BelfryProcess, signal: NodeJS.Signals): Promise<void> {
      await replica.stop(signal);
      replicas[replicas.indexOf(replica)] = await stack.start(replica.services);
    },

    async stop(): Promise<void> {
      await stack.stop();
      for (const proxy of Object.values(proxies)) proxy.stop();
      await Promise.all([smtp.stop(), receiver.stop(), witness.stop(), postgres.destroy(), redis.destroy()]);
    },
  };
}

export type World = Awaited<ReturnType<typeof createWorld>>;
