import pg from 'pg';
import { errorCode, errorMessage } from '#libs/platform/runtime/errors';

/** After this long the preferred way is tried again, so that one failed handshake does not turn TLS off for good. */
const FALLBACK_LASTS_MS = 60_000;

const NO_TLS = /^The server does not support SSL/;
const UNREACHABLE = /^E(CONNREFUSED|TIMEDOUT|NOTFOUND|AI_AGAIN|(HOST|NET)UNREACH|NOENT)$/;
const BAD_CERTIFICATE = /CERT|^UNABLE_TO_(VERIFY|GET_ISSUER)/;

/** The server and the URL disagree about TLS. Its code marks an outage, because no piece of work is at fault. */
export class TlsError extends Error {
  readonly code = '08001';
}

function mayAnotherWayWork(error: unknown): boolean {
  // Class 28 is a refusal by pg_hba.conf, and 08P01 is how PgBouncer says that it requires TLS.
  if (error instanceof pg.DatabaseError) return /^(28...|08P01)$/.test(error.code ?? '');
  return !UNREACHABLE.test(errorCode(error) ?? '') && !/timeout/.test(errorMessage(error));
}

function explained(error: Error): Error {
  if (NO_TLS.test(error.message))
    return new TlsError('The server does not offer TLS. Turn it on there, or connect with sslmode=prefer.');
  if (!BAD_CERTIFICATE.test(errorCode(error) ?? '')) return error;
  const advice =
    errorCode(error) === 'ERR_TLS_CERT_ALTNAME_INVALID'
      ? 'Connect to a name that it lists, or use sslmode=verify-ca.'
      : 'Name the CA that signed it in sslrootcert or DATABASE_TLS_CA.';
  return new TlsError(`The server's certificate was refused (${error.message.trim()}). ${advice}`);
}

type Connected = (error: Error | undefined, client: pg.PoolClient | undefined, release: () => void) => void;

/** Finds out which of a URL's ways to connect the server accepts. The `pg` package only ever tries one. */
export class TlsNegotiation {
  private position = 0;
  private movedAt = 0;

  constructor(private readonly ways: pg.ClientConfig[]) {}

  /** The way that a new connection should take. */
  private get current(): pg.ClientConfig {
    if (performance.now() - this.movedAt > FALLBACK_LASTS_MS) this.position = 0;
    return this.ways[this.position] ?? {};
  }

  private passOver(way: pg.ClientConfig): void {
    // When several connections fail at once, only the first moves on to the next way. Otherwise ways would be skipped.
    if (way !== this.current) return;
    this.position = (this.position + 1) % this.ways.length;
    this.movedAt = performance.now();
  }

  /** @param onCreated Is given each client before it connects. */
  createPool(config: pg.PoolConfig, onCreated: (client: pg.Client) => void): pg.Pool {
    const { ways } = this;
    const currentWay = () => this.current;
    const passOver = (way: pg.ClientConfig) => this.passOver(way);
    const refusals = new WeakSet<Error>();

    class Client extends pg.Client {
      private readonly way;

      constructor(options?: pg.ClientConfig) {
        const way = currentWay();
        super({ ...options, ...way });
        this.way = way;
        onCreated(this);
      }

      // The pool always connects with a callback.
      override connect(connected?: (error: never, client: pg.Client) => void): never {
        return super.connect((error: Error | null) => {
          if (error && mayAnotherWayWork(error)) {
            refusals.add(error);
            passOver(this.way);
          }
          connected?.(error as never, this);
        }) as never;
      }
    }

    class Pool extends pg.Pool {
      override connect(connected?: Connected): never {
        const connecting = this.tryEachWay();
        if (!connected) return connecting as never;
        // The pool's own `query` connects with a callback.
        connecting.then(
          (client) => connected(undefined, client, () => client.release()),
          (error: Error) => connected(error, undefined, () => undefined),
        );
        return undefined as never;
      }

      private async tryEachWay(): Promise<pg.PoolClient> {
        const errors: Error[] = [];
        for (;;) {
          try {
            return await super.connect();
          } catch (thrown) {
            const error = thrown as Error;
            if (!refusals.has(error)) throw error;
            if (errors.push(error) < ways.length) continue;
            throw explained(errors.find(({ message }) => !NO_TLS.test(message)) ?? error);
          }
        }
      }
    }

    return new Pool({ ...config, Client });
  }
}
