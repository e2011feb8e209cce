// What the mail services' callbacks have in common.
import { z } from 'zod';
import { readMailbox } from '#libs/channels/email/mailbox';
import type { Receipt } from '#libs/pipeline/deliveries/receipt';
import { MAIL_REPORTS } from '#libs/pipeline/deliveries/mail-reports';
import type { ProviderReceipt } from '#libs/pipeline/sender/provider';

/** A mail's stable id travels under one of these names, and the service repeats it in its callbacks. */
export const ID_FIELD = 'belfry_id';
export const ID_HEADER = 'X-Belfry-Id';

const MEANINGS = {
  ...MAIL_REPORTS,
  // The service did not try to deliver it, for example because the address is on a list of its own. That list also
  // holds people who complained or unsubscribed, so this does not show that the address is dead.
  dropped: { state: 'bounced', reason: 'undelivered' },
} satisfies Record<string, Receipt>;
export type ReportType = keyof typeof MEANINGS;

/** A field of a callback that may be absent, null or of a kind that Belfry has no use for. */
export const optionalText = z.string().optional().catch(undefined);
export const headerList = z.array(z.object({ name: z.string(), value: z.string() })).catch([]);

export const headerIn = (headers: z.output<typeof headerList>, wanted: string) =>
  headers.find(({ name }) => name.toLowerCase() === wanted.toLowerCase())?.value;

/** The stable id in a Message-ID, if some installation of Belfry wrote that header. */
export const stableIdIn = (messageId: string | undefined) =>
  /^<?((?:[0-9a-f]{12}|test)_[\w-]+)@/.exec(messageId?.trim() ?? '')?.[1];

interface Report {
  type: ReportType | undefined;
  recipient: string | undefined;
  stableId: string | undefined;
  relayId?: string | undefined;
  detail?: string | undefined;
  /** The receiving server's status of RFC 3463, such as 5.1.1, if the service gives it apart from `detail`. */
  status?: string | undefined;
}

const ENHANCED_STATUS = /(?<![\d.])[45]\.\d\.\d{1,3}(?!\.?\d)/;
/** The server's policy refuses the sender or the content, the mailbox is full, or the mail is too large. */
const SPARES_THE_ADDRESS = /^5\.(7\.\d+|2\.[23]|3\.4)$/;

/** A service may call any permanent refusal a hard bounce, though some say nothing against the address. */
const sparesTheAddress = (status = '', detail = '') =>
  SPARES_THE_ADDRESS.test(ENHANCED_STATUS.exec(`${status} ${detail}`)?.[0] ?? '');

/** Gives the receipt for a report about one of a mail's recipients, or none if Belfry has no use for the report. */
export function receiptsFor({ type, recipient, status, ...rest }: Report): ProviderReceipt[] {
  if (type === 'hard_bounce' && sparesTheAddress(status, rest.detail)) type = 'soft_bounce';
  const address = readMailbox(recipient ?? '')?.address;
  return type && address ? [{ ...MEANINGS[type], ...rest, address, perRecipient: true }] : [];
}

export const isRecent = (signedAtMs: number, now: number, minutes: number) =>
  Math.abs(now - signedAtMs) <= minutes * 60_000;
