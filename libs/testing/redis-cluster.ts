import { freePort } from './programs.js';
import { RedisServer } from './redis-server.js';
import { eventually } from './waiting.js';

const SLOT_RANGES = [
  [0, 5000],
  [5001, 11_000],
  [11_001, 16_383],
];

/** A throwaway Redis Cluster of three masters. */
export class RedisCluster {
  readonly nodes: RedisServer[] = [];

  static async create(): Promise<RedisCluster> {
    const cluster = new RedisCluster();
    const { nodes } = cluster;
    for (const range of SLOT_RANGES) {
      const busPort = await freePort();
      const node = await RedisServer.create(['cluster-enabled yes', `cluster-port ${busPort}`]);
      await node.command('cluster', 'addslotsrange', ...range);
      await node.command('cluster', 'set-config-epoch', nodes.length + 1);
      await nodes[0]?.command('cluster', 'meet', '127.0.0.1', node.port, busPort);
      nodes.push(node);
    }
    for (const node of nodes)
      await eventually(async () =>
        String(await node.command('cluster', 'info')).includes('cluster_state:ok'),
      );
    return cluster;
  }

  /** As `REDIS_CLUSTER_NODES` takes them. */
  get addresses(): string {
    return this.nodes.map(({ port }) => `127.0.0.1:${port}`).join();
  }

  async destroy(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.destroy()));
  }
}
