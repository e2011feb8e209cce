// What a provider is, whether it is built in or comes from a plug-in. `belfry/plugin` exports these types to projects
// that may lack the type packages of Node, Express and pg, so nothing here may refer to those.
import { z } from 'zod';
import type { ChannelName, ContentOf } from '#libs/channels/list';
import type { Receipt } from '#libs/pipeline/deliveries/receipt';
import type { RateLimit } from '#libs/pipeline/settings';
import { httpUrl } from '#libs/platform/contracts/primitives';
import type { Rank } from '#libs/platform/contracts/priorities';
import type { ProxySettings } from '#libs/platform/runtime/proxy';
import type { AddressCheck } from '#libs/platform/service/allowed-networks';

/** A `Buffer`. A project without Node's types sees it as a `Uint8Array`. */
export type Bytes = typeof globalThis extends {
  Buffer: { prototype: unknown; isBuffer(value: unknown): value is infer NodeBuffer };
}
  ? NodeBuffer
  : Uint8Array;

export interface Message<Content> {
  /** `priority` is 0 for high, 1 for normal and 2 for low. `expiresAt` is in epoch milliseconds. */
  delivery: { id: number; eventId: number; userId: string | null; priority: Rank; expiresAt: number | null };
  to: string;
  content: Content;
  /** An id that is the same on every attempt and unique across installations. It suits a Message-ID or an idempotency key. */
  stableId: string;
  /** While tracing is on, the W3C `traceparent` that names this attempt's span. */
  traceparent?: string;
}

/** A fault of the provider and not of the message. It spends no attempt, and opens the provider's circuit. */
export interface ProviderFault {
  /**
   * `unavailable` means that nothing reached the provider, `throttled` that it asks us to slow down, and
   * `misconfigured` that it refuses our credentials or settings.
   */
  kind: 'unavailable' | 'throttled' | 'misconfigured';
  detail: string;
  retryAfterMs?: number | undefined;
  /** Other messages may well get through, so only this one waits. */
  thisMessageOnly?: boolean;
}

/** Adapters choose by status or error code, and by the text of an answer only where no code can tell. */
export type Outcome =
  | { kind: 'sent'; providerMessageId?: string | undefined; detail?: string | undefined }
  /**
   * The message is refused for now. With `serverError` it is unclear whose fault that is, and a run of such outcomes
   * counts as an outage.
   */
  | { kind: 'retry'; detail: string; retryAfterMs?: number | undefined; serverError?: boolean }
  /** The request left and no answer came, so it may have been accepted. With `thisMessageOnly` it is no sign of an outage. */
  | { kind: 'uncertain'; detail: string; thisMessageOnly?: boolean }
  /**
   * The message is refused for good, unless many others are refused in the same way. With `deadAddress`, nothing more
   * is sent to the address.
   */
  | {
      kind: 'rejected';
      detail: string;
      deadAddress?: 'invalid_address' | 'unsubscribed';
      deadSince?: number | undefined;
      /** No fault of the account or its settings can cause this answer, so it is believed however many get it. */
      certain?: boolean;
      /** A wrong setting gets the same answer for every address, so believe it only of a provider that has sent something. */
      unlessMisconfigured?: boolean;
      /** The adapter refused it by itself, so this says nothing of the provider's health. */
      unsent?: boolean;
    }
  | ProviderFault;

/** For a message that the provider would refuse, and that is therefore not sent to it. */
export const unsendable = (detail: string): Outcome => ({ kind: 'rejected', detail, unsent: true });

export const isProviderFault = (outcome: Outcome): outcome is ProviderFault =>
  outcome.kind === 'unavailable' || outcome.kind === 'throttled' || outcome.kind === 'misconfigured';

/**
 * The time limit of one send. It is used in place of an `AbortSignal`, whose cost is noticeable at thousands of sends
 * a second.
 */
export interface Deadline {
  /**
   * Sets the function to call when the time is up, in place of any earlier one, and calls it at once if the time is
   * already up. It should make the send end with an outcome that says whether the request had left.
   */
  onExpiry(abort: () => void): void;
}

/** A provider's request to `/callbacks/<type>`. */
export interface Callback {
  /** As the provider called it, with its query. */
  url: string;
  headers: Record<string, string | string[] | undefined>;
  body: Bytes;
}

/** What a provider reports after the send. It names its message by `stableId` or by `deliveryId`. */
export interface ProviderReceipt extends Receipt {
  stableId?: string | undefined;
  /** For a mail whose report has neither id: the id that the provider gave it. It needs the `address` of a stored user. */
  relayId?: string | undefined;
}

/** A receipt that Belfry has asked for. `sent` says that nothing more will be known. */
export interface FetchedReceipt {
  state: 'sent' | 'delivered' | 'bounced';
  detail?: string | undefined;
  deadAddress?: 'invalid_address' | undefined;
  /** The account's settings caused the bounce, so `detail` is also shown as the provider's last error. */
  misconfigured?: boolean;
}

/** For a provider that gives receipts only when asked. Belfry asks about each `providerMessageId` for up to a day. */
export interface ReceiptPolling {
  /** How long after the send to ask first. */
  afterMs: number;
  /** The most ids in one call of `fetch`. */
  atOnce: number;
  /** Gives the receipts that are ready, by their ids, or the outcome of a request that failed. */
  fetch(ids: string[], deadline: Deadline): Promise<Map<string, FetchedReceipt> | Outcome>;
}

export interface Adapter<Content> {
  /** How often one address may be sent to, for a provider that drops the excess without a word. */
  recipientLimits?: RateLimit[];
  /** The most sends at once that the provider allows, whatever is configured. Asked at the start and after a throttle. */
  maxConcurrency?(): number;
  /** Reads a request to `/callbacks/<type>`. It gives `undefined` if the request is not from this provider's account. */
  readReceipts?(callback: Callback): ProviderReceipt[] | undefined | Promise<ProviderReceipt[] | undefined>;
  /** Its receipts may also be about messages that reached the same service through another provider, such as by SMTP. */
  reportsOnOthers?: boolean;
  /** The answer that the provider expects to its receipts. By default it gets an empty JSON object. */
  acknowledgement?: { contentType: string; body: string };
  /** Its receipts name a message only by `providerMessageId`, so Belfry remembers those ids, at a write for each send. */
  reportsByMessageId?: boolean;
  receiptPolling?: ReceiptPolling;
  /** Which of the channel's lanes it can send for. All, if absent. */
  serves?(lane: string): boolean;
  /** One attempt, with no retry of its own. A throw counts as `uncertain`. */
  send(message: Message<Content>, deadline: Deadline): Promise<Outcome>;
  close?(): void | Promise<void>;
}

export interface AdapterSetup {
  name: string;
  concurrency: number;
  timeoutMs: number;
  /** Set for a tenant's own account, whose connections may go only where this allows. */
  guard?: AddressCheck;
  /** Gives the bytes of one of a mail's attachments, by its id. */
  readAttachment(this: void, id: string): Promise<Bytes | undefined>;
  /** It holds no database or queue, because `belfry providers test` runs an adapter without them. */
  context: {
    installationId: string;
    /** Where people and providers reach Belfry, without a trailing slash. */
    publicUrl(): string;
    clock: { now(): number };
    settings: { proxy?: ProxySettings; publicUrl?: string };
  };
}

/** A kind of provider, as the configuration file's `type` names it. */
export interface ProviderType<Content, Options extends z.ZodType = z.ZodType> {
  channel: ChannelName;
  type: string;
  /** Checks the provider's own fields in the configuration. Without it, `create` gets them as they are written. */
  options?: Options;
  /** The environment variable for each option. They set up one provider when the configuration file lists none. */
  variables?: Record<string, string>;
  /** Variables that do not by themselves mean that this provider is wanted. */
  sharedVariables?: string[];
  /** The limits that apply where the configuration sets none. */
  defaults?: { concurrency?: number; timeout?: string; rateLimit?: RateLimit };
  create(options: z.output<Options>, setup: AdapterSetup): Adapter<Content> | Promise<Adapter<Content>>;
}

interface ProviderDefinition<Name extends ChannelName, Options extends z.ZodType> extends ProviderType<
  ContentOf<Name>,
  Options
> {
  channel: Name;
}

/** Gives its argument back. It lets TypeScript work out the content from `channel`, and the options from their schema. */
export const defineProvider = <
  Name extends ChannelName,
  Options extends z.ZodType = z.ZodType<Record<string, unknown>>,
>(
  definition: ProviderDefinition<Name, Options>,
): ProviderType<ContentOf<Name>> => definition;

/** The default export of a module that the configuration file names under `plugins`. */
export interface Plugin {
  providers: ProviderType<ContentOf<ChannelName>>[];
}

/** YAML reads an unquoted id or key that is all digits as a number. */
export const credential = z
  .union([z.string(), z.int().transform(String)], {
    error: ({ input }) => (input === undefined ? 'is required' : 'must be text'),
  })
  .pipe(z.string().regex(/^[!-~]+$/, 'must be printable ASCII without spaces'));

/** Another address for a provider, such as a regional one or a fake. */
export const origin = httpUrl
  .refine((url) => /^[^/]+\/\/[^/?#@]+\/?$/.test(url), 'must be a scheme, a host and a port, with no path')
  .transform((url) => new URL(url).origin);

/** The `baseUrl` option of a built-in provider. */
export const apiAddress = origin.describe(
  "The address of the provider's API. Change it for a regional host, a private endpoint or a fake.",
);

/** Reads `Retry-After`, in seconds or as a date. */
export function retryAfterMs(header: unknown, now = Date.now()): number | undefined {
  if (typeof header !== 'string') return undefined;
  const ms = /^\s*\d+\s*$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
