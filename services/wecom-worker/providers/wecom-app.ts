import { z } from 'zod';
import { cutToBytes } from '#libs/channels/common/cut-text';
import { MEMBERS_LANE } from '#libs/channels/wecom/channel';
import { AccessToken } from '#libs/pipeline/sender/access-token';
import { HttpClient } from '#libs/pipeline/sender/http-client';
import { credential, defineProvider, type Outcome, unsendable } from '#libs/pipeline/sender/provider';
import { wecomId } from '#libs/channels/wecom/channel';
import { baseUrl, callWecom, unknownMember, type WecomReply } from '../wecom-api.js';

const MAX_CONTENT_BYTES = 2048;

/** A call that reached nobody can still report success. */
function outcomeOf({ msgid, invaliduser, unlicenseduser }: WecomReply): Outcome {
  if (unlicenseduser) return { kind: 'rejected', detail: 'The member has no licence for this app.' };
  if (invaliduser) return unknownMember("The member is unknown, or outside the app's visible range.");
  return { kind: 'sent', providerMessageId: msgid };
}

export const wecomApp = defineProvider({
  channel: 'wecom',
  type: 'wecom',
  options: z.strictObject({
    corpId: credential.describe("The company's id."),
    agentId: credential
      .pipe(z.string().regex(/^\d{1,10}$/, "must be the app's AgentId, a number"))
      .transform(Number)
      .describe("The app's AgentId."),
    secret: credential.describe("The app's Secret."),
    baseUrl,
  }),
  variables: {
    corpId: 'WECOM_CORP_ID',
    agentId: 'WECOM_AGENT_ID',
    secret: 'WECOM_SECRET',
    baseUrl: 'WECOM_BASE_URL',
  },
  sharedVariables: ['WECOM_BASE_URL'],
  // WeCom allows a company 10,000 calls a minute to one API.
  defaults: { concurrency: 10, timeout: '15s', rateLimit: { limit: 150, per: '1s' } },

  create({ corpId, agentId, secret, baseUrl }, setup) {
    const client = new HttpClient(baseUrl, setup);
    const token = new AccessToken(async (deadline) => {
      const reply = await callWecom(
        client,
        'gettoken',
        { corpid: corpId, corpsecret: secret },
        undefined,
        deadline,
      );
      if ('kind' in reply) return reply;
      const { access_token: token, expires_in: seconds = 7200 } = reply;
      return token
        ? { token, lifetimeMs: seconds * 1000 }
        : { kind: 'unavailable', detail: 'The answer has none.' };
    }, setup.timeoutMs);

    return {
      serves: (lane) => lane === MEMBERS_LANE,
      recipientLimits: [
        { limit: 30, per: '1m' },
        { limit: 1000, per: '1h' },
      ],

      async send({ to, content: { format, body } }, deadline) {
        if (!wecomId.safeParse(to).success) return unsendable('The address is not one WeCom member id.');
        // WeCom's duplicate check stays off: it would also drop a second, real notification with the same words.
        const message = {
          touser: to,
          agentid: agentId,
          msgtype: format,
          [format]: { content: cutToBytes(body, MAX_CONTENT_BYTES) },
        };
        return token.use(deadline, async (accessToken) => {
          const reply = await callWecom(
            client,
            'message/send',
            { access_token: accessToken },
            message,
            deadline,
          );
          return 'kind' in reply ? reply : outcomeOf(reply);
        });
      },

      close: () => client.close(),
    };
  },
});
