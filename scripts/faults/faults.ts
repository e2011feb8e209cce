import { sleep } from '#libs/runtime/waiting';
import type { FakeReply } from '#libs/testing/fakes/http-fake';
import { querySql } from '#libs/testing/stack';
import type { Random } from './random.js';
import { LEASE_MS, type World } from './world.js';

/** Does its harm, and resolves once the cause is gone. Belfry gets no other help. */
type Fault = (world: World, random: Random) => Promise<unknown>;

const aWhile = (random: Random) => sleep(random.between(300, 2000));

const network =
  (store: 'postgres' | 'redis', condition: 'cut' | 'silent' | 'slow'): Fault =>
  async ({ proxies }, random) => {
    proxies[store].set(condition);
    await aWhile(random);
    proxies[store].set('well');
  };

const providers =
  (webhookReply: FakeReply, smtpReply: string): Fault =>
  async ({ receiver, smtp }, random) => {
    receiver.respond = (hook) => {
      // Without an answer the sender cannot know, but the receiver has taken it.
      if (typeof webhookReply === 'string') receiver.accepted.add(hook);
      return webhookReply;
    };
    if (smtpReply === 'drop') smtp.onMail = () => 'drop';
    else if (smtpReply === 'hang') smtp.onMail = () => new Promise(() => undefined);
    else smtp.onRecipient = () => smtpReply;
    await aWhile(random);
    receiver.respond = smtp.onMail = smtp.onRecipient = () => undefined;
  };

const postgresStops =
  (manner: 'fast' | 'crash'): Fault =>
  async ({ postgres }, random) => {
    await postgres.stop(manner);
    await aWhile(random);
    await postgres.start();
  };

export const FAULTS: Record<string, Fault> = {
  'kill -9': (world, random) => world.replace(random.pick(world.replicas), 'SIGKILL'),
  SIGTERM: (world, random) => world.replace(random.pick(world.replicas), 'SIGTERM'),
  async 'frozen past the lease'({ replicas }, random) {
    const { child } = random.pick(replicas);
    child.kill('SIGSTOP');
    await sleep(LEASE_MS * 1.5);
    child.kill('SIGCONT');
  },
  async 'rolling restart'(world) {
    for (const replica of [...world.replicas]) await world.replace(replica, 'SIGTERM');
  },

  'Redis emptied': ({ redis }) => redis.command('flushall'),
  async 'Redis restarted'({ redis }, random) {
    await redis.command('flushall');
    await redis.command('save');
    await redis.stop();
    await aWhile(random);
    await redis.start();
  },
  async 'Redis restored from an older snapshot'({ redis }, random) {
    await redis.command('save');
    await aWhile(random);
    await redis.stop();
    await redis.start();
  },
  async 'Redis out of memory'({ redis }, random) {
    await redis.command('config', 'set', 'maxmemory', 1);
    await aWhile(random);
    await redis.command('config', 'set', 'maxmemory', 0);
  },

  'PostgreSQL restarted': postgresStops('fast'),
  'PostgreSQL crashed': postgresStops('crash'),
  'PostgreSQL connections killed': ({ postgres }) =>
    querySql(
      postgres.url,
      `select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'belfry'`,
    ),

  'network to PostgreSQL cut': network('postgres', 'cut'),
  'network to PostgreSQL half-open': network('postgres', 'silent'),
  'network to PostgreSQL slow': network('postgres', 'slow'),
  'network to Redis cut': network('redis', 'cut'),
  'network to Redis half-open': network('redis', 'silent'),
  'network to Redis slow': network('redis', 'slow'),

  'providers fail': providers({ status: 500 }, '451 4.3.0 Try later'),
  'providers throttle': providers({ status: 429, headers: { 'retry-after': '1' } }, '421 4.7.0 Slow down'),
  'providers hang': providers('hang', 'hang'),
  'providers accept and drop': providers('reset', 'drop'),
};
