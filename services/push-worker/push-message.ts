import { createHash } from 'node:crypto';
import { cutToBytes, cutToFit, cutToLength } from '#libs/channels/common/cut-text';
import type { PushContent } from '#libs/channels/push/channel';
import { deliveryIds } from '#libs/pipeline/deliveries/routes';
import { type Message, type Outcome, unsendable } from '#libs/pipeline/sender/provider';
import { LOW } from '#libs/platform/contracts/priorities';
import { jsonBytes } from '#libs/platform/runtime/collections';

export const MAX_PAYLOAD_BYTES = 4096;
const MAX_COLLAPSE_ID_BYTES = 64;
/** A title is cut to this length when the payload is too big. No screen shows more of it. */
const SHORT_TITLE_BYTES = 512;

export interface PushText {
  title: string | undefined;
  body: string | undefined;
}

/** A push message in which everything that does not depend on the provider has been decided. */
export interface Push extends PushContent {
  visible: boolean;
  urgent: boolean;
  /** The step's `collapseId`, or else one that lets a repeat replace its first copy on the screen. */
  replaceId: string;
}

const sha256 = (text: string) => createHash('sha256').update(text).digest();

export function pushOf({ delivery, content, stableId }: Message<PushContent>, now: number): Push {
  const visible = Boolean(content.title?.trim() || content.body?.trim());
  const msLeft = delivery.expiresAt === null ? Infinity : Math.max(0, Math.floor(delivery.expiresAt - now));
  const ttlMs = Math.min(content.ttlMs ?? Infinity, msLeft);
  const id = content.collapseId || stableId;
  // The collapse id travels in an HTTP header, which limits what it may hold.
  const fitsHeader = id.length <= MAX_COLLAPSE_ID_BYTES && /^[!-~]+$/.test(id);
  return {
    ...content,
    visible,
    urgent: content.priority ? content.priority === 'high' : visible && delivery.priority !== LOW,
    ttlMs: ttlMs === Infinity ? undefined : ttlMs,
    replaceId: fitsHeader ? id : sha256(id).toString('base64url'),
    data: {
      ...content.data,
      belfryDeliveryId: deliveryIds.format(delivery.id),
      belfryUserId: delivery.userId ?? '',
      ...(content.inboxItemId && { belfryInboxItemId: content.inboxItemId }),
      ...(content.url && { belfryUrl: content.url }),
    },
  };
}

/** For a message that has no field of its own for the badge, so that the app can set it. */
export const dataWithBadge = ({ data, badge }: Push) =>
  badge === undefined ? data : { ...data, belfryBadge: String(badge) };

/** Gives a number for providers that identify a notification by number. */
export const replaceNumber = ({ replaceId }: Push) => sha256(replaceId).readUInt32BE() >>> 1;

/** How a phone opens the link: in the browser, as one of the app's own, or by starting the app, which reads `belfryUrl`. */
export function linkKind(url = ''): 'web' | 'app' | 'none' {
  if (/^https:\/\//i.test(url)) return 'web';
  return /^(?!http:)[a-z][a-z\d+.-]*:/i.test(url) ? 'app' : 'none';
}

/** Builds a payload that fits, by cutting its text. Data is never cut: an app could not read half of it. */
export function fitPayload<Payload>(
  { title, body }: Partial<PushText>,
  build: (text: PushText) => Payload,
  bytesOf: (payload: Payload) => number = jsonBytes,
): { payload: Payload } | Outcome {
  const whole = build({ title, body });
  if (bytesOf(whole) <= MAX_PAYLOAD_BYTES) return { payload: whole };
  const fits = (text: PushText) => bytesOf(build(text)) <= MAX_PAYLOAD_BYTES;
  const text = {
    title: title && cutToBytes(title, SHORT_TITLE_BYTES),
    body: body && cutToBytes(body, MAX_PAYLOAD_BYTES),
  };
  text.body &&= cutToFit(text.body, (shorter) => fits({ ...text, body: shorter }));
  text.title &&= cutToFit(text.title, (shorter) => fits({ ...text, title: shorter }));
  if (fits(text) && (text.title || text.body)) return { payload: build(text) };
  return unsendable(
    `The payload is ${bytesOf(whole)} bytes, and its data leaves no room within ${MAX_PAYLOAD_BYTES}.`,
  );
}

/** For a vendor that requires both a title and a body, and counts their characters. */
export function bothTextsWithin(push: Push, maxTitle: number, maxBody: number) {
  const [title = '', body = ''] = [push.title?.trim(), push.body?.trim()];
  return { title: cutToLength(title || body, maxTitle), body: cutToLength(body || title, maxBody) };
}

/** The time to live in whole seconds, brought within a vendor's limits. */
export const ttlSecondsWithin = ({ ttlMs }: Push, least: number, most: number) =>
  ttlMs === undefined ? undefined : Math.min(most, Math.max(least, Math.ceil(ttlMs / 1000)));
