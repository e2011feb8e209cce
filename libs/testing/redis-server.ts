import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { findProgram, freePort, Program } from './programs.js';

export const findRedis = () => findProgram('redis-server', 'valkey-server');

/** A throwaway Redis on a free loopback port. It saves nothing, so a restart empties it. */
export class RedisServer {
  private program?: Program;
  private readonly folder = mkdtempSync(join(tmpdir(), 'belfry-redis-'));

  private constructor(
    readonly port: number,
    private readonly settings: string[],
    private readonly path: string,
  ) {}

  /** @param settings Lines of `redis.conf`. With a `sentinel` line it runs as a Sentinel. */
  static async create(settings: string[] = [], path = findRedis()): Promise<RedisServer> {
    if (!path) throw new Error('Redis is not installed.');
    const server = new RedisServer(await freePort(), settings, path);
    await server.start();
    return server;
  }

  get url(): string {
    return `redis://127.0.0.1:${this.port}`;
  }

  async start(): Promise<void> {
    const sentinel = this.settings.some((line) => line.startsWith('sentinel '));
    const file = join(this.folder, 'redis.conf');
    writeFileSync(
      file,
      [`port ${this.port}`, 'bind 127.0.0.1', ...(sentinel ? [] : ['save ""']), ...this.settings].join('\n'),
    );
    this.program = new Program(this.path, sentinel ? [file, '--sentinel'] : [file], { cwd: this.folder });
    await this.program.line(sentinel ? /\+monitor/ : /Ready to accept connections/i);
  }

  async command(name: string, ...args: (string | number)[]): Promise<unknown> {
    const client = new Redis(this.url, { enableReadyCheck: false });
    return client.call(name, ...args).finally(() => client.disconnect());
  }

  async stop(): Promise<void> {
    await this.program?.stop('SIGKILL');
  }

  async destroy(): Promise<void> {
    await this.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
