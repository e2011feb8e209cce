import { z } from 'zod';
import { cutToLength } from '#libs/channels/common/cut-text';
import { pushLane } from '#libs/channels/push/channel';
import { type HttpAnswer, HttpClient, outcomeOfStatus, readJson } from '#libs/pipeline/sender/http-client';
import {
  apiAddress,
  credential,
  defineProvider,
  type Outcome,
  retryAfterMs,
  unsendable,
} from '#libs/pipeline/sender/provider';
import { appOption } from '../app-option.js';
import { overDailyQuota } from '../daily-quota.js';
import {
  dataWithBadge,
  linkKind,
  MAX_PAYLOAD_BYTES,
  type Push,
  pushOf,
  replaceNumber,
} from '../push-message.js';

const MAX_TITLE_LENGTH = 49;
const MAX_DESCRIPTION_LENGTH = 127;
const MAX_TTL_MS = 14 * 86_400_000;
const DEFAULT_SOUND = '1';

function formOf(push: Push, payload: string): URLSearchParams {
  const { url, sound, ttlMs, xiaomi = {} } = push;
  const [title, body] = [push.title?.trim(), push.body?.trim()];
  const opening = {
    web: { notify_effect: '3', web_uri: url },
    app: { notify_effect: '2', intent_uri: url },
    none: { notify_effect: '1' },
  }[linkKind(url)];
  const extra = {
    ...opening,
    sound_uri: sound === 'default' ? undefined : sound,
    channel_id: xiaomi.channelId,
    template_id: xiaomi.templateId,
    template_param: xiaomi.templateParams && JSON.stringify(xiaomi.templateParams),
    ...xiaomi.extra,
  };
  // Xiaomi requires both a title and a description.
  const form = new URLSearchParams({
    title: cutToLength(title || (body ?? ''), MAX_TITLE_LENGTH),
    description: cutToLength(body || (title ?? ''), MAX_DESCRIPTION_LENGTH),
    payload,
    pass_through: '0',
    notify_id: String(replaceNumber(push)),
    ...(sound && { notify_type: DEFAULT_SOUND }),
    ...(ttlMs !== undefined && { time_to_live: String(Math.min(MAX_TTL_MS, Math.max(1000, ttlMs))) }),
  });
  for (const [name, value] of Object.entries(extra))
    if (value !== undefined) form.set(`extra.${name}`, value);
  return form;
}

const reply = z.object({
  code: z.int(),
  description: z.string().nullish(),
  reason: z.string().nullish(),
  data: z.object({ id: z.string().nullish(), bad_regids: z.string().nullish() }).nullish(),
});

/** Xiaomi is busy, or the calls of our address, account or app are over a limit. */
const OVER_QUOTA = [10009, 10022, 10023, 10024, 10027, 10028, 22101, 200002];
/** The day's ration of messages is used up. That of private channels is apart from that of marketing. */
const OVER_DAILY_QUOTA = [10034, 200001];
/** It means only that sending failed. The reason says whether the token was the cause. */
const NOT_SENT = 20301;
const SERVER_FAULTS = [-1, 10001, 10002, 10003, 10011, 22102];
const TASK_TIMED_OUT = 10010;
const ACCOUNT_FAULTS = [
  // Our address is not allowed, or the app lacks the right, is blacklisted or has the wrong secret.
  10004, 10005, 10006, 10014, 10026, 21301,
  // The API is not at this address.
  10020, 10021,
  // The app is unknown or withdrawn, or its id, key, secret or package name is wrong.
  22000, 22001, 22002, 22004, 22005, 22006, 22007, 22008, 22022,
];
/** The callback address and the channel are one step's choice, and other steps may be fine. */
const STEP_FAULTS = [10025, 27001];

function xiaomiOutcome(answer: HttpAnswer): Outcome {
  const { code, description, reason, data } = readJson(reply, answer.body) ?? {};
  if (code === undefined || answer.status >= 500) return outcomeOfStatus(answer);
  if (code === 0) {
    if (!data?.bad_regids) return { kind: 'sent', providerMessageId: data?.id ?? undefined };
    return {
      kind: 'rejected',
      detail: 'Xiaomi does not know this registration id.',
      deadAddress: 'invalid_address',
      unlessMisconfigured: true,
    };
  }
  const detail = `${code}: ${[description, reason].filter(Boolean).join('; ')}`;
  if (code === NOT_SENT && /no valid targets/i.test(detail))
    return { kind: 'rejected', detail, deadAddress: 'invalid_address', unlessMisconfigured: true };
  if (code === NOT_SENT) return { kind: 'retry', detail };
  if (OVER_DAILY_QUOTA.includes(code)) return overDailyQuota(detail);
  if (OVER_QUOTA.includes(code) || answer.status === 429)
    return { kind: 'throttled', detail, retryAfterMs: retryAfterMs(answer.headers['retry-after']) };
  if (STEP_FAULTS.includes(code)) return { kind: 'misconfigured', detail, thisMessageOnly: true };
  if (ACCOUNT_FAULTS.includes(code) || [401, 403, 404].includes(answer.status))
    return { kind: 'misconfigured', detail };
  if (code === TASK_TIMED_OUT) return { kind: 'uncertain', detail };
  return SERVER_FAULTS.includes(code)
    ? { kind: 'retry', detail, serverError: true }
    : { kind: 'rejected', detail };
}

export const xiaomi = defineProvider({
  channel: 'push',
  type: 'xiaomi',
  options: z.strictObject({
    appSecret: credential.describe("The app's AppSecret."),
    packageName: z
      .string()
      .regex(/^\w+(\.\w+)+$/, 'must be a package name such as com.example.shop')
      .describe("The app's package name."),
    app: appOption,
    baseUrl: apiAddress.default('https://api.xmpush.xiaomi.com'),
  }),
  variables: {
    appSecret: 'XIAOMI_APP_SECRET',
    packageName: 'XIAOMI_PACKAGE_NAME',
    baseUrl: 'XIAOMI_BASE_URL',
  },
  defaults: { concurrency: 100, timeout: '15s' },

  create({ appSecret, packageName, app, baseUrl }, setup) {
    const client = new HttpClient(baseUrl, setup);
    const headers = {
      authorization: `key=${appSecret}`,
      'content-type': 'application/x-www-form-urlencoded; charset=UTF-8',
    };
    return {
      serves: (lane) => lane === pushLane('xiaomi', app),

      async send(message, deadline) {
        const push = pushOf(message, setup.context.clock.now());
        if (!push.visible) return unsendable('A push through Xiaomi needs a title or a body.');
        // A comma would make one user's token a list of other people's phones.
        if (message.to.includes(',')) return unsendable('The token is not one registration id.');
        const payload = JSON.stringify(dataWithBadge(push));
        const bytes = Buffer.byteLength(payload);
        if (bytes > MAX_PAYLOAD_BYTES)
          return unsendable(`The data is ${bytes} bytes; Xiaomi takes ${MAX_PAYLOAD_BYTES}.`);
        const form = formOf(push, payload);
        form.set('registration_id', message.to);
        form.set('restricted_package_name', packageName);
        const answer = await client.request(
          { path: '/v3/message/regid', headers, body: form.toString() },
          deadline,
        );
        return 'kind' in answer ? answer : xiaomiOutcome(answer);
      },

      close: () => client.close(),
    };
  },
});
