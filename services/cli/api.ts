import type { Command } from 'commander';
import type { ProblemBody } from '#libs/platform/contracts/problem';
import { storedCredentials } from '#libs/platform/runtime/data-folder';
import { readEnvironment } from '#libs/platform/runtime/environment';
import { errorMessage, UsageError } from '#libs/platform/runtime/errors';
import { USER_AGENT } from '#libs/platform/service/version';

export interface ServerOptions {
  url?: string;
  key?: string;
}

type Outgoing = RequestInit & { headers: Record<string, string> };

export const withServerOptions = (command: Command): Command =>
  command
    .option('--url <url>', 'the running Belfry (default: BELFRY_URL, or this machine on PORT)')
    .option('--key <key>', "an API key (default: BELFRY_API_KEY, or the data folder's)");

export const unreachable = (url: string, error: unknown) =>
  new UsageError(
    `Cannot reach Belfry at ${url}: ${errorMessage(error)}\nStart it, or give its address with BELFRY_URL or --url.`,
  );

/** The server's refusal of a call, in its own words. */
export class Refusal extends UsageError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Where the running Belfry is, unless an option says otherwise. */
export function localUrl(): string {
  const { BELFRY_URL, HOST = '127.0.0.1', PORT = '4000' } = readEnvironment();
  const host = HOST === '0.0.0.0' || HOST === '::' ? '127.0.0.1' : HOST;
  return (BELFRY_URL ?? `http://${host.includes(':') ? `[${host}]` : host}:${PORT}`).replace(/\/+$/, '');
}

/** The running Belfry that a command talks to. */
export class Server {
  readonly url: string;
  readonly key: string;

  constructor(options: ServerOptions) {
    const { BELFRY_API_KEY, BELFRY_DATA_DIR = '.belfry' } = readEnvironment();
    this.url = options.url?.replace(/\/+$/, '') ?? localUrl();
    const key = options.key ?? BELFRY_API_KEY ?? storedCredentials(BELFRY_DATA_DIR)?.apiKey;
    if (!key)
      throw new UsageError(
        `No key was found in ${BELFRY_DATA_DIR}. Start Belfry in this folder and wait until it prints one, or set BELFRY_API_KEY or pass --key.`,
      );
    this.key = key;
  }

  call<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
    return this.send(path, {
      method,
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
  }

  /** Every item of a list, through all of its pages. */
  async list<Item>(path: string, filter: Record<string, string> = {}): Promise<Item[]> {
    const items: Item[] = [];
    const query = new URLSearchParams({ ...filter, limit: '500' });
    for (;;) {
      const page = await this.call<{ items: Item[]; nextCursor: string | null }>(
        'GET',
        `${path}?${query.toString()}`,
      );
      items.push(...page.items);
      if (!page.nextCursor) return items;
      query.set('cursor', page.nextCursor);
    }
  }

  /** Gives the JSON answer. */
  async send<Answer>(path: string, request: Outgoing): Promise<Answer> {
    return (await (await this.open(path, request)).json().catch(() => undefined)) as Answer;
  }

  /** Gives the response, still unread. A refusal becomes a `UsageError` with the server's own words. */
  async open(path: string, request: Outgoing): Promise<Response> {
    const headers = { ...request.headers, authorization: `Bearer ${this.key}`, 'user-agent': USER_AGENT };
    const response = await fetch(this.url + path, { ...request, headers }).catch((error: unknown) => {
      throw unreachable(this.url, error);
    });
    if (response.ok) return response;
    const answer: unknown = await response.json().catch(() => undefined);
    const detail = (answer as ProblemBody | undefined)?.detail;
    if (detail === undefined) throw new Refusal(`${this.url} answered ${response.status}.`, response.status);
    // A key that is right for one Belfry is unknown to another, so the address may be the mistake.
    const where = response.status === 401 ? ` The Belfry that was called is ${this.url}.` : '';
    throw new Refusal(detail + where, response.status);
  }
}
