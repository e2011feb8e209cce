import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/** A webhook receiver that does as little as it can, so that it leaves the cores to the sender. */
export class Sink {
  /** Distinct `webhook-id`s, so that a repeat cannot stand in for a loss. */
  private readonly ids = new Set<string>();
  private readonly events = new EventEmitter();
  private awaited = Infinity;
  /** Bodies are read only while this is set. */
  onBody?: (body: Buffer) => void;
  private readonly server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    const chunks: Buffer[] = [];
    if (this.onBody) request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.resume().once('end', () => {
      response.writeHead(204).end();
      this.onBody?.(Buffer.concat(chunks));
      this.ids.add(String(request.headers['webhook-id']));
      if (this.ids.size >= this.awaited) this.events.emit('reached');
    });
  });

  static async during<Result>(work: (sink: Sink) => Promise<Result>): Promise<Result> {
    const sink = new Sink();
    await once(sink.server.listen(0, '127.0.0.1'), 'listening');
    return work(sink).finally(() => sink.server.close().closeAllConnections());
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  get count(): number {
    return this.ids.size;
  }

  async reaches(count: number): Promise<void> {
    this.awaited = count;
    if (this.ids.size < count) await once(this.events, 'reached', { signal: AbortSignal.timeout(600_000) });
  }
}
