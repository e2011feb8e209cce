import { z } from 'zod';
import type { SmsContent } from '#libs/channels/sms';
import { httpUrl } from '#libs/contracts/primitives';
import { errorMessage } from '#libs/runtime/errors';
import { defineProvider, type Outcome, retryAfterMs } from '#libs/sender/provider';

const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'EHOSTUNREACH', 'ENETUNREACH'];

function twilioOutcome(error: unknown, retryAfter: unknown): Outcome {
  const { status, code } = error as { status?: number; code?: number | string };
  const detail = `${code ?? status ?? 'Error'}: ${errorMessage(error)}`;
  if (NEVER_CONNECTED.includes(String(code))) return { kind: 'unavailable', detail };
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
    authToken: z.string().min(1),
    from: z.string({ error: 'must be a number in quotes, a sender id or a Messaging Service SID' }).min(1),
    baseUrl: httpUrl.optional(),
  }),
  variables: {
    accountSid: 'TWILIO_ACCOUNT_SID',
    authToken: 'TWILIO_AUTH_TOKEN',
    from: 'TWILIO_FROM',
    baseUrl: 'TWILIO_BASE_URL',
  },
  defaults: { concurrency: 20, timeout: '15s' },

  async create({ accountSid, authToken, from, baseUrl }, { concurrency, timeoutMs }) {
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
    return {
      async send({ to, content }) {
        try {
          const { sid } = await client.messages.create({ to, body: content.body, ...sender });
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
