import { WebhookError } from './errors.js';
import type { AnyEvents } from './event-types.js';

type HeaderSource = Pick<Headers, 'get'> | Record<string, string | string[] | undefined>;
type JsonObject = Record<string, unknown>;

export interface WebhookRequest {
  /** As it arrived. JSON that was parsed and written again has another signature. */
  body: string | Uint8Array | ArrayBuffer;
  headers: HeaderSource;
  /** The endpoint's `whsec_...`; several while you change it. */
  secret: string | readonly string[];
  /** How far its time may be from this machine's clock. By default five minutes. */
  toleranceMs?: number;
}

type Field<Shape, Name extends string, Otherwise> = Name extends keyof Shape ? Shape[Name] : Otherwise;

/** What a webhook step sends, for each declared type. */
type StepData<Events> = {
  [Type in keyof Events]: {
    eventId: string;
    userId: string | null;
    subject: Field<Events[Type], 'subject', JsonObject | null>;
    data: Field<Events[Type], 'data', JsonObject>;
  };
};

type OwnData = Record<
  `delivery.${'sent' | 'delivered' | 'bounced' | 'failed' | 'dead'}`,
  Record<'deliveryId' | 'eventId' | 'channel' | 'state', string> &
    Record<'userId' | 'workflow' | 'step' | 'provider' | 'reason', string | null>
> &
  Record<`belfry.alert.${'started' | 'cleared'}`, JsonObject> & {
    'expirable.expired': {
      kind: string;
      items: { id: string; userId: string | null; group: string | null; data: JsonObject | null }[];
    };
  };

type Variants<Data> = { [Type in keyof Data]: { type: Type; data: Data[Type] } }[keyof Data];

/** With declared events, checking `type` narrows `data`. `id` is the same on every retry. */
export type Webhook<Events = AnyEvents> = { id: string; timestamp: string } & (string extends keyof Events
  ? { type: string; data: JsonObject }
  : Variants<StepData<Events>> | Variants<OwnData>);

const utf8 = new TextEncoder();
const HMAC = { name: 'HMAC', hash: 'SHA-256' };
const SECRET = /^whsec_([A-Za-z0-9+/]+={0,2})$/;
const SIGNATURE = /(?<=^| )v1,([A-Za-z0-9+/]{43}=)/g;

const fromBase64 = (text: string) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

function keyOf(secret: string) {
  const encoded = SECRET.exec(secret)?.[1];
  if (!encoded) throw new TypeError("secret must be the endpoint's secret, which starts with whsec_.");
  return crypto.subtle.importKey('raw', fromBase64(encoded), HMAC, false, ['verify']);
}

function headerOf(headers: HeaderSource, name: string): string {
  const value =
    typeof headers.get === 'function'
      ? headers.get(name)
      : (Object.entries(headers).find(([given]) => given.toLowerCase() === name)?.[1] as
          string | string[] | undefined);
  if (!value) throw new WebhookError(`The header ${name} is missing.`);
  return [value].flat().join(' ');
}

/** Checks a request as Standard Webhooks describes, and gives its content. Throws a `WebhookError` if it fails. */
export async function verifyWebhook<Events = AnyEvents>({
  body,
  headers,
  secret,
  toleranceMs = 5 * 60_000,
}: WebhookRequest): Promise<Webhook<Events>> {
  if (typeof body !== 'string' && typeof body?.byteLength !== 'number')
    throw new TypeError("body must be the request's raw text or bytes, not parsed JSON.");
  const keys = await Promise.all([secret].flat().map(keyOf));
  const [id, sentAt] = [headerOf(headers, 'webhook-id'), headerOf(headers, 'webhook-timestamp')];
  const signatures = [...headerOf(headers, 'webhook-signature').matchAll(SIGNATURE)];
  if (!(Math.abs(Date.now() - Number(sentAt) * 1000) <= toleranceMs))
    throw new WebhookError("The header webhook-timestamp is too far from this machine's clock.");

  const content = typeof body === 'string' ? utf8.encode(body) : new Uint8Array(body);
  const signed = await new Blob([`${id}.${sentAt}.`, content]).arrayBuffer();
  for (const key of keys)
    for (const [, signature = ''] of signatures)
      if (await crypto.subtle.verify(HMAC, key, fromBase64(signature), signed))
        return { ...JSON.parse(new TextDecoder().decode(content)), id } as Webhook<Events>;
  throw new WebhookError('The signature does not match. Check the secret, and that the body is the raw one.');
}
