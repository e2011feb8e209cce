import { createHash } from 'node:crypto';
import { SignJWT } from 'jose';
import { LRUCache } from 'lru-cache';
import { subscriptionIn } from '#libs/channels/common/browser-subscription';
import type { PushContent } from '#libs/channels/push/channel';
import { AccessToken } from '#libs/pipeline/sender/access-token';
import { type HttpAnswer, HttpClient, isGatewayFailure } from '#libs/pipeline/sender/http-client';
import {
  type Adapter,
  type AdapterSetup,
  type Outcome,
  retryAfterMs,
  unsendable,
} from '#libs/pipeline/sender/provider';
import { jsonBytes } from '#libs/platform/runtime/collections';
import { AddressGuard } from '#libs/platform/service/address-guard';
import { dataWithBadge, fitPayload, type Push, pushOf } from '../../push-message.js';
import type { WebPushOptions } from './webpush-options.js';
import { ENCRYPTION_BYTES, encryptFor } from './encryption.js';
import { withUserShare } from './user-share.js';
import { publicKeyOf, signingKeyOf } from './vapid-keys.js';

const MAX_TTL_SECONDS = 28 * 86_400;
/** RFC 8292 allows 24 hours. Half of that leaves room for a clock that is wrong. */
const TOKEN_SECONDS = 12 * 3600;
/** Browsers choose the origins, so their number must be bounded. */
const ORIGINS_KEPT = 500;
const MAX_DETAIL_LENGTH = 300;

/**
 * Each subscription names its own server, so no failure here says that the provider is down. If one did, a single
 * user's endpoint could stop everybody's pushes.
 */
function outcomeOf(answer: HttpAnswer | Outcome): Outcome {
  if ('kind' in answer)
    return answer.kind === 'unavailable' || answer.kind === 'uncertain'
      ? { ...answer, thisMessageOnly: true }
      : answer;
  const { status, headers, body } = answer;
  const detail = `HTTP ${status} ${body.slice(0, MAX_DETAIL_LENGTH)}`.trim();
  const wait = retryAfterMs(headers['retry-after']);
  // RFC 8030 asks for 201 or 202, and some services answer with an empty 200. A page is from somebody else.
  if (status === 201 || status === 202 || (status < 300 && !/^\s*</.test(body))) return { kind: 'sent' };
  if (status < 300 || isGatewayFailure(status)) return { kind: 'uncertain', detail, thisMessageOnly: true };
  if (status === 410) return { kind: 'rejected', detail, deadAddress: 'invalid_address', certain: true };
  if (status === 404)
    return { kind: 'rejected', detail, deadAddress: 'invalid_address', unlessMisconfigured: true };
  // Microsoft's service throttles with 406.
  if (status === 429 || status === 406)
    return { kind: 'throttled', detail, retryAfterMs: wait, thisMessageOnly: true };
  if (status === 503) return { kind: 'unavailable', detail, retryAfterMs: wait, thisMessageOnly: true };
  if (status >= 500 || status === 408) return { kind: 'retry', detail, retryAfterMs: wait };
  // 401 and 403 mean that the browser subscribed with another key. If all did, the repeated refusals show it.
  return { kind: 'rejected', detail };
}

function headersOf({ ttlMs = Infinity, urgent, collapseId }: Push): Record<string, string> {
  return {
    'content-type': 'application/octet-stream',
    'content-encoding': 'aes128gcm',
    ttl: String(Math.min(MAX_TTL_SECONDS, Math.floor(ttlMs / 1000))),
    urgency: urgent ? 'high' : 'normal',
    // A topic is at most 32 characters of base64url, and the push service can read it.
    ...(collapseId && { topic: createHash('sha256').update(collapseId).digest('base64url').slice(0, 32) }),
  };
}

/** The payload is the title and the options of `showNotification`, so that a service worker needs one line. */
const payloadOf = (push: Push) =>
  fitPayload(
    push,
    ({ title, body }) => ({
      title: title ?? '',
      body,
      tag: push.replaceId,
      ...push.webpush,
      data: dataWithBadge(push),
    }),
    (payload) => jsonBytes(payload) + ENCRYPTION_BYTES,
  );

export function webPushAdapter(
  { privateKey, subject, allowNetworks = [] }: WebPushOptions,
  setup: AdapterSetup,
): Adapter<PushContent> {
  const [publicKey, signingKey] = [publicKeyOf(privateKey), signingKeyOf(privateKey)];
  const guard = new AddressGuard(allowNetworks);

  async function issueToken(origin: string) {
    const token = await new SignJWT({ aud: origin, sub: subject })
      .setProtectedHeader({ typ: 'JWT', alg: 'ES256' })
      .setExpirationTime(`${TOKEN_SECONDS}s`)
      .sign(signingKey);
    return { token, lifetimeMs: TOKEN_SECONDS * 1000 };
  }

  const tokens = new LRUCache<string, AccessToken>({
    max: ORIGINS_KEPT,
    memoMethod: (origin) => new AccessToken(() => issueToken(origin), setup.timeoutMs),
  });
  const clients = new LRUCache<string, HttpClient>({
    max: ORIGINS_KEPT,
    memoMethod: (origin) => new HttpClient(origin, setup, { guard }),
    // Closing lets the requests that are under way finish.
    dispose: (client) => void client.close().catch(() => {}),
  });

  return withUserShare<PushContent>(setup.concurrency, {
    async send(message, deadline) {
      const subscription = subscriptionIn(message.to);
      if (!subscription) return unsendable("The token is not a browser's subscription.");
      const { origin, protocol, pathname, search } = new URL(subscription.endpoint);
      if (protocol !== 'https:' && allowNetworks.length === 0)
        return unsendable("The subscription's endpoint is not an https URL.");
      const push = pushOf(message, setup.context.clock.now());
      // Browsers punish a push that shows nothing, and Safari ends the subscription.
      if (!push.visible) return unsendable('A push to a browser needs a title or a body.');
      const fitted = payloadOf(push);
      if ('kind' in fitted) return fitted;
      let body: Buffer;
      try {
        body = encryptFor(subscription.keys, JSON.stringify(fitted.payload));
      } catch {
        return unsendable("The subscription's p256dh is not a valid key.");
      }
      return tokens.memo(origin).use(deadline, async (token) => {
        const headers = { ...headersOf(push), authorization: `vapid t=${token}, k=${publicKey}` };
        return outcomeOf(
          await clients.memo(origin).request({ path: pathname + search, headers, body }, deadline),
        );
      });
    },

    async close() {
      await Promise.all([...clients.values()].map((client) => client.close()));
    },
  });
}
