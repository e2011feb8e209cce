import { randomUUID } from 'node:crypto';
import type { TokenMessage } from 'firebase-admin/messaging';
import { z } from 'zod';
import type { PushContent } from '#libs/channels/push';
import { LOW } from '#libs/contracts/channels';
import { httpUrl } from '#libs/contracts/primitives';
import { errorMessage, UsageError } from '#libs/runtime/errors';
import { readTextFile } from '#libs/runtime/text-file';
import { defineProvider, type Message, type Outcome, retryAfterMs } from '#libs/sender/provider';
import { createAgent, type FcmExchange, instrument } from './fcm-transport.js';
import { pushData } from './push-data.js';

const MAX_PAYLOAD_BYTES = 4096;
/** Google's advice for a 429 that names no time. */
const DEFAULT_THROTTLE_MS = 60_000;

const accountFields = z.object({
  project_id: z.string(),
  client_email: z.string(),
  private_key: z.string().includes('PRIVATE KEY'),
});

const serviceAccountFile = z.string().transform((path, context) => {
  try {
    const {
      project_id: projectId,
      client_email: clientEmail,
      private_key: privateKey,
    } = accountFields.parse(JSON.parse(readTextFile(path)));
    return { projectId, clientEmail, privateKey };
  } catch (error) {
    context.addIssue(
      error instanceof UsageError ? error.message : "must be the path of a service account's JSON key",
    );
    return z.NEVER;
  }
});

const options = z
  .strictObject({
    projectId: z
      .string()
      .regex(/^[\w.:-]+$/, 'must be a Firebase project id')
      .optional(),
    credentials: serviceAccountFile.optional(),
    accessToken: z.string().min(1).optional(),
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

function fcmMessage(
  message: Message<PushContent>,
  now: number,
): TokenMessage & { data: ReturnType<typeof pushData> } {
  const { title, body, ttlMs } = message.content;
  const visible = Boolean(title ?? body);
  const urgent = visible && message.delivery.priority !== LOW;
  // A repeat then replaces the first copy on the screen. Android's `collapseKey` would also drop other messages.
  const headers = {
    'apns-collapse-id': message.stableId,
    'apns-priority': urgent ? '10' : '5',
    ...(ttlMs !== undefined && { 'apns-expiration': String(ttlMs && Math.floor((now + ttlMs) / 1000)) }),
  };
  return {
    token: message.to,
    data: pushData(message),
    ...(visible && { notification: { title, body } }),
    android: {
      priority: urgent ? 'high' : 'normal',
      ...(ttlMs !== undefined && { ttl: ttlMs }),
      ...(visible && { notification: { tag: message.stableId } }),
    },
    apns: { headers, ...(!visible && { payload: { aps: { contentAvailable: true } } }) },
  };
}

function fcmOutcome(error: unknown, { refusal, connected }: FcmExchange): Outcome {
  const { code } = error as { code?: string };
  if (!refusal) {
    const detail = `${code}: ${errorMessage(error)}`;
    if (connected) return { kind: 'uncertain', detail };
    if (code === 'app/invalid-credential') return { kind: 'misconfigured', detail };
    return { kind: code?.startsWith('messaging/invalid-') ? 'rejected' : 'unavailable', detail };
  }
  const { status, fcmCode, retryAfter } = refusal;
  const detail = `${status} ${fcmCode ?? code}: ${errorMessage(error)}`;
  if (fcmCode === 'UNREGISTERED') return { kind: 'rejected', detail, deadAddress: 'invalid_address' };
  if (status === 429)
    return { kind: 'throttled', detail, retryAfterMs: retryAfterMs(retryAfter) ?? DEFAULT_THROTTLE_MS };
  if (status >= 500) return { kind: 'retry', detail, retryAfterMs: retryAfterMs(retryAfter) };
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
  defaults: { concurrency: 100, timeout: '15s' },

  async create({ projectId, credentials, accessToken = '', baseUrl }, { concurrency, context }) {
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
      serves: (lane) => lane === 'fcm',
      async send(message, deadline) {
        const request = fcmMessage(message, context.clock.now());
        const bytes = Buffer.byteLength(JSON.stringify([request.notification, request.data]));
        if (bytes > MAX_PAYLOAD_BYTES)
          return {
            kind: 'rejected',
            detail: `The payload is ${bytes} bytes; FCM takes ${MAX_PAYLOAD_BYTES}.`,
          };
        const exchange: FcmExchange = { connected: false, expired: false };
        exchanges.set(request.data.belfryDeliveryId, exchange);
        deadline.onExpiry(() => {
          exchange.expired = true;
          exchange.request?.destroy(new Error('No answer in time'));
        });
        try {
          const name = await messaging.send(request);
          return name
            ? { kind: 'sent', providerMessageId: name }
            : { kind: 'uncertain', detail: 'The answer has no message name.' };
        } catch (error) {
          return fcmOutcome(error, exchange);
        } finally {
          exchanges.delete(request.data.belfryDeliveryId);
        }
      },
      async close() {
        await deleteApp(app);
        httpAgent.destroy();
      },
    };
  },
});
