import { createHash, createHmac } from 'node:crypto';
import { z } from 'zod';
import type { RoomType } from '#libs/pipeline/destinations/room-provider';
import { AccessToken, staleToken } from '#libs/pipeline/sender/access-token';
import { type HttpAnswer, HttpClient, outcomeOfStatus, readJson } from '#libs/pipeline/sender/http-client';
import {
  credential,
  defineProvider,
  origin,
  type Outcome,
  retryAfterMs,
} from '#libs/pipeline/sender/provider';
import { feishuMessage } from '../formats/feishu.js';
import { idIn, nothingToSend, payloadOf, postJson, unknownPerson, webhookAdapter } from '../posting.js';

const reply = z.object({
  code: z.int(),
  msg: z.string().default(''),
  data: z.object({ message_id: z.string().optional() }).nullish(),
});
const grant = z.object({ tenant_access_token: z.string(), expire: z.number().default(7200) });

const TOO_FAST = [11232, 11233, 11247, 99991400];
const TOO_FAST_FOR_ONE_CHAT = 230020;
const STILL_SENDING = 230049;
const MISSING_KEYWORD = 19024;
const STALE_TOKEN = [99991661, 99991663, 99991664, 99991665];
const CONFIGURATION_FAULTS = [
  // A custom bot's token or signature is wrong, the bot is disabled, or our address is not among its allowed ones.
  19001,
  19007, 19021, 19022,
  // An app has no bot, lacks a right, is stopped, has used up its quota, or does not allow our address.
  230006, 230027, 230036, 99991401, 99991403, 99991662, 99991672, 99991673,
];
/** 99992361 and 99992364 are left out. They can mean an id of another app or company, which another provider may reach. */
const UNKNOWN_PERSON = [230029, 230034, 99992351, 99992360];
const STOPPED_THE_BOT = 230053;

/** Custom bots and apps answer in the same form, and their codes do not overlap. */
function outcomeOf(answer: HttpAnswer): Outcome {
  const read = readJson(reply, answer.body);
  if (!read || answer.status >= 500) return outcomeOfStatus(answer);
  const { code, msg, data } = read;
  const detail = `${code}: ${msg}`;
  if (code === 0) return { kind: 'sent', providerMessageId: data?.message_id };
  if (code === TOO_FAST_FOR_ONE_CHAT) return { kind: 'throttled', detail, thisMessageOnly: true };
  // A custom bot gives its general code 9499 for too many requests too.
  if (TOO_FAST.includes(code) || answer.status === 429 || /too many request/i.test(msg))
    return { kind: 'throttled', detail, retryAfterMs: retryAfterMs(answer.headers['x-ogw-ratelimit-reset']) };
  if (code === STILL_SENDING) return { kind: 'retry', detail };
  if (code === MISSING_KEYWORD) return { kind: 'misconfigured', detail, thisMessageOnly: true };
  if (STALE_TOKEN.includes(code)) return staleToken(detail);
  if (CONFIGURATION_FAULTS.includes(code)) return { kind: 'misconfigured', detail };
  if (code === STOPPED_THE_BOT) return { kind: 'rejected', detail, deadAddress: 'unsubscribed' };
  return UNKNOWN_PERSON.includes(code) ? unknownPerson(detail) : { kind: 'rejected', detail };
}

/** The time and the secret are the key, and the text that is signed is empty. */
export const feishuSignature = (secret: string, timestamp: string) =>
  createHmac('sha256', `${timestamp}\n${secret}`).digest('base64');

export const feishuRoom: RoomType = {
  // A custom bot may post 100 messages a minute, and 5 a second.
  rateLimit: { limit: 95, per: '1m', burst: 3 },
  create: ({ url, secret }, setup) =>
    webhookAdapter(url, setup, {
      product: 'feishu',
      format: feishuMessage,
      complete(payload) {
        if (!secret) return payload;
        const timestamp = String(Math.floor(Date.now() / 1000));
        return { ...payload, timestamp, sign: feishuSignature(secret, timestamp) };
      },
      outcomeOf,
    }),
};

function idTypeOf(id: string): string {
  if (id.includes('@')) return 'email';
  if (id.startsWith('ou_')) return 'open_id';
  return id.startsWith('on_') ? 'union_id' : 'user_id';
}

export const feishuApp = defineProvider({
  channel: 'messenger',
  type: 'feishu',
  options: z.strictObject({
    appId: credential.describe('The id of a custom app with a bot.'),
    appSecret: credential.describe("That app's secret."),
    baseUrl: origin
      .default('https://open.feishu.cn')
      .describe("The address of Feishu's API. For Lark, set `https://open.larksuite.com`."),
  }),
  variables: {
    appId: 'MESSENGER_FEISHU_APP_ID',
    appSecret: 'MESSENGER_FEISHU_APP_SECRET',
    baseUrl: 'MESSENGER_FEISHU_BASE_URL',
  },
  sharedVariables: ['MESSENGER_FEISHU_BASE_URL'],
  // An app may send 1,000 messages a minute, and 50 a second.
  defaults: { concurrency: 10, rateLimit: { limit: 950, per: '1m', burst: 30 } },

  create({ appId, appSecret, baseUrl }, setup) {
    const client = new HttpClient(baseUrl, setup);
    const token = new AccessToken(async (deadline) => {
      const request = { app_id: appId, app_secret: appSecret };
      const answer = await postJson(
        client,
        '/open-apis/auth/v3/tenant_access_token/internal',
        request,
        deadline,
      );
      if ('kind' in answer) return answer;
      const issued = readJson(grant, answer.body);
      if (issued) return { token: issued.tenant_access_token, lifetimeMs: issued.expire * 1000 };
      const refusal = outcomeOf(answer);
      return refusal.kind === 'sent' ? { kind: 'unavailable', detail: 'The answer has none.' } : refusal;
    }, setup.timeoutMs);

    return {
      async send({ to, content, stableId }, deadline) {
        const payload = payloadOf('feishu', content, feishuMessage);
        if (!payload) return nothingToSend('feishu');
        const id = idIn(to, 'feishu');
        const message = payload.card ?? payload.content;
        const body = {
          receive_id: id,
          msg_type: payload.msg_type,
          content: typeof message === 'string' ? message : JSON.stringify(message),
          // Feishu drops a repeat with the same `uuid`, of at most 50 characters, for an hour.
          uuid: createHash('sha256').update(stableId).digest('base64url'),
        };
        const path = `/open-apis/im/v1/messages?receive_id_type=${idTypeOf(id)}`;
        return token.use(deadline, async (accessToken) => {
          const answer = await postJson(client, path, body, deadline, {
            authorization: `Bearer ${accessToken}`,
          });
          return 'kind' in answer ? answer : outcomeOf(answer);
        });
      },
      close: () => client.close(),
    };
  },
});
