import { z } from 'zod';
import { cutToLength } from '#libs/channels/cut-text';
import { readSmsLane, type SmsContent } from '#libs/channels/sms';
import { deliveryIds } from '#libs/contracts/deliveries';
import { httpUrl } from '#libs/contracts/primitives';
import type { Receipt } from '#libs/deliveries/receipts';
import { errorMessage } from '#libs/runtime/errors';
import { credential, defineProvider, type Outcome, retryAfterMs } from '#libs/sender/provider';
import { countries } from './countries.js';

const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'EHOSTUNREACH', 'ENETUNREACH'];
const HANDSHAKE_FAILED = /CERT|^UNABLE_TO_VERIFY/;
const MAX_BODY_LENGTH = 1600;
const MAX_VALIDITY_SECONDS = 36_000;
const STOP = /^(STOP|STOPALL|UNSUBSCRIBE|CANCEL|END|QUIT|REVOKE|OPTOUT)$/i;
const START = /^(START|UNSTOP)$/i;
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
      ...FAILURES[code ?? ''],
    },
  ];
}

function twilioOutcome(error: unknown, retryAfter: unknown): Outcome {
  const { status, code } = error as { status?: number; code?: number | string };
  const detail = `${code ?? status ?? 'Error'}: ${errorMessage(error)}`;
  if (NEVER_CONNECTED.includes(String(code)) || HANDSHAKE_FAILED.test(String(code)))
    return { kind: 'unavailable', detail };
  if (status === undefined || status < 400 || status >= 500) return { kind: 'uncertain', detail };
  if (status === 429 || code === 21611 || code === 30001)
    return { kind: 'throttled', detail, retryAfterMs: retryAfterMs(retryAfter) };
  if (code === 21211 || code === 21614) return { kind: 'rejected', detail, deadAddress: 'invalid_address' };
  if (code === 21610) return { kind: 'rejected', detail, deadAddress: 'unsubscribed' };
  // The account may not reach this region or number, but it can reach others.
  if (code === 21408 || code === 21608) return { kind: 'misconfigured', detail, thisMessageOnly: true };
  if (code === 20003 || code === 21606 || code === 21212 || [401, 403, 404].includes(status))
    return { kind: 'misconfigured', detail };
  return { kind: 'rejected', detail };
}

export const twilio = defineProvider<SmsContent>()({
  type: 'twilio',
  options: z.strictObject({
    accountSid: z.string().regex(/^AC\w+$/, 'must be an account SID, which starts with AC'),
    authToken: credential,
    from: z.string({ error: 'must be a number in quotes, a sender id or a Messaging Service SID' }).min(1),
    countries: countries.optional(),
    baseUrl: httpUrl.optional(),
  }),
  variables: {
    accountSid: 'TWILIO_ACCOUNT_SID',
    authToken: 'TWILIO_AUTH_TOKEN',
    from: 'TWILIO_FROM',
    countries: 'TWILIO_COUNTRIES',
    baseUrl: 'TWILIO_BASE_URL',
  },
  defaults: { concurrency: 20, timeout: '15s' },

  async create({ accountSid, authToken, from, countries, baseUrl }, { concurrency, timeoutMs, context }) {
    const { default: sdk } = await import('twilio');
    const client = new sdk.Twilio(accountSid, authToken, {
      timeout: timeoutMs,
      autoRetry: false,
      keepAlive: true,
      maxSockets: concurrency,
      maxFreeSockets: concurrency,
    });
    if (baseUrl) client.api.baseUrl = baseUrl.replace(/\/+$/, '');
    const sender = /^MG[\da-f]{32}$/i.test(from) ? { messagingServiceSid: from } : { from };
    // Twilio refuses a message whose callback it could not reach, which this machine's own address would be.
    const wantsReceipts = Boolean(context.settings.publicUrl ?? baseUrl);
    return {
      serves: (lane) => countries?.includes(readSmsLane(lane).country) ?? true,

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

      async send({ to, content, delivery: { id, expiresAt } }) {
        const secondsLeft =
          expiresAt === null ? Infinity : Math.ceil((expiresAt - context.clock.now()) / 1000);
        try {
          const { sid } = await client.messages.create({
            to,
            body: cutToLength(content.body, MAX_BODY_LENGTH),
            ...sender,
            ...(secondsLeft < MAX_VALIDITY_SECONDS && { validityPeriod: Math.max(1, secondsLeft) }),
            // Our own id, because a receipt can arrive before Twilio's has been recorded.
            ...(wantsReceipts &&
              id > 0 && {
                statusCallback: `${context.publicUrl()}/callbacks/twilio?delivery=${deliveryIds.format(id)}`,
              }),
          });
          return sid
            ? { kind: 'sent', providerMessageId: sid }
            : { kind: 'uncertain', detail: 'The answer has no message SID.' };
        } catch (error) {
          // The SDK's errors carry no headers. A throttle concerns the whole account, so the latest answer's will do.
          return twilioOutcome(
            error,
            (client.httpClient.lastResponse?.headers as Record<string, unknown> | undefined)?.['retry-after'],
          );
        }
      },
    };
  },
});
