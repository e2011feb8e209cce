import { randomUUID } from 'node:crypto';
import type { TokenMessage } from 'firebase-admin/messaging';
import { z } from 'zod';
import { type PushContent, pushLane } from '#libs/channels/push';
import { deliveryIds } from '#libs/contracts/deliveries';
import { httpUrl } from '#libs/contracts/primitives';
import { settingName } from '#libs/contracts/providers';
import { errorMessage } from '#libs/runtime/errors';
import { defineProvider, type Outcome, retryAfterMs } from '#libs/sender/provider';
import { appleFields, appleHeaders } from './apple-message.js';
import { createAgent, type FcmExchange, instrument } from './fcm-transport.js';
import { keyFile, privateKeyOf } from './key-files.js';
import {
  dataWithBadge,
  fitPayload,
  jsonBytes,
  linkKind,
  type Push,
  pushOf,
  type PushText,
} from './push-message.js';

const MAX_TTL_MS = 28 * 86_400_000;
/** Room for the keys that FCM adds on the way to an iPhone, where the limit is the same. */
const ADDED_BY_FCM_BYTES = 200;
/** Google's advice for a 429 that names no time. */
const DEFAULT_THROTTLE_MS = 60_000;

const accountFields = z.object({
  project_id: z.string(),
  client_email: z.string(),
  private_key: z.string().includes('PRIVATE KEY'),
});

const serviceAccountFile = keyFile("a service account's JSON key", (text) => {
  const {
    project_id: projectId,
    client_email: clientEmail,
    private_key: pem,
  } = accountFields.parse(JSON.parse(text));
  return {
    projectId,
    clientEmail,
    privateKey: privateKeyOf(pem, 'rsa').export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
});

const options = z
  .strictObject({
    projectId: z
      .string()
      .regex(/^[\w.:-]+$/, 'must be a Firebase project id')
      .optional(),
    credentials: serviceAccountFile.optional(),
    accessToken: z.string().min(1).optional(),
    app: settingName.optional(),
    baseUrl: httpUrl.optional(),
  })
  .refine(({ credentials, accessToken }) => credentials ?? accessToken, {
    path: ['credentials'],
    error: 'is required',
  })
  .refine(({ credentials, projectId }) => credentials ?? projectId, {
    path: ['projectId'],
    error: 'is required',
  })
  .refine(({ accessToken, baseUrl }) => !accessToken || baseUrl, {
    path: ['baseUrl'],
    error: 'is required with a fixed access token',
  });

function fcmMessage(push: Push, text: PushText, token: string, now: number): TokenMessage {
  const { visible, replaceId, ttlMs, sound, url } = push;
  return {
    token,
    data: visible ? push.data : dataWithBadge(push),
    ...(visible && { notification: text }),
    android: {
      priority: push.urgent ? 'high' : 'normal',
      ...(ttlMs !== undefined && { ttl: Math.min(ttlMs, MAX_TTL_MS) }),
      // Only when asked for: a device keeps four keys, and drops the messages of any more.
      ...(push.collapseId && { collapseKey: replaceId }),
      ...(visible && {
        notification: { ...push.fcm, tag: replaceId, notificationCount: push.badge, ...(sound && { sound }) },
      }),
    },
    apns: { headers: appleHeaders(push, now), payload: { aps: appleFields(push) } },
    ...(url && linkKind(url) === 'web' && { webpush: { fcmOptions: { link: url } } }),
  };
}

const payloadBytes = ({ notification, data, apns }: TokenMessage) =>
  jsonBytes([notification, data, apns?.payload]) + ADDED_BY_FCM_BYTES;

function fcmOutcome(error: unknown, { refusal, connected }: FcmExchange): Outcome {
  const { code } = error as { code?: string };
  if (!refusal) {
    const detail = [code, errorMessage(error)].filter(Boolean).join(': ');
    if (connected) return { kind: 'uncertain', detail };
    if (code === 'app/invalid-credential') return { kind: 'misconfigured', detail };
    return { kind: code?.startsWith('messaging/invalid-') ? 'rejected' : 'unavailable', detail };
  }
  const { status, fcmCode, retryAfter } = refusal;
  const detail = `${status} ${fcmCode ?? code}: ${errorMessage(error)}`;
  if (fcmCode === 'UNREGISTERED') return { kind: 'rejected', detail, deadAddress: 'invalid_address' };
  if (status < 300) return { kind: 'uncertain', detail };
  if (status === 429)
    return { kind: 'throttled', detail, retryAfterMs: retryAfterMs(retryAfter) ?? DEFAULT_THROTTLE_MS };
  if (status >= 500)
    return { kind: 'retry', detail, retryAfterMs: retryAfterMs(retryAfter), serverError: true };
  if (status === 400 || status === 413) return { kind: 'rejected', detail };
  // These two concern one token's project or platform, and the other tokens may be fine.
  return {
    kind: 'misconfigured',
    detail,
    thisMessageOnly: fcmCode === 'SENDER_ID_MISMATCH' || fcmCode === 'THIRD_PARTY_AUTH_ERROR',
  };
}

export const fcm = defineProvider<PushContent>()({
  type: 'fcm',
  options,
  variables: {
    projectId: 'FCM_PROJECT_ID',
    credentials: 'FCM_CREDENTIALS',
    accessToken: 'FCM_ACCESS_TOKEN',
    baseUrl: 'FCM_BASE_URL',
  },
  defaults: { concurrency: 200, timeout: '15s' },

  async create(
    { projectId, credentials, accessToken = '', app: appName, baseUrl },
    { concurrency, context },
  ) {
    const [{ cert, deleteApp, initializeApp }, { getMessaging }] = await Promise.all([
      import('firebase-admin/app'),
      import('firebase-admin/messaging'),
    ]);
    // Always explicit: without one the SDK searches the machine and the network for Google credentials.
    const credential =
      credentials && !accessToken
        ? cert(credentials)
        : { getAccessToken: () => Promise.resolve({ access_token: accessToken, expires_in: 3600 }) };
    const httpAgent = createAgent(baseUrl, concurrency);
    const app = initializeApp(
      { projectId: projectId ?? credentials?.projectId, credential, httpAgent },
      randomUUID(),
    );
    const messaging = getMessaging(app);
    const exchanges = new Map<string, FcmExchange>();
    instrument(messaging, httpAgent, (deliveryId) => exchanges.get(deliveryId));

    return {
      serves: (lane) => lane === pushLane('fcm', appName),
      async send(message, deadline) {
        const now = context.clock.now();
        const push = pushOf(message, now);
        const fitted = fitPayload(push, (text) => fcmMessage(push, text, message.to, now), payloadBytes);
        if ('kind' in fitted) return fitted;
        const deliveryId = deliveryIds.format(message.delivery.id);
        const exchange: FcmExchange = { connected: false, expired: false };
        exchanges.set(deliveryId, exchange);
        const expiry = new Promise<never>((_, reject) => {
          deadline.onExpiry(() => {
            const error = new Error('No answer in time');
            exchange.expired = true;
            // With no request yet, the SDK is still waiting for Google's access token.
            if (exchange.request) exchange.request.destroy(error);
            else reject(error);
          });
        });
        try {
          const name = await Promise.race([messaging.send(fitted.payload), expiry]);
          return name
            ? { kind: 'sent', providerMessageId: name }
            : { kind: 'uncertain', detail: 'The answer has no message name.' };
        } catch (error) {
          return fcmOutcome(error, exchange);
        } finally {
          exchanges.delete(deliveryId);
        }
      },
      async close() {
        await deleteApp(app);
        httpAgent.destroy();
      },
    };
  },
});
