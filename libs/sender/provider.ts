import type { z } from 'zod';
import type { Context } from '#libs/service/service';
import type { Candidate } from './candidates.js';

export interface Message<Content> {
  delivery: Candidate;
  to: string;
  content: Content;
  /** The same on every attempt, and in no other installation: for Message-ID, `webhook-id` and collapse ids. */
  stableId: string;
}

/** A fault of the provider and not of the message. It spends no attempt, and opens the provider's circuit. */
export interface ProviderFault {
  /** Nothing reached it; it asks us to slow down; it refuses our credentials or settings. */
  kind: 'unavailable' | 'throttled' | 'misconfigured';
  detail: string;
  retryAfterMs?: number | undefined;
  /** Other messages may well get through, so only this one waits. */
  thisMessageOnly?: boolean;
}

/** Adapters choose by status or error code, never by the text of a message. */
export type Outcome =
  | { kind: 'sent'; providerMessageId?: string | undefined; detail?: string | undefined }
  /** Refused for now. */
  | { kind: 'retry'; detail: string; retryAfterMs?: number | undefined }
  /** The request left and no answer came, so it may have been accepted. */
  | { kind: 'uncertain'; detail: string }
  /** Refused for good. With `deadAddress`, nothing more is sent there. */
  | { kind: 'rejected'; detail: string; deadAddress?: 'invalid_address' | 'unsubscribed'; deadSince?: number }
  | ProviderFault;

export const isProviderFault = (outcome: Outcome): outcome is ProviderFault =>
  outcome.kind === 'unavailable' || outcome.kind === 'throttled' || outcome.kind === 'misconfigured';

/** The time that one send may take. Lighter than an `AbortSignal`, which shows at thousands of sends a second. */
export interface Deadline {
  /** `abort` should make the send settle at once, with what the adapter knows of how far it got. */
  onExpiry(abort: () => void): void;
}

export interface Adapter<Content> {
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
  context: Context;
}

/** A kind of provider, as the configuration file's `type` names it. */
export interface ProviderType<Content, Options extends z.ZodType = z.ZodType> {
  type: string;
  options: Options;
  /** The variable behind each option in the one-provider shortcut. */
  variables: Record<string, string>;
  /** Variables that do not by themselves mean that this provider is wanted. */
  sharedVariables?: string[];
  defaults: { concurrency: number; timeout: string };
  create(options: z.output<Options>, setup: AdapterSetup): Adapter<Content> | Promise<Adapter<Content>>;
}

export const defineProvider =
  <Content>() =>
  <Options extends z.ZodType>(type: ProviderType<Content, Options>): ProviderType<Content> =>
    type;

/** Reads `Retry-After`, in seconds or as a date. */
export function retryAfterMs(header: unknown, now = Date.now()): number | undefined {
  if (typeof header !== 'string') return undefined;
  const ms = /^\s*\d+\s*$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
