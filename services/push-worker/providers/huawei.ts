import { z } from 'zod';
import { pushLane } from '#libs/channels/push/channel';
import { AccessToken, type IssuedToken, staleToken } from '#libs/pipeline/sender/access-token';
import { type HttpAnswer, HttpClient, outcomeOfStatus, readJson } from '#libs/pipeline/sender/http-client';
import {
  apiAddress,
  credential,
  defineProvider,
  type Outcome,
  retryAfterMs,
} from '#libs/pipeline/sender/provider';
import { appOption } from '../app-option.js';
import { keyFile, privateKeyOf } from '../key-files.js';
import { grantedToken } from '../oauth-grant.js';
import { pushOf } from '../push-message.js';
import { androidRequest, harmonyRequest } from './huawei/huawei-messages.js';

const PUSH_ORIGIN = 'https://push-api.cloud.huawei.com';
const TOKEN_URL = new URL('https://oauth-login.cloud.huawei.com/oauth2/v3/token');
const ACCEPTED = '80000000';
const TOKENS_REFUSED = ['80100000', '80300007'];
/** 80200001 is any failure to authenticate. If a new token gets it too, the credentials are wrong. */
const STALE_TOKEN = ['80200001', '80200003', '80200005'];
/** Push Kit is off, the token's lifetime is refused, the app is under a penalty, or the login service refuses it. */
const CONFIGURATION_FAULTS = ['80200006', '80300002', '80300036', '80300037', '80600003'];
/** The app has no right to send messages of this priority, and may still send others. */
const NO_RIGHT_TO_PRIORITY = '80300011';
const DEAD_TOKEN_REASONS = ['tokenFormatError', 'tokenPlatformNotSupport'];
/** The app lacks the right to this type of push, or Huawei does not know the token's app yet. */
const REASONS_TO_HOLD_ONE = ['noPushTypeRight', 'appinfoError'];
const PENALTY_REASON = 'disableSendHuaweiMsgBecauseOfPenalty';

const reply = z.object({ code: z.string(), msg: z.string().optional(), requestId: z.string().optional() });
const reasonsByToken = z.object({ illegalTokens: z.record(z.string(), z.unknown()) });

function huaweiOutcome(answer: HttpAnswer): Outcome {
  const { status, headers } = answer;
  const { code, msg = '', requestId } = readJson(reply, answer.body) ?? {};
  // This is how Huawei reports its rate limit.
  if (status === 503)
    return {
      kind: 'throttled',
      detail: `HTTP 503 ${msg}`.trim(),
      retryAfterMs: retryAfterMs(headers['retry-after']),
    };
  if (code === undefined || status >= 500 || status === 429) return outcomeOfStatus(answer);
  if (code === ACCEPTED) return { kind: 'sent', providerMessageId: requestId };
  const detail = `${code}: ${msg}`;
  if (TOKENS_REFUSED.includes(code)) {
    // Each request has one token, so a partial success is that token's failure. Only v3 says why.
    const reasons = Object.keys(readJson(reasonsByToken, msg)?.illegalTokens ?? {});
    if (reasons.includes(PENALTY_REASON)) return { kind: 'misconfigured', detail };
    if (reasons.some((reason) => REASONS_TO_HOLD_ONE.includes(reason)))
      return { kind: 'misconfigured', detail, thisMessageOnly: true };
    // The other causes include `noRight`, for a token of another project. That token is kept, because our own project
    // id may be what is wrong.
    if (reasons.some((reason) => !DEAD_TOKEN_REASONS.includes(reason))) return { kind: 'rejected', detail };
    return { kind: 'rejected', detail, deadAddress: 'invalid_address', unlessMisconfigured: true };
  }
  if (STALE_TOKEN.includes(code)) return staleToken(detail);
  if (code === NO_RIGHT_TO_PRIORITY) return { kind: 'misconfigured', detail, thisMessageOnly: true };
  if (CONFIGURATION_FAULTS.includes(code) || [401, 403, 404].includes(status))
    return { kind: 'misconfigured', detail };
  return code === '81000001' ? { kind: 'retry', detail, serverError: true } : { kind: 'rejected', detail };
}

const accountFile = z.object({
  project_id: credential,
  key_id: credential,
  sub_account: credential,
  private_key: z.string(),
});

const serviceAccount = keyFile("a service account's JSON key", (text) => {
  const account = accountFile.parse(JSON.parse(text));
  return { ...account, private_key: privateKeyOf(account.private_key, 'rsa') };
});

async function selfSignedToken(account: z.output<typeof serviceAccount>): Promise<IssuedToken> {
  const { SignJWT } = await import('jose');
  const now = Math.floor(Date.now() / 1000);
  const token = await new SignJWT({
    iss: account.sub_account,
    aud: TOKEN_URL.href,
    iat: now,
    exp: now + 3600,
  })
    .setProtectedHeader({ alg: 'PS256', typ: 'JWT', kid: account.key_id })
    .sign(account.private_key);
  return { token, lifetimeMs: 3_600_000 };
}

const options = z
  .strictObject({
    clientId: credential
      .pipe(z.string().regex(/^\d+$/, "must be the app's OAuth client id, a number"))
      .optional()
      .describe("For Android and HarmonyOS up to 4, the id of the app's OAuth 2.0 client."),
    clientSecret: credential.optional().describe("That client's secret."),
    launcherClass: z
      .string()
      .regex(/^[\w.$]+$/, 'must be a class name such as com.example.shop.MainActivity')
      .optional()
      .describe(
        "For Android and HarmonyOS up to 4, the app's launcher activity. With it, Huawei sets the badge.",
      ),
    credentials: serviceAccount
      .optional()
      .describe("For HarmonyOS NEXT (5 and later), a service account's JSON key, or its file's path."),
    app: appOption,
    baseUrl: apiAddress.optional(),
  })
  .superRefine((given, context) => {
    for (const name of ['clientId', 'clientSecret'] as const) {
      if (Boolean(given.credentials) !== Boolean(given[name])) continue;
      const message = given.credentials
        ? 'is for Android; list HarmonyOS NEXT as a provider of its own'
        : 'is required';
      context.addIssue({ code: 'custom', path: [name], message });
    }
  });

/** The credentials choose the API: a client id and secret for v1, or a service account for v3. */
export const huawei = defineProvider({
  channel: 'push',
  type: 'huawei',
  options,
  variables: {
    clientId: 'HUAWEI_CLIENT_ID',
    clientSecret: 'HUAWEI_CLIENT_SECRET',
    launcherClass: 'HUAWEI_LAUNCHER_CLASS',
    credentials: 'HUAWEI_CREDENTIALS',
    baseUrl: 'HUAWEI_BASE_URL',
  },
  defaults: { concurrency: 100, timeout: '15s' },

  create({ clientId = '', clientSecret = '', launcherClass, credentials, app, baseUrl }, setup) {
    const client = new HttpClient(baseUrl ?? PUSH_ORIGIN, setup);
    const login = new HttpClient(baseUrl ?? TOKEN_URL.origin, setup);
    const path = credentials
      ? `/v3/${credentials.project_id}/messages:send`
      : `/v1/${clientId}/messages:send`;
    const form = { grant_type: 'client_credentials', client_id: clientId, client_secret: clientSecret };
    const token = new AccessToken(
      (deadline) =>
        credentials ? selfSignedToken(credentials) : grantedToken(login, TOKEN_URL.pathname, form, deadline),
      setup.timeoutMs,
    );

    return {
      serves: (lane) => lane === pushLane('huawei', app),

      async send(message, deadline) {
        const push = pushOf(message, setup.context.clock.now());
        const request = credentials
          ? harmonyRequest(push, message.to)
          : androidRequest(push, message.to, launcherClass);
        if ('kind' in request) return request;
        const body = JSON.stringify(request.body);
        return token.use(deadline, async (bearer) => {
          const headers = {
            ...request.headers,
            'content-type': 'application/json; charset=UTF-8',
            authorization: `Bearer ${bearer}`,
          };
          const answer = await client.request({ path, headers, body }, deadline);
          return 'kind' in answer ? answer : huaweiOutcome(answer);
        });
      },

      async close() {
        await Promise.all([client.close(), login.close()]);
      },
    };
  },
});
