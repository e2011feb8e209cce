import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { Transform } from 'node:stream';

const SLOW_MS = 40;

interface Link {
  ends: Socket[];
  stranded: boolean;
}

/** A loopback TCP proxy that can spoil the network between Belfry and a store. */
export class NetworkProxy {
  /** Changes what the target answers, for a server that names addresses behind other proxies. */
  translate = (answer: Buffer) => answer;
  private condition: 'well' | 'cut' | 'slow' = 'well';
  private readonly links = new Set<Link>();
  private readonly server = createServer({ noDelay: true, allowHalfOpen: true }, (client) =>
    this.join(client),
  );

  constructor(readonly targetPort: number) {}

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  async start(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return this;
  }

  /** A cut closes every connection, and each new one until it ends. */
  set(condition: NetworkProxy['condition']): void {
    this.condition = condition;
    if (condition !== 'cut') return;
    for (const link of this.links) if (!link.stranded) this.close(link);
  }

  /**
   * Leaves every present connection half-open for good, as when a firewall forgets them: bytes vanish, and
   * neither end is ever told, not even that the other has closed. New connections work.
   */
  strand(): void {
    for (const link of this.links) link.stranded = true;
  }

  private join(client: Socket): void {
    if (this.condition === 'cut') return void client.destroy();
    const target = connect({ port: this.targetPort, host: '127.0.0.1', noDelay: true, allowHalfOpen: true });
    const link = { ends: [client, target], stranded: false };
    this.links.add(link);
    this.carry(link, client, target, (request) => request);
    this.carry(link, target, client, (answer) => this.translate(answer));
  }

  private carry(link: Link, from: Socket, to: Socket, change: (chunk: Buffer) => Buffer): void {
    const wire = new Transform({
      transform: (chunk: Buffer, _, done) => {
        if (link.stranded) done();
        else if (this.condition === 'slow') setTimeout(done, SLOW_MS, null, change(chunk));
        else done(null, change(chunk));
      },
    });
    const hangUp = () => link.stranded || this.close(link);
    wire.on('end', () => link.stranded || to.end(hangUp));
    from.on('error', hangUp).pipe(wire).pipe(to, { end: false });
  }

  private close(link: Link): void {
    this.links.delete(link);
    for (const end of link.ends) end.destroy();
  }

  stop(): Promise<void> {
    for (const link of this.links) this.close(link);
    this.server.close();
    return Promise.resolve();
  }
}
