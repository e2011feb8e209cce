import { NetworkProxy } from '#libs/testing/network-proxy';
import { RedisServer } from '#libs/testing/redis-server';
import { eventually } from '#libs/testing/waiting';

const NAME = 'jobs';
/** Long, so that only the fault that is meant to cause a failover does. */
const USUAL_DOWN_AFTER_MS = 600_000;
const FAILOVER_DOWN_AFTER_MS = 300;

/** A Redis primary, its replica and a Sentinel, each of which Belfry reaches through a proxy. */
export class SentinelGroup {
  private constructor(
    public primary: RedisServer,
    private replica: RedisServer,
    private readonly sentinel: RedisServer,
    readonly proxies: NetworkProxy[],
    readonly env: Record<string, string | undefined>,
  ) {}

  static async create(): Promise<SentinelGroup> {
    const node = () => RedisServer.create(['repl-diskless-sync-delay 0']);
    const [primary, replica] = [await node(), await node()];
    await replica.command('replicaof', '127.0.0.1', primary.port);
    await eventually(async () => /slave0:/.test(String(await primary.command('info', 'replication'))));
    const sentinel = await RedisServer.create([
      `sentinel monitor ${NAME} 127.0.0.1 ${primary.port} 1`,
      `sentinel down-after-milliseconds ${NAME} ${USUAL_DOWN_AFTER_MS}`,
      `sentinel failover-timeout ${NAME} 5000`,
    ]);
    const toNodes = await Promise.all([primary, replica].map(({ port }) => new NetworkProxy(port).start()));
    const toSentinel = await new NetworkProxy(sentinel.port).start();
    // Free ports all have five digits, so the lengths in the answer stay right.
    toSentinel.translate = (answer) =>
      Buffer.from(
        answer
          .toString()
          .replace(
            /\b\d{5}\b/g,
            (port) => `${toNodes.find((to) => to.targetPort === Number(port))?.port ?? port}`,
          ),
      );
    const env = {
      REDIS_URL: undefined,
      REDIS_SENTINELS: `127.0.0.1:${toSentinel.port}`,
      REDIS_SENTINEL_NAME: NAME,
    };
    return new SentinelGroup(primary, replica, sentinel, [...toNodes, toSentinel], env);
  }

  /** Redis refuses while it is writing a snapshot for the replica. */
  async snapshot(): Promise<void> {
    await eventually(() => this.primary.command('save'));
  }

  /** Sentinel passes over a replica that has not synchronised. */
  async readyToFailOver(): Promise<void> {
    await eventually(async () =>
      String(await this.replica.command('info', 'replication')).includes('master_link_status:up'),
    );
  }

  /** Kills the primary and waits for Sentinel to promote the replica. The old primary returns as the new replica. */
  async failOver(): Promise<void> {
    const { primary: old, replica: heir, sentinel } = this;
    const downAfter = (ms: number) =>
      sentinel.command('sentinel', 'set', NAME, 'down-after-milliseconds', ms);
    await old.stop();
    await downAfter(FAILOVER_DOWN_AFTER_MS);
    await eventually(async () => {
      const [, port] = (await sentinel.command('sentinel', 'get-master-addr-by-name', NAME)) as string[];
      return Number(port) === heir.port;
    });
    await downAfter(USUAL_DOWN_AFTER_MS);
    [this.primary, this.replica] = [heir, old];
    await eventually(() => old.start());
    await old.command('replicaof', '127.0.0.1', heir.port);
  }
}
