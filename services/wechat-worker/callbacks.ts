// What WeChat posts to an app's server address. It may be XML or JSON, and plain or encrypted.
import { z } from 'zod';
import type { Callback, ProviderReceipt } from '#libs/pipeline/sender/provider';
import { isSameSecret } from '#libs/platform/runtime/same-secret';
import { withQuotedIds } from './long-ids.js';

/** WeChat gives up on a callback within half a minute. The rest allows for clocks that differ. */
const MAX_AGE_MS = 5 * 60_000;

type Signed = Partial<Record<'timestamp' | 'nonce', string | undefined>>;

/** Whether the signature is recent and made with this token. It covers the body only if that is `encrypted`. */
export async function isSigned(
  token: string,
  { timestamp = '', nonce = '' }: Signed,
  signature = '',
  encrypted = '',
): Promise<boolean> {
  const isRecent = Math.abs(Date.now() - Number(timestamp) * 1000) <= MAX_AGE_MS;
  if (!isRecent || !/^[\da-f]{40}$/.test(signature)) return false;
  const { getSignature } = await import('@wecom/crypto');
  return isSameSecret(signature, getSignature(token, timestamp, nonce, encrypted));
}

async function fieldsOf(text: string): Promise<unknown> {
  if (text.trimStart().startsWith('{')) return JSON.parse(withQuotedIds(text));
  const { XMLParser } = await import('fast-xml-parser');
  const parser = new XMLParser({ parseTagValue: false, processEntities: false });
  return z.object({ xml: z.unknown() }).parse(parser.parse(text)).xml;
}

const envelope = z.object({ Encrypt: z.string() });
/** In compatible mode, the plain fields come beside the encrypted ones. */
const safeModeEnvelope = envelope.extend({ MsgType: z.never().optional() });
const result = z.object({
  MsgID: z.string(),
  ErrorCode: z.coerce.string(),
  ErrorStatus: z.string().optional(),
});
const results = z.object({ List: z.union([result, z.array(result)]) });

const event = z.discriminatedUnion('Event', [
  z.object({ Event: z.literal('TEMPLATESENDJOBFINISH'), MsgID: z.string(), Status: z.string() }),
  // XML wraps the list in a further element, and JSON does not.
  results
    .partial()
    .extend({ Event: z.literal('subscribe_msg_sent_event'), SubscribeMsgSentEvent: results.optional() }),
]);

function receiptOf(providerMessageId: string, isDelivered: boolean, status: string): ProviderReceipt {
  if (isDelivered) return { providerMessageId, state: 'delivered' };
  const reason = /user block/.test(status) ? 'unsubscribed' : 'undelivered';
  return { providerMessageId, state: 'bounced', reason, detail: `WeChat reports ${status}` };
}

/** The same address also gets users' messages and other events, which are not receipts. */
function receiptsIn(fields: unknown): ProviderReceipt[] {
  const { data } = event.safeParse(fields);
  if (!data) return [];
  if (data.Event === 'TEMPLATESENDJOBFINISH')
    return [receiptOf(data.MsgID, data.Status === 'success', data.Status)];
  return [data.SubscribeMsgSentEvent?.List ?? data.List ?? []]
    .flat()
    .map(({ MsgID, ErrorCode, ErrorStatus = '' }) =>
      receiptOf(MsgID, ErrorCode === '0', `${ErrorCode} ${ErrorStatus}`.trim()),
    );
}

interface CallbackOptions {
  appId: string;
  callbackToken?: string | undefined;
  encodingAesKey?: string | undefined;
}

/** Gives nothing for a request that is not from this app. */
export async function readCallback(
  { appId, callbackToken: token, encodingAesKey }: CallbackOptions,
  { url, body }: Callback,
): Promise<ProviderReceipt[] | undefined> {
  const query = Object.fromEntries(new URL(url).searchParams);
  if (token === undefined || !(await isSigned(token, query, query.signature))) return undefined;
  const fields = await fieldsOf(body.toString());
  if (encodingAesKey === undefined) {
    if (safeModeEnvelope.safeParse(fields).success)
      throw new Error('It is encrypted, and the provider has no encodingAesKey.');
    return receiptsIn(fields);
  }
  // With a key, a plain body is refused: nothing shows that it belongs to the signature in the query.
  const encrypted = envelope.safeParse(fields).data?.Encrypt;
  if (!encrypted || !(await isSigned(token, query, query.msg_signature, encrypted))) return undefined;
  const opened = await decrypted(encodingAesKey, encrypted);
  return opened?.id === appId ? receiptsIn(await fieldsOf(opened.message)) : undefined;
}

async function decrypted(key: string, encrypted: string) {
  const { decrypt } = await import('@wecom/crypto');
  try {
    return decrypt(key, encrypted);
  } catch {
    // Another app may use the same token with a different key, and its provider must still get to read the request.
    return undefined;
  }
}
