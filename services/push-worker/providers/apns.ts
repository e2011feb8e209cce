import { z } from 'zod';
import { pushLane } from '#libs/channels/push/channel';
import { AccessToken, staleToken } from '#libs/pipeline/sender/access-token';
import { type HttpAnswer, outcomeOfStatus, readJson } from '#libs/pipeline/sender/http-client';
import {
  apiAddress,
  credential,
  defineProvider,
  type Outcome,
  retryAfterMs,
} from '#libs/pipeline/sender/provider';
import { appOption } from '../app-option.js';
import { appleFields, appleHeaders } from '../apple-message.js';
import { Http2Client } from '../http2-client.js';
import { keyFile, privateKeyOf } from '../key-files.js';
import { dataWithBadge, fitPayload, pushOf } from '../push-message.js';

const ORIGINS = { production: 'https://api.push.apple.com', sandbox: 'https://api.sandbox.push.apple.com' };
/** Apple wants a new token no sooner than 20 minutes and no later than 60. */
const TOKEN_LIFETIME_MS = 55 * 60_000;
const CONFIGURATION_FAULTS = ['BadTopic', 'MissingTopic', 'TopicDisallowed', 'TooManyProviderTokenUpdates'];

const refusal = z.object({ reason: z.string(), timestamp: z.number().optional() });

function apnsOutcome(answer: HttpAnswer): Outcome {
  const { status, headers } = answer;
  const id = headers['apns-id'];
  if (status === 200 && typeof id === 'string') return { kind: 'sent', providerMessageId: id };
  const { reason, timestamp } = readJson(refusal, answer.body) ?? {};
  if (reason === undefined || status < 400 || status >= 500) return outcomeOfStatus(answer);
  const detail = `${status} ${reason}`;
  if (reason === 'Unregistered' || reason === 'ExpiredToken')
    return { kind: 'rejected', detail, deadAddress: 'invalid_address', deadSince: timestamp };
  if (reason === 'BadDeviceToken' || reason === 'DeviceTokenNotForTopic') {
    return {
      kind: 'rejected',
      detail: `${detail}: the token is wrong, or is for another environment or bundle id`,
      deadAddress: 'invalid_address',
      unlessMisconfigured: true,
    };
  }
  if (reason === 'ExpiredProviderToken') return staleToken(detail);
  if (status === 403 || CONFIGURATION_FAULTS.includes(reason)) return { kind: 'misconfigured', detail };
  if (status === 429)
    return {
      kind: 'throttled',
      detail,
      thisMessageOnly: true,
      retryAfterMs: retryAfterMs(headers['retry-after']),
    };
  // It was the connection that had been idle, which is no fault of the message and no sign of an outage.
  if (reason === 'IdleTimeout') return { kind: 'unavailable', detail, thisMessageOnly: true };
  return { kind: 'rejected', detail };
}

const appleId = credential.pipe(z.string().regex(/^[A-Z\d]{10}$/, 'must be 10 capital letters and digits'));

export const apns = defineProvider({
  channel: 'push',
  type: 'apns',
  options: z.strictObject({
    key: keyFile('the .p8 key from Apple', (text) => privateKeyOf(text, 'ec')).describe(
      "The `.p8` key, or its file's path.",
    ),
    keyId: appleId.describe("The key's id, of 10 characters."),
    teamId: appleId.describe("The team's id, of 10 characters."),
    bundleId: z
      .string()
      .regex(/^[\w.-]+$/, 'must be a bundle id such as com.example.shop')
      .describe("The app's bundle id."),
    environment: z
      .enum(['production', 'sandbox'])
      .default('production')
      .describe("Apple's environment, which is `sandbox` for builds from Xcode."),
    app: appOption,
    baseUrl: apiAddress.optional(),
  }),
  variables: {
    key: 'APNS_KEY',
    keyId: 'APNS_KEY_ID',
    teamId: 'APNS_TEAM_ID',
    bundleId: 'APNS_BUNDLE_ID',
    environment: 'APNS_ENVIRONMENT',
    baseUrl: 'APNS_BASE_URL',
  },
  defaults: { concurrency: 200, timeout: '15s' },

  async create({ key, keyId, teamId, bundleId, environment, app, baseUrl }, setup) {
    const { timeoutMs, context } = setup;
    const { SignJWT } = await import('jose');
    const client = new Http2Client(baseUrl ?? ORIGINS[environment], setup);
    const token = new AccessToken(
      async () => ({
        token: await new SignJWT()
          .setProtectedHeader({ alg: 'ES256', kid: keyId })
          .setIssuer(teamId)
          .setIssuedAt()
          .sign(key),
        lifetimeMs: TOKEN_LIFETIME_MS,
      }),
      timeoutMs,
    );

    return {
      serves: (lane) => lane === pushLane('apns', app),

      async send(message, deadline) {
        const now = context.clock.now();
        const push = pushOf(message, now);
        const fitted = fitPayload(push, (alert) =>
          push.visible
            ? { aps: { alert, ...appleFields(push) }, ...push.data }
            : { aps: appleFields(push), ...dataWithBadge(push) },
        );
        if ('kind' in fitted) return fitted;
        const path = `/3/device/${encodeURIComponent(message.to)}`;
        const body = JSON.stringify(fitted.payload);
        return token.use(deadline, async (jwt) => {
          const headers = {
            ...appleHeaders(push, now),
            'apns-topic': bundleId,
            authorization: `bearer ${jwt}`,
          };
          const answer = await client.request({ path, headers, body }, deadline);
          if ('kind' in answer) return answer;
          // Apple ties a connection to the first key that it sees there.
          if (answer.status === 403) client.retire();
          return apnsOutcome(answer);
        });
      },

      close: () => client.retire(),
    };
  },
});
