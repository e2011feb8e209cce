import { type ClientHttp2Session, connect, constants } from 'node:http2';
import { errorMessage } from '#libs/runtime/errors';
import type { HttpAnswer, HttpRequest } from '#libs/sender/http-client';
import type { Deadline, Outcome } from '#libs/sender/provider';

const MAX_ANSWER_LENGTH = 64 * 1024;
/** A firewall may forget a quiet connection without telling either end. */
const MAX_IDLE_MS = 4 * 60_000;

interface Connection {
  session: ClientHttp2Session;
  /** Settles once the server has said how many streams it takes; with the cause, if it never does. */
  ready: Promise<string | undefined>;
}

/** One kept HTTP/2 connection. Node queues the streams that are beyond the server's limit. */
export class Http2Client {
  private connection?: Connection;

  constructor(
    private readonly origin: string,
    private readonly timeoutMs: number,
  ) {}

  /** The answer; or `unavailable` if the server did not take the request, and `uncertain` if it may have. */
  async request(request: HttpRequest, deadline: Deadline): Promise<HttpAnswer | Outcome> {
    if (!this.connection || this.connection.session.closed || this.connection.session.destroyed)
      this.connection = this.connect();
    const { session, ready } = this.connection;
    const failure = await new Promise<string | undefined>((resolve) => {
      deadline.onExpiry(() => resolve('No connection in time'));
      void ready.then(resolve);
    });
    if (failure !== undefined) return { kind: 'unavailable', detail: failure };
    if (session.closed || session.destroyed)
      return { kind: 'unavailable', detail: 'The server closed the connection.' };
    return this.exchange(session, request, deadline);
  }

  /** Lets the requests in progress end. The next one connects afresh. */
  retire(): void {
    this.connection?.session.close();
    this.connection = undefined;
  }

  private connect(): Connection {
    const session = connect(this.origin);
    session.setTimeout(MAX_IDLE_MS, () => session.destroy());
    const timer = setTimeout(() => session.destroy(new Error('No connection in time')), this.timeoutMs);
    const ready = new Promise<string | undefined>((resolve) => {
      session.once('remoteSettings', () => resolve(undefined));
      session.on('error', (error) => resolve(errorMessage(error)));
      session.once('close', () => resolve('The server closed the connection.'));
    }).finally(() => clearTimeout(timer));
    return { session, ready };
  }

  private exchange(
    session: ClientHttp2Session,
    { path, headers, body }: HttpRequest,
    deadline: Deadline,
  ): Promise<HttpAnswer | Outcome> {
    return new Promise((settle) => {
      const stream = session.request({ ':method': 'POST', ':path': path, ...headers }).setEncoding('utf8');
      let answer: HttpAnswer | undefined;
      let detail = 'The stream ended without an answer.';
      const end = () => {
        if (answer) settle(answer);
        else if (stream.rstCode === constants.NGHTTP2_REFUSED_STREAM) settle({ kind: 'unavailable', detail });
        else settle({ kind: 'uncertain', detail });
      };
      stream
        .on(
          'response',
          (received) => (answer = { status: received[':status'] ?? 0, headers: received, body: '' }),
        )
        .on('data', (chunk: string) => {
          if (answer && answer.body.length < MAX_ANSWER_LENGTH) answer.body += chunk;
        })
        .on('error', (error) => (detail = errorMessage(error)))
        .on('close', end)
        .end(body);
      deadline.onExpiry(() => {
        detail = 'No answer in time';
        end();
        stream.close(constants.NGHTTP2_CANCEL);
        // The whole connection may be dead, and only a new one would show it.
        session.close();
      });
    });
  }
}
