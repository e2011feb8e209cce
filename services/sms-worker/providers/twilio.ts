import type Twilio from 'twilio';
import { z } from 'zod';
import { cutToLength } from '#libs/channels/common/cut-text';
import { readSmsLane } from '#libs/channels/sms/channel';
import type { Receipt } from '#libs/pipeline/deliveries/receipt';
import { deliveryIds } from '#libs/pipeline/deliveries/routes';
import { type HttpAnswer, HttpClient } from '#libs/pipeline/sender/http-client';
import { credential, defineProvider, type Outcome, unsendable } from '#libs/pipeline/sender/provider';
import { httpUrl } from '#libs/platform/contracts/primitives';
import { errorMessage } from '#libs/platform/runtime/errors';
import { type ProxySettings, proxyUrl } from '#libs/platform/runtime/proxy';
import { USER_AGENT } from '#libs/platform/service/version';
import { countries } from '../countries.js';
import { isPublicAddress } from '../public-address.js';
import { isOurFault, outcomeOfRefusal } from './twilio/twilio-outcomes.js';

const MAX_BODY_LENGTH = 1600;
const MAX_VALIDITY_SECONDS = 36_000;
const STOP = /^(STOP|STOPALL|UNSUBSCRIBE|CANCEL|END|QUIT|REVOKE|OPTOUT)$/i;
const START = /^(START|UNSTOP|YES)$/i;
const TOLL_FREE = /^\+18(00|33|44|55|66|77|88)/;
const FAILURES: Record<string, Pick<Receipt, 'reason' | 'suppression'>> = {
  21610: { reason: 'unsubscribed', suppression: 'add' },
  21211: { reason: 'invalid_address', suppression: 'add' },
  21614: { reason: 'invalid_address', suppression: 'add' },
  // A handset that is switched off can get these too.
  30005: { reason: 'invalid_address', suppression: 'if_repeated' },
  30006: { reason: 'invalid_address', suppression: 'if_repeated' },
};

/** Reads a status callback, or a message that someone sent to our number. */
function receiptsIn(form: Record<string, string>, deliveryId: number | undefined): Receipt[] {
  const { MessageSid: providerMessageId, MessageStatus: status, ErrorCode: code, From: address } = form;
  if (status === undefined || status === 'received') {
    const keyword = form.OptOutType ?? form.Body?.trim() ?? '';
    if (STOP.test(keyword)) return [{ address, reason: 'unsubscribed', suppression: 'add' }];
    // On a toll-free number only START and UNSTOP opt back in.
    if (/^YES$/i.test(keyword) && TOLL_FREE.test(form.To ?? '')) return [];
    return START.test(keyword) ? [{ address, suppression: 'lift_opt_out' }] : [];
  }
  const about = { deliveryId, providerMessageId };
  if (status === 'delivered' || status === 'read') return [{ ...about, state: 'delivered' }];
  if (!['undelivered', 'failed', 'canceled'].includes(status)) return [{ ...about, state: 'sent' }];
  return [
    {
      ...about,
      state: 'bounced',
      detail: `Twilio reports ${status}${code ? `: ${code}` : ''}`,
      ...(isOurFault(Number(code)) ? { reason: 'account_fault' } : FAILURES[code ?? '']),
    },
  ];
}

type SdkRequest = Parameters<Twilio.RequestClient['request']>[0] & { data: Record<string, string> };

/** Twilio's SDK by itself sends through `HTTP_PROXY`, and an installation may rely on that without `BELFRY_USE_PROXY`. */
const sdkProxy = (): ProxySettings => ({
  https: proxyUrl.safeParse(process.env.HTTP_PROXY).data,
  except: [],
});

export const twilio = defineProvider({
  channel: 'sms',
  type: 'twilio',
  options: z.strictObject({
    accountSid: z
      .string()
      .regex(/^AC\w+$/, 'must be an account SID, which starts with AC')
      .describe("The account's SID."),
    authToken: credential.describe("The account's auth token."),
    from: z
      .string({ error: 'must be a number in quotes, a sender id or a Messaging Service SID' })
      .min(1)
      .describe('A number, a sender id or a Messaging Service SID.'),
    countries: countries
      .optional()
      .describe('The countries that it serves, such as `US,CA`. By default it serves all.'),
    baseUrl: httpUrl.optional().describe('Another address for Twilio, such as that of a fake.'),
  }),
  variables: {
    accountSid: 'TWILIO_ACCOUNT_SID',
    authToken: 'TWILIO_AUTH_TOKEN',
    from: 'TWILIO_FROM',
    countries: 'TWILIO_COUNTRIES',
    baseUrl: 'TWILIO_BASE_URL',
  },
  defaults: { concurrency: 20, timeout: '15s' },

  async create({ accountSid, authToken, from, countries, baseUrl }, setup) {
    const { default: sdk } = await import('twilio');
    const { context } = setup;
    const connections = { ...setup, context: { settings: { proxy: context.settings.proxy ?? sdkProxy() } } };
    // The SDK chooses the host, which its own variables for a region and an edge can change.
    const clients = new Map<string, HttpClient>();
    const clientFor = (origin: string) => {
      const client = clients.get(origin) ?? new HttpClient(origin, connections);
      clients.set(origin, client);
      return client;
    };
    const authorization = `Basic ${Buffer.from(`${accountSid}:${authToken}`).toString('base64')}`;
    const sender = /^MG[\da-f]{32}$/i.test(from) ? { messagingServiceSid: from } : { from };
    const unreached = new Set<string>();

    /** Twilio refuses a message whose callback address is not public. A stand-in on our own host can reach it. */
    function wantsReceipts(): boolean {
      const url = new URL(context.publicUrl());
      if (baseUrl && new URL(baseUrl).hostname === url.hostname) return true;
      return context.settings.publicUrl !== undefined && isPublicAddress(url);
    }

    return {
      serves: (lane) => countries?.includes(readSmsLane(lane).country) ?? true,

      acknowledgement: { contentType: 'text/xml', body: '<Response/>' },

      readReceipts({ url, headers, body }) {
        const form = Object.fromEntries(new URLSearchParams(body.toString()));
        const algorithm = /algorithm=HMAC_SHA256/.test(
          String(headers['x-twilio-webhooks-signature-settings']),
        )
          ? 'HMAC_SHA256'
          : 'HMAC_SHA1';
        if (!sdk.validateRequest(authToken, String(headers['x-twilio-signature']), url, form, algorithm))
          return undefined;
        return receiptsIn(form, deliveryIds.parse(new URL(url).searchParams.get('delivery') ?? ''));
      },

      async send({ to, content, delivery: { id, expiresAt } }, deadline) {
        const secondsLeft =
          expiresAt === null ? Infinity : Math.ceil((expiresAt - context.clock.now()) / 1000);
        // The SDK's own HTTP client cannot be aborted, and its errors tell neither whether the request left nor
        // what headers came back. Each send therefore gives the SDK a client of ours, which keeps the result.
        let result: HttpAnswer | Outcome | undefined;
        const request = async ({ uri, headers, data }: SdkRequest) => {
          const { origin, pathname: path } = new URL(uri);
          const { 'User-Agent': sdkName, ...rest } = headers ?? {};
          const allHeaders = { ...rest, authorization, 'user-agent': `${USER_AGENT} ${sdkName}` };
          const body = new URLSearchParams(data).toString();
          result = await clientFor(origin).request({ path, headers: allHeaders, body }, deadline);
          if ('kind' in result) throw new Error(result.detail);
          return { statusCode: result.status, headers: result.headers, body: result.body };
        };
        const client = new sdk.Twilio(accountSid, authToken, {
          httpClient: { request } as unknown as Twilio.RequestClient,
        });
        if (baseUrl) client.api.baseUrl = baseUrl.replace(/\/+$/, '');
        try {
          const { sid } = await client.messages.create({
            to,
            body: cutToLength(content.body, MAX_BODY_LENGTH),
            ...sender,
            ...(secondsLeft < MAX_VALIDITY_SECONDS && { validityPeriod: Math.max(1, secondsLeft) }),
            // The callback names our own delivery id, because a receipt can arrive before Twilio's id has been
            // recorded.
            ...(id > 0 &&
              wantsReceipts() && {
                statusCallback: `${context.publicUrl()}/callbacks/twilio?delivery=${deliveryIds.format(id)}`,
              }),
          });
          unreached.clear();
          return sid
            ? { kind: 'sent', providerMessageId: sid }
            : { kind: 'uncertain', detail: 'The answer has no message SID.' };
        } catch (error) {
          if (!result) return unsendable(errorMessage(error));
          return 'kind' in result ? result : outcomeOfRefusal(result, from, to, unreached);
        }
      },

      async close() {
        await Promise.all([...clients.values()].map((client) => client.close()));
      },
    };
  },
});
