import { createPublicKey, verify } from 'node:crypto';
import { z } from 'zod';
import type { Mailbox } from '#libs/channels/email/mailbox';
import { type HttpAnswer, outcomeOfStatus, readJson } from '#libs/pipeline/sender/http-client';
import { credential, defineProvider, origin, type Outcome } from '#libs/pipeline/sender/provider';
import type { ApiMail } from './api/api-mail.js';
import {
  ID_FIELD,
  isRecent,
  optionalText,
  receiptsFor,
  type ReportType,
  stableIdIn,
} from './api/callbacks.js';
import { mailServiceAdapter, senderRefused } from './api/mail-service.js';
import { MAIL_DEFAULTS, requireOneUse, verifiedSender } from './api/options.js';

/** SendGrid repeats a callback for a day, and does not promise to sign it anew. */
const SIGNATURE_MINUTES = 25 * 60;

const publicKeyOf = (base64: string) =>
  createPublicKey({ key: Buffer.from(base64, 'base64'), format: 'der', type: 'spki' });

function isVerificationKey(text: string): boolean {
  try {
    return publicKeyOf(text).asymmetricKeyType === 'ec';
  } catch {
    return false;
  }
}

const person = ({ name, address }: Mailbox) => ({ email: address, name: name || undefined });

async function bodyOf(mail: ApiMail) {
  const { subject, text, html } = mail.content;
  return {
    personalizations: [{ to: [person(mail.to)], cc: mail.cc?.map(person), bcc: mail.bcc?.map(person) }],
    from: person(mail.from),
    reply_to: mail.replyTo && person(mail.replyTo),
    // SendGrid refuses an empty subject or part, and wants the text before the HTML.
    subject: subject || ' ',
    content: [
      ...(text || !html ? [{ type: 'text/plain', value: text || ' ' }] : []),
      ...(html ? [{ type: 'text/html', value: html }] : []),
    ],
    attachments: (await mail.files())?.map(({ filename, contentType, contentId, base64 }) => ({
      content: base64,
      filename,
      type: contentType.split(';')[0],
      disposition: contentId ? 'inline' : 'attachment',
      content_id: contentId,
    })),
    headers: mail.headers(),
    custom_args: { [ID_FIELD]: mail.stableId },
    // Its subscription tracking would replace Belfry's List-Unsubscribe header.
    tracking_settings: {
      click_tracking: { enable: false, enable_text: false },
      open_tracking: { enable: false },
      subscription_tracking: { enable: false },
    },
  };
}

const refusal = z.object({ errors: z.array(z.object({ message: z.string(), field: optionalText })).min(1) });

function outcome(answer: HttpAnswer, mail: ApiMail): Outcome {
  const { status, headers } = answer;
  if (status === 202) return { kind: 'sent', providerMessageId: headers['x-message-id']?.toString() };
  const errors = readJson(refusal, answer.body)?.errors;
  if (!errors) return outcomeOfStatus(answer);
  const detail = `HTTP ${status} ${errors.map(({ field, message }) => (field ? `${field}: ${message}` : message)).join('; ')}`;
  if (errors.some(({ field }) => field === 'from' || field?.startsWith('from.')))
    return senderRefused(detail, mail);
  return status === 400 ? { kind: 'rejected', detail } : { ...outcomeOfStatus(answer), detail };
}

const events = z.array(
  z.object({
    event: optionalText,
    type: optionalText,
    email: optionalText,
    reason: optionalText,
    status: optionalText,
    'smtp-id': optionalText,
    [ID_FIELD]: optionalText,
  }),
);

function typeOf({ event, type }: z.output<typeof events>[number]): ReportType | undefined {
  if (event === 'bounce') return type === 'blocked' || type === 'expired' ? 'soft_bounce' : 'hard_bounce';
  if (event === 'spamreport') return 'complaint';
  return event === 'delivered' || event === 'dropped' ? event : undefined;
}

export const sendgrid = defineProvider({
  channel: 'email',
  type: 'sendgrid',
  options: z
    .strictObject({
      apiKey: credential
        .optional()
        .describe('An API key with the Mail Send permission. It is needed to send.'),
      from: verifiedSender,
      verificationKey: z
        .string()
        .refine(
          isVerificationKey,
          "must be the Signed Event Webhook's verification key, which starts with MFkw",
        )
        .optional()
        .describe(
          "The key that SendGrid shows once the Event Webhook's signature verification is on. It is needed to read callbacks.",
        ),
      baseUrl: origin
        .default('https://api.sendgrid.com')
        .describe(
          "The address of SendGrid's API. For an account in the EU region, set `https://api.eu.sendgrid.com`.",
        ),
    })
    .superRefine(requireOneUse({ key: 'apiKey', sending: ['from'], callbacks: 'verificationKey' })),
  variables: {
    apiKey: 'BELFRY_SENDGRID_API_KEY',
    from: 'EMAIL_FROM',
    verificationKey: 'BELFRY_SENDGRID_VERIFICATION_KEY',
    baseUrl: 'BELFRY_SENDGRID_BASE_URL',
  },
  sharedVariables: ['EMAIL_FROM'],
  defaults: MAIL_DEFAULTS,

  create({ apiKey, from, verificationKey, baseUrl }, setup) {
    const key = verificationKey && publicKeyOf(verificationKey);
    return mailServiceAdapter(setup, {
      baseUrl,
      from: apiKey ? from : undefined,
      request: async (mail) => ({
        path: '/v3/mail/send',
        headers: { authorization: `Bearer ${apiKey}`, 'content-type': 'application/json' },
        body: JSON.stringify(await bodyOf(mail)),
      }),
      outcome,
      readReceipts({ headers, body }) {
        const timestamp = String(headers['x-twilio-email-event-webhook-timestamp']);
        const signature = Buffer.from(String(headers['x-twilio-email-event-webhook-signature']), 'base64');
        if (!key || !isRecent(Number(timestamp) * 1000, setup.context.clock.now(), SIGNATURE_MINUTES))
          return undefined;
        if (!verify('sha256', Buffer.concat([Buffer.from(timestamp), body]), key, signature))
          return undefined;
        return events.parse(JSON.parse(body.toString())).flatMap((event) =>
          receiptsFor({
            type: typeOf(event),
            recipient: event.email,
            stableId: event[ID_FIELD] ?? stableIdIn(event['smtp-id']),
            detail: event.reason,
            status: event.status,
          }),
        );
      },
    });
  },
});
