import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Arrivals } from './waiting.js';

/**
 * What becomes of a request. After `lose` and `hang`, Belfry has answered it but the caller is never told; a function
 * holds that answer back until it is done; an object is answered in Belfry's place.
 */
export type Fate =
  | 'pass'
  | 'lose'
  | 'hang'
  | (() => Promise<unknown>)
  | { status: number; headers?: Record<string, string>; body?: string };

/** A loopback HTTP proxy in front of Belfry. */
export class LossyProxy {
  /** As `POST /v1/events`, with the query. */
  readonly requests = new Arrivals<string>();
  /** Those of the coming requests, in order. */
  fates: Fate[] = [];
  /** Of any further one. */
  otherwise: Fate = 'pass';
  private readonly answers = new Set<IncomingMessage>();
  private readonly server = createServer({ keepAliveTimeout: 600_000 }, (incoming, outgoing) =>
    this.forward(incoming, outgoing),
  );

  constructor(private readonly target: string) {}

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  async start(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return this;
  }

  private forward(incoming: IncomingMessage, outgoing: ServerResponse): void {
    const { method = '', url = '', headers } = incoming;
    const fate = this.fates.shift() ?? this.otherwise;
    this.requests.add(`${method} ${url}`);
    if (typeof fate === 'object') return void outgoing.writeHead(fate.status, fate.headers).end(fate.body);

    const relay = async (answer: IncomingMessage) => {
      answer.on('error', () => outgoing.destroy());
      if (fate === 'lose') outgoing.destroy();
      if (fate === 'lose' || fate === 'hang') return;
      if (fate !== 'pass') await fate();
      const { connection: _connection, 'keep-alive': _keepAlive, ...answerHeaders } = answer.headers;
      this.answers.add(answer.on('close', () => this.answers.delete(answer)));
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answerHeaders));
    };
    const onward = request(
      this.target + url,
      { method, headers, agent: false },
      (answer) => void relay(answer),
    );
    outgoing.on('close', () => onward.destroy());
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
  }

  /** The open answers go quiet, and neither side is told. */
  silence(): void {
    for (const answer of this.answers) answer.unpipe();
  }

  /** Breaks the open answers off. */
  cut(): void {
    for (const answer of this.answers) answer.destroy(new Error('Cut'));
  }

  async stop(): Promise<void> {
    const closed = once(this.server.close(), 'close');
    this.server.closeAllConnections();
    await closed;
  }
}
