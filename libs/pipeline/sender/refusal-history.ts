import { createHash } from 'node:crypto';
import type { RefusalHistory } from './tables.js';

/** The provider is taken to be at fault when this many unrelated recipients in a row are refused in the same way. */
const RUN_OF_REFUSALS = 5;
/**
 * Answers that call the address dead need a longer run. They are usually right, and old lists hold many dead addresses
 * side by side.
 */
const RUN_OF_DEAD_ADDRESSES = 50;
const MOST_REFUSALS_REMEMBERED = 200;
const MOST_FAULTS_REMEMBERED = 20;
const REMEMBERED_FOR_MS = 86_400_000;
const WORDS_COMPARED = 10;
/** A status or an error code, such as `550`, `5.7.1` or `80300002`, if it comes at the start of an answer. */
const CODE = /^[\d.]{1,9}$/;

/** Too short to lead back to an address, and long enough to tell a few hundred of them apart. */
export const tinyHash = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 6);

/**
 * Gives a hash that is equal for answers that differ only in the recipient that they name, or in ids, counts and
 * times.
 */
export function signatureOf(detail: string, to: string): string {
  const address = to.toLowerCase();
  const domain = address.slice(address.lastIndexOf('@') + 1);
  const words = detail
    .toLowerCase()
    .split(/[\s,;:"'<>(){}[\]=]+/)
    .map((word) => word.replace(/\.+$/, ''))
    .flatMap((word, index) => (index === 0 ? word.split(/(?<=^\d{3})-/) : word))
    .filter((word) => word !== '' && word !== address && word !== domain && !word.includes('@'))
    .filter((word, index) => !/\d/.test(word) || (index < 3 && CODE.test(word)));
  return tinyHash(words.slice(0, WORDS_COMPARED).join(' '));
}

export interface Refusal {
  deliveryId: number;
  signature: string;
  /** Equal for recipients that are related, and therefore count once. */
  recipient: string;
  callsAddressDead: boolean;
  /** The message was being kept for this very refusal, and has been sent again. */
  repeated: boolean;
  at: number;
}

/** When the latest send that a provider accepted began and ended, as far as one process knows. */
export interface Acceptance {
  startedAt: number;
  endedAt: number;
}

/**
 * Who caused a refusal. With `provider`, the message is kept. `message` means that the provider has accepted others
 * and still refuses this one. With `unknown`, later refusals may decide it.
 */
export type Blame = 'provider' | 'message' | 'unknown';

export const emptyHistory = (): RefusalHistory => ({ acceptedAt: 0, run: [], faults: [] });

/** An accepted message ends the run of refusals before it. */
export function noteAcceptance(history: RefusalHistory, { startedAt, endedAt }: Acceptance): void {
  // A send that was already under way when a fault began says nothing about the time after.
  history.acceptedAt = Math.max(history.acceptedAt, startedAt);
  history.run = history.run.filter(({ at }) => at >= endedAt);
}

/** A message that was kept for this refusal has gone through, which proves that the message was not the cause. */
export function noteRecovery(history: RefusalHistory, signature: string, at: number): void {
  const fault = history.faults.find((known) => known.signature === signature);
  if (fault) fault.provenAt = at;
}

/** Adds a refusal to the history. If that completes a run, it also gives the deliveries of the run. */
export function noteRefusal(history: RefusalHistory, refusal: Refusal): { blame: Blame; run?: number[] } {
  const { deliveryId, signature, recipient, at } = refusal;
  const fault = history.faults.find((known) => known.signature === signature);
  if (fault && fault.foundAt >= history.acceptedAt) return { blame: 'provider' };
  // A rolling quota lets a few messages through and then refuses again, so a proven fault gets a new run.
  const isProven = fault?.provenAt !== undefined && at - fault.provenAt < REMEMBERED_FOR_MS;
  if (fault && refusal.repeated && !isProven) return { blame: 'message' };

  const recent = history.run.filter((earlier) => at - earlier.at < REMEMBERED_FOR_MS);
  history.run = [...recent, { deliveryId, signature, recipient, at }].slice(-MOST_REFUSALS_REMEMBERED);
  const alike = history.run.filter((earlier) => earlier.signature === signature);
  const needed = refusal.callsAddressDead ? RUN_OF_DEAD_ADDRESSES : RUN_OF_REFUSALS;
  if (new Set(alike.map((earlier) => earlier.recipient)).size < needed) return { blame: 'unknown' };

  history.run = history.run.filter((earlier) => earlier.signature !== signature);
  history.faults = [
    ...history.faults.filter((known) => known !== fault),
    { ...fault, signature, foundAt: at },
  ].slice(-MOST_FAULTS_REMEMBERED);
  return { blame: 'provider', run: alike.map((earlier) => earlier.deliveryId) };
}

/** Whether this refusal has been found to be the provider's fault since an attempt began. */
export const isFaultSince = (history: RefusalHistory, signature: string, since: number) =>
  history.faults.some((fault) => fault.signature === signature && fault.foundAt >= since);
