// What an official account and a mini program have in common: their settings, their access token and their callbacks.
import { z } from 'zod';
import { UNNAMED_APP, type WechatContent } from '#libs/channels/wechat/channel';
import { appId, appName } from '#libs/channels/wechat/step';
import { AccessToken } from '#libs/pipeline/sender/access-token';
import { HttpClient, isGatewayFailure, outcomeOfStatus, readJson } from '#libs/pipeline/sender/http-client';
import {
  type Adapter,
  type AdapterSetup,
  apiAddress,
  credential,
  type Deadline,
  type Message,
  unsendable,
} from '#libs/pipeline/sender/provider';
import { readCallback } from './callbacks.js';
import { withQuotedIds } from './long-ids.js';
import { outcomeOfError } from './wechat-outcomes.js';

export const appOptions = z.strictObject({
  app: appName.optional().describe('The name by which steps choose this app.'),
  appId: appId.describe("The app's AppID."),
  appSecret: credential.describe("The app's AppSecret."),
  callbackToken: z
    .string()
    .regex(/^[A-Za-z\d]{3,32}$/, 'must be 3 to 32 letters and digits')
    .optional()
    .describe(
      'The token with which WeChat signs [receipts](docs/reference/wechat.md#receipts). Without it, they are refused.',
    ),
  encodingAesKey: z
    .string()
    .regex(/^[A-Za-z\d]{43}$/, 'must be 43 letters and digits')
    .optional()
    .describe('The key for receipts in safe mode.'),
  baseUrl: apiAddress.default('https://api.weixin.qq.com'),
});

export const appVariables = (prefix: string) => ({
  appId: `${prefix}_APP_ID`,
  appSecret: `${prefix}_APP_SECRET`,
  callbackToken: `${prefix}_CALLBACK_TOKEN`,
  encodingAesKey: `${prefix}_ENCODING_AES_KEY`,
  baseUrl: 'BELFRY_WECHAT_BASE_URL',
});

const failure = z.object({ errcode: z.int(), errmsg: z.string().default('') });
const issued = z.object({ access_token: z.string().min(1), expires_in: z.number() });
const accepted = z.object({ errcode: z.literal(0), msgid: z.string().optional() });

/** `moreFields` gives the fields that only this kind of app's messages have. */
export function appAdapter(
  options: z.output<typeof appOptions>,
  setup: AdapterSetup,
  sendPath: string,
  moreFields: (message: Message<WechatContent>) => object,
): Adapter<WechatContent> {
  const client = new HttpClient(options.baseUrl, setup);

  async function call<Success extends z.ZodType>(
    path: string,
    body: object,
    success: Success,
    deadline: Deadline,
  ) {
    const headers = { 'content-type': 'application/json' };
    const answer = await client.request({ path, headers, body: JSON.stringify(body) }, deadline);
    if ('kind' in answer) return answer;
    if (isGatewayFailure(answer.status)) return outcomeOfStatus(answer);
    const error = readJson(failure, answer.body);
    if (error?.errcode) return outcomeOfError(error.errcode, error.errmsg);
    const reply = readJson(success, withQuotedIds(answer.body));
    if (reply) return { reply };
    // An answer that cannot be read may still hold a token, so only an error's body is quoted.
    return outcomeOfStatus(answer.status < 300 ? { ...answer, body: '' } : answer);
  }

  // This API gives every caller the same token while it lasts. The older one, or `force_refresh`, would end the token
  // that the other replicas and the app's own server hold.
  const token = new AccessToken(async (deadline) => {
    const request = { grant_type: 'client_credential', appid: options.appId, secret: options.appSecret };
    const answer = await call('/cgi-bin/stable_token', request, issued, deadline);
    if ('kind' in answer) return answer;
    return { token: answer.reply.access_token, lifetimeMs: answer.reply.expires_in * 1000 };
  }, setup.timeoutMs);

  return {
    serves: (lane) => lane === (options.app ?? UNNAMED_APP),
    reportsByMessageId: options.callbackToken !== undefined,
    readReceipts: (callback) => readCallback(options, callback),
    acknowledgement: { contentType: 'text/plain', body: 'success' },

    async send(message, deadline) {
      const { template, data } = message.content;
      if (!template) return unsendable('WeChat sends only approved templates, and this message names none.');
      const body = {
        touser: message.to,
        template_id: template,
        data: Object.fromEntries(Object.entries(data).map(([field, value]) => [field, { value }])),
        ...moreFields(message),
      };
      return token.use(deadline, async (accessToken) => {
        const path = `${sendPath}?access_token=${encodeURIComponent(accessToken)}`;
        const answer = await call(path, body, accepted, deadline);
        return 'kind' in answer ? answer : { kind: 'sent', providerMessageId: answer.reply.msgid };
      });
    },

    close: () => client.close(),
  };
}
