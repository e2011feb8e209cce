import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { Transform } from 'node:stream';

const SLOW_MS = 30;

/** A loopback TCP proxy that can spoil the network between Belfry and a store. */
export class Proxy {
  /** `silent` is a half-open connection: bytes vanish, and neither side is told. */
  private condition: 'well' | 'cut' | 'silent' | 'slow' = 'well';
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer({ noDelay: true }, (client) => this.join(client));

  constructor(private readonly targetPort: number) {}

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  async start(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return this;
  }

  set(condition: Proxy['condition']): void {
    // A stream that has lost bytes cannot go on, so a silence ends in a reset.
    if (condition === 'cut' || this.condition === 'silent')
      for (const socket of this.sockets) socket.destroy();
    this.condition = condition;
  }

  private join(client: Socket): void {
    if (this.condition === 'cut') return void client.destroy();
    const target = connect({ port: this.targetPort, host: '127.0.0.1', noDelay: true });
    for (const [from, to] of [
      [client, target],
      [target, client],
    ] as const) {
      this.sockets.add(from);
      from.on('error', () => undefined);
      from.on('close', () => {
        this.sockets.delete(from);
        to.destroy();
      });
      from.pipe(this.spoiler()).pipe(to);
    }
  }

  private spoiler(): Transform {
    return new Transform({
      transform: (chunk: Buffer, _, done) => {
        if (this.condition === 'silent') done();
        else if (this.condition === 'slow') setTimeout(done, SLOW_MS, null, chunk);
        else done(null, chunk);
      },
    });
  }

  stop(): void {
    this.set('cut');
    this.server.close();
  }
}
