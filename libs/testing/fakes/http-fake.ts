import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { Arrivals } from '../waiting.js';

export interface Received {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
  /** Epoch milliseconds. */
  at: number;
}

/** `hang` never answers, and `reset` drops the connection after reading the request. */
export type FakeReply =
  { status: number; headers?: Record<string, string>; body?: unknown } | 'hang' | 'reset';

/** The far end of an HTTP provider, on loopback. */
export abstract class HttpFake<Message> {
  /** Every well-formed request, whatever it was answered. */
  readonly requests = new Arrivals<Message>();
  /** Those that were answered with success. */
  readonly accepted = new Arrivals<Message>();
  /** Set it to answer otherwise than with success. It may wait, and may give nothing for the usual answer. */
  respond: (message: Message) => FakeReply | undefined | Promise<FakeReply | undefined> = () => undefined;
  port = 0;
  private server?: Server;

  /** Checks a request as strictly as the provider would. Gives the message, or the refusal. */
  protected abstract read(request: Received): { message: Message } | { refusal: FakeReply };
  protected abstract success(message: Message): FakeReply;

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  /** After a `stop`, it comes back on the same port. */
  async start(): Promise<this> {
    this.server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
      const { method = '', url = '', headers } = request;
      buffer(request)
        .then((body) => this.replyTo({ method, url, headers, body: body.toString(), at: Date.now() }))
        .then((reply) => {
          if (reply === 'reset') request.socket.resetAndDestroy();
          if (typeof reply === 'string') return;
          const isJson = typeof reply.body === 'object';
          response.writeHead(reply.status, {
            ...(isJson && { 'content-type': 'application/json' }),
            ...reply.headers,
          });
          response.end(isJson ? JSON.stringify(reply.body) : reply.body);
        })
        .catch(() => request.socket.destroy());
    });
    await once(this.server.listen({ port: this.port, host: '127.0.0.1', backlog: 4096 }), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
    return this;
  }

  private async replyTo(request: Received): Promise<FakeReply> {
    const reading = this.read(request);
    if ('refusal' in reading) return reading.refusal;
    this.requests.add(reading.message);
    const reply = await this.respond(reading.message);
    if (reply) return reply;
    this.accepted.add(reading.message);
    return this.success(reading.message);
  }

  async stop(): Promise<void> {
    if (!this.server?.listening) return;
    const closed = once(this.server.close(), 'close');
    this.server.closeAllConnections();
    await closed;
  }
}
