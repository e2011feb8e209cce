import { randomUUID } from 'node:crypto';
import { Agent } from 'node:https';
import type { TokenMessage } from 'firebase-admin/messaging';
import { z } from 'zod';
import { pushLane } from '#libs/channels/push/channel';
import { deliveryIds } from '#libs/pipeline/deliveries/routes';
import type { ConnectionSetup } from '#libs/pipeline/sender/http-client';
import { type Deadline, defineProvider, type Outcome } from '#libs/pipeline/sender/provider';
import { httpUrl } from '#libs/platform/contracts/primitives';
import { jsonBytes } from '#libs/platform/runtime/collections';
import { errorCode, errorMessage } from '#libs/platform/runtime/errors';
import { appOption } from '../app-option.js';
import { appleFields, appleHeaders } from '../apple-message.js';
import { openSocket } from '../open-socket.js';
import { dataWithBadge, fitPayload, linkKind, type Push, pushOf, type PushText } from '../push-message.js';
import { accountTokens, serviceAccountFile } from './fcm/fcm-account.js';
import { outcomeOfRefusal } from './fcm/fcm-outcomes.js';
import { type FcmExchange, instrument } from './fcm/fcm-transport.js';

const ORIGIN = 'https://fcm.googleapis.com';
const MAX_TTL_MS = 28 * 86_400_000;
/** Room for the keys that FCM adds on the way to an iPhone, where the limit is the same. */
const ADDED_BY_FCM_BYTES = 200;

const options = z
  .strictObject({
    projectId: z
      .string()
      .regex(/^[\w.:-]+$/, 'must be a Firebase project id')
      .optional()
      .describe("The Firebase project. By default it is the key's project."),
    credentials: serviceAccountFile
      .optional()
      .describe(
        "A service account's JSON key, or its file's path. It is required unless `accessToken` is set.",
      ),
    accessToken: z
      .string()
      .min(1)
      .optional()
      .describe('A fixed token in place of the key, which works only with `baseUrl`.'),
    app: appOption,
    baseUrl: httpUrl.optional().describe('Another address for FCM, such as that of a fake.'),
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
  const { visible, replaceId, sound, url } = push;
  const ttlMs = push.ttlMs === undefined ? undefined : Math.min(push.ttlMs, MAX_TTL_MS);
  return {
    token,
    // Android adds up the `notificationCount` of all that it shows, so the unread total travels as data instead.
    data: dataWithBadge(push),
    ...(visible && { notification: text }),
    android: {
      priority: push.urgent ? 'high' : 'normal',
      ...(ttlMs !== undefined && { ttl: ttlMs }),
      // A collapse key is sent only when the step sets one, because a device keeps four keys and drops the messages of
      // any further key.
      ...(push.collapseId && { collapseKey: replaceId }),
      ...(visible && {
        notification: { ...push.fcm, tag: replaceId, ...(sound && { sound }) },
      }),
    },
    apns: { headers: appleHeaders(push, now), payload: { aps: appleFields(push) } },
    webpush: {
      ...(ttlMs !== undefined && { headers: { TTL: String(Math.ceil(ttlMs / 1000)) } }),
      ...(url && linkKind(url) === 'web' && { fcmOptions: { link: url } }),
    },
  };
}

const payloadBytes = ({ notification, data, apns }: TokenMessage) =>
  jsonBytes([notification, data, apns?.payload]) + ADDED_BY_FCM_BYTES;

function outcomeOfError(error: unknown, { refusal, connected }: FcmExchange): Outcome {
  if (refusal) return outcomeOfRefusal(refusal);
  const code = errorCode(error);
  const detail = [code, errorMessage(error)].filter(Boolean).join(': ');
  if (connected) return { kind: 'uncertain', detail };
  // The SDK checks a message before it sends it.
  if (code?.startsWith('messaging/invalid-')) return { kind: 'rejected', detail, unsent: true };
  return { kind: 'unavailable', detail };
}

/** The SDK's host is a constant, so another address or a proxy is reached by dialling it in the agent. */
function agentFor(origin: string, setup: ConnectionSetup): Agent {
  const agent = new Agent({ keepAlive: true, maxSockets: setup.concurrency, timeout: 60_000 });
  return Object.assign(agent, {
    createConnection(_options: unknown, done: (error: unknown, socket?: unknown) => void) {
      openSocket(origin, 'http/1.1', setup).then((socket) => done(null, socket), done);
    },
  });
}

export const fcm = defineProvider({
  channel: 'push',
  type: 'fcm',
  options,
  variables: {
    projectId: 'FCM_PROJECT_ID',
    credentials: 'FCM_CREDENTIALS',
    accessToken: 'FCM_ACCESS_TOKEN',
    baseUrl: 'FCM_BASE_URL',
  },
  defaults: { concurrency: 200, timeout: '15s' },

  async create({ projectId, credentials, accessToken, app: appName, baseUrl }, setup) {
    const [{ deleteApp, initializeApp }, { getMessaging }] = await Promise.all([
      import('firebase-admin/app'),
      import('firebase-admin/messaging'),
    ]);
    const account = credentials && !accessToken ? accountTokens(credentials, setup) : undefined;
    let bearer = accessToken ?? '';
    // Without an explicit credential the SDK searches the machine and the network for one. The lifetime of zero
    // makes it ask for every message, so that it never keeps a token that has been replaced.
    const credential = { getAccessToken: () => Promise.resolve({ access_token: bearer, expires_in: 0 }) };
    const httpAgent = agentFor(baseUrl ?? ORIGIN, setup);
    const app = initializeApp(
      { projectId: projectId ?? credentials?.projectId, credential, httpAgent },
      randomUUID(),
    );
    const messaging = getMessaging(app);
    const exchanges = new Map<string, FcmExchange>();
    instrument(messaging, httpAgent, (deliveryId) => exchanges.get(deliveryId));

    async function post(deliveryId: string, payload: TokenMessage, deadline: Deadline): Promise<Outcome> {
      const exchange: FcmExchange = { connected: false, expired: false };
      exchanges.set(deliveryId, exchange);
      const expiry = new Promise<never>((_, reject) => {
        deadline.onExpiry(() => {
          exchange.expired = true;
          exchange.request?.destroy();
          reject(new Error('No answer in time'));
        });
      });
      try {
        const name = await Promise.race([expiry, messaging.send(payload)]);
        return name
          ? { kind: 'sent', providerMessageId: name }
          : { kind: 'uncertain', detail: 'The answer has no message name.' };
      } catch (error) {
        return outcomeOfError(error, exchange);
      } finally {
        exchanges.delete(deliveryId);
      }
    }

    return {
      serves: (lane) => lane === pushLane('fcm', appName),
      async send(message, deadline) {
        const now = setup.context.clock.now();
        const push = pushOf(message, now);
        const fitted = fitPayload(push, (text) => fcmMessage(push, text, message.to, now), payloadBytes);
        if ('kind' in fitted) return fitted;
        const deliveryId = deliveryIds.format(message.delivery.id);
        if (!account) return post(deliveryId, fitted.payload, deadline);
        return account.token.use(deadline, (token) => {
          bearer = token;
          return post(deliveryId, fitted.payload, deadline);
        });
      },
      async close() {
        await Promise.all([deleteApp(app), account?.close()]);
        httpAgent.destroy();
      },
    };
  },
});
