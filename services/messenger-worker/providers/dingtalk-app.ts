import { z } from 'zod';
import { AccessToken, staleToken } from '#libs/pipeline/sender/access-token';
import { type HttpAnswer, HttpClient, outcomeOfStatus, readJson } from '#libs/pipeline/sender/http-client';
import {
  apiAddress,
  credential,
  defineProvider,
  type Outcome,
  unsendable,
} from '#libs/pipeline/sender/provider';
import { dingtalkAppMessage } from '../formats/dingtalk.js';
import { idIn, nothingToSend, payloadOf, postJson, unknownPerson } from '../posting.js';

const grant = z.object({ accessToken: z.string(), expireIn: z.number().default(7200) });
const reply = z.object({
  code: z.string().optional(),
  message: z.string().default(''),
  processQueryKey: z.string().optional(),
  invalidStaffIdList: z.array(z.string()).nullish(),
  flowControlledStaffIdList: z.array(z.string()).nullish(),
});

const STALE_TOKEN = /^(InvalidAuthentication|invalidParameter\.token\.invalid|token\.notExisted)$/;
const TOO_FAST = /^(send\.byToken\.tooFast|send\.too\.fast|too\.many\.)|QpsLimit|^Throttling/;
const BAD_ACCOUNT =
  /^(invalidParameter\.robotCode|template\.|send\.forbidden|(ip|sign)\.not\.match|bot\.|chatbotId\.notAllow|Forbidden\.)/;

function outcomeOf(answer: HttpAnswer): Outcome {
  const read = readJson(reply, answer.body);
  if (!read || answer.status >= 500) return outcomeOfStatus(answer);
  const { code, message, processQueryKey, invalidStaffIdList, flowControlledStaffIdList } = read;
  if (answer.status === 200) {
    // A call that reached nobody still reports success.
    // The id is kept, because an administrator may yet add the person to the app's range.
    if (invalidStaffIdList?.length)
      return { kind: 'rejected', detail: "The user is unknown, or outside the app's range." };
    if (flowControlledStaffIdList?.length)
      return { kind: 'throttled', detail: 'This user has been sent too much.', thisMessageOnly: true };
    if (processQueryKey) return { kind: 'sent', providerMessageId: processQueryKey };
  }
  if (code === undefined) return outcomeOfStatus(answer);
  const detail = `${code}: ${message}`;
  if (STALE_TOKEN.test(code)) return staleToken(detail);
  if (TOO_FAST.test(code) || answer.status === 429) return { kind: 'throttled', detail };
  if (code === 'keywords.not.match') return { kind: 'misconfigured', detail, thisMessageOnly: true };
  if (code === 'staffId.notExisted') return unknownPerson(detail);
  return { kind: BAD_ACCOUNT.test(code) || answer.status > 400 ? 'misconfigured' : 'rejected', detail };
}

export const dingtalkApp = defineProvider({
  channel: 'messenger',
  type: 'dingtalk',
  options: z.strictObject({
    clientId: credential.describe('The client id of an internal app with a robot.'),
    clientSecret: credential.describe("That app's secret."),
    robotCode: credential.optional().describe("The robot's code, if it is not the client id."),
    baseUrl: apiAddress.default('https://api.dingtalk.com'),
  }),
  variables: {
    clientId: 'MESSENGER_DINGTALK_CLIENT_ID',
    clientSecret: 'MESSENGER_DINGTALK_CLIENT_SECRET',
    robotCode: 'MESSENGER_DINGTALK_ROBOT_CODE',
    baseUrl: 'MESSENGER_DINGTALK_BASE_URL',
  },
  sharedVariables: ['MESSENGER_DINGTALK_BASE_URL'],
  // DingTalk's standard edition allows an app 20 calls a second to one API.
  defaults: { concurrency: 10, rateLimit: { limit: 18, per: '1s' } },

  create({ clientId, clientSecret, robotCode = clientId, baseUrl }, setup) {
    const client = new HttpClient(baseUrl, setup);
    const token = new AccessToken(async (deadline) => {
      const request = { appKey: clientId, appSecret: clientSecret };
      const answer = await postJson(client, '/v1.0/oauth2/accessToken', request, deadline);
      if ('kind' in answer) return answer;
      const issued = readJson(grant, answer.body);
      return issued
        ? { token: issued.accessToken, lifetimeMs: issued.expireIn * 1000 }
        : outcomeOfStatus(answer);
    }, setup.timeoutMs);

    return {
      async send({ to, content }, deadline) {
        const payload = payloadOf('dingtalk', content, dingtalkAppMessage);
        if (!payload) return nothingToSend('dingtalk');
        const { msgKey, msgParam } = payload;
        if (!msgKey) return unsendable("A direct message's native payload needs msgKey and msgParam.");
        const body = {
          robotCode,
          userIds: [idIn(to, 'dingtalk')],
          msgKey,
          msgParam: typeof msgParam === 'string' ? msgParam : JSON.stringify(msgParam),
        };
        return token.use(deadline, async (accessToken) => {
          const headers = { 'x-acs-dingtalk-access-token': accessToken };
          const answer = await postJson(client, '/v1.0/robot/oToMessages/batchSend', body, deadline, headers);
          return 'kind' in answer ? answer : outcomeOf(answer);
        });
      },
      close: () => client.close(),
    };
  },
});
