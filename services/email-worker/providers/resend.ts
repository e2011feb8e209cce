import { createHash, createHmac } from 'node:crypto';
import { z } from 'zod';
import { type HttpAnswer, outcomeOfStatus, readJson } from '#libs/pipeline/sender/http-client';
import {
  apiAddress,
  type Callback,
  credential,
  defineProvider,
  type Outcome,
} from '#libs/pipeline/sender/provider';
import { isSameSecret } from '#libs/platform/runtime/same-secret';
import { type ApiMail, mailboxText } from './api/api-mail.js';
import {
  headerIn,
  headerList,
  ID_FIELD,
  ID_HEADER,
  isRecent,
  optionalText,
  receiptsFor,
  type ReportType,
  stableIdIn,
} from './api/callbacks.js';
import { mailServiceAdapter, senderRefused } from './api/mail-service.js';
import { MAIL_DEFAULTS, requireOneUse, verifiedSender } from './api/options.js';

const SIGNATURE_MINUTES = 5;
/** The tag of a mail that has copies. */
const COPIES_FIELD = 'belfry_copies';

async function bodyOf(mail: ApiMail) {
  const { subject, text, html } = mail.content;
  return {
    from: mailboxText(mail.from),
    to: [mailboxText(mail.to)],
    cc: mail.cc?.map(mailboxText),
    bcc: mail.bcc?.map(mailboxText),
    reply_to: mail.replyTo && mailboxText(mail.replyTo),
    subject,
    text,
    html,
    headers: mail.headers(),
    attachments: (await mail.files())?.map(({ filename, contentType, contentId, base64 }) => ({
      content: base64,
      filename,
      content_type: contentType,
      content_id: contentId,
    })),
    tags: [
      { name: ID_FIELD, value: mail.stableId },
      ...(mail.cc?.length || mail.bcc?.length ? [{ name: COPIES_FIELD, value: 'yes' }] : []),
    ],
  };
}

const accepted = z.object({ id: z.string() });
const refusal = z.object({ name: z.string(), message: z.string() });

function outcome(answer: HttpAnswer, mail: ApiMail): Outcome {
  const { status, body } = answer;
  const providerMessageId = status < 300 ? readJson(accepted, body)?.id : undefined;
  if (providerMessageId) return { kind: 'sent', providerMessageId };
  const given = readJson(refusal, body);
  if (!given) return outcomeOfStatus(answer);
  const { name, message } = given;
  const detail = `${name}: ${message}`;
  if (name.endsWith('_quota_exceeded')) return { kind: 'misconfigured', detail };
  // An earlier attempt with the same key is still under way.
  if (status === 409) return { kind: 'retry', detail };
  // `validation_error` is the name of all of these, so only the text tells them apart.
  if (/API key/i.test(message)) return { kind: 'misconfigured', detail };
  if (/testing emails/i.test(message)) return { kind: 'misconfigured', detail, thisMessageOnly: true };
  if (name === 'invalid_from_address' || /domain is not verified|`from`/i.test(message))
    return senderRefused(detail, mail);
  return status === 400 || status === 422
    ? { kind: 'rejected', detail }
    : { ...outcomeOfStatus(answer), detail };
}

/** Resend signs as the Standard Webhooks specification says, with `svix` in the headers' names. */
function isSigned({ headers, body }: Callback, secret: string, now: number): boolean {
  const timestamp = String(headers['svix-timestamp']);
  const expected = createHmac('sha256', Buffer.from(secret.slice('whsec_'.length), 'base64'))
    .update(`${String(headers['svix-id'])}.${timestamp}.`)
    .update(body)
    .digest('base64');
  const signatures = String(headers['svix-signature']).split(' ');
  return (
    isRecent(Number(timestamp) * 1000, now, SIGNATURE_MINUTES) &&
    signatures.some((signature) => isSameSecret(signature, `v1,${expected}`))
  );
}

const event = z.object({
  type: z.string(),
  data: z.object({
    email_id: optionalText,
    message_id: optionalText,
    to: z.array(z.string()).catch([]),
    tags: z.record(z.string(), optionalText).catch({}),
    headers: headerList,
    bounce: z.object({ type: optionalText, subType: optionalText, message: optionalText }).nullish(),
    failed: z.object({ reason: optionalText }).nullish(),
    suppressed: z.object({ message: optionalText }).nullish(),
  }),
});

function typeOf({ type, data: { bounce } }: z.output<typeof event>): ReportType | undefined {
  if (type === 'email.delivered') return 'delivered';
  if (type === 'email.complained') return 'complaint';
  if (type === 'email.failed' || type === 'email.suppressed') return 'dropped';
  if (type !== 'email.bounced') return undefined;
  if (bounce?.subType === 'OnAccountSuppressionList') return 'dropped';
  return bounce?.type === 'Permanent' ? 'hard_bounce' : 'soft_bounce';
}

function receiptsIn(given: z.output<typeof event>) {
  const { to, tags, headers, bounce, failed, suppressed, message_id, email_id } = given.data;
  // An event is about one recipient. If it names several, nothing shows which of them it means.
  const receipts = receiptsFor({
    type: typeOf(given),
    recipient: to.length === 1 ? to[0] : undefined,
    stableId: tags[ID_FIELD] ?? headerIn(headers, ID_HEADER) ?? stableIdIn(message_id),
    relayId: email_id,
    detail: bounce?.message ?? failed?.reason ?? suppressed?.message,
  });
  // Resend does not say whom an event about a copy names, so it may name a recipient who is not at fault.
  return tags[COPIES_FIELD] ? receipts.map((receipt) => ({ ...receipt, suppression: undefined })) : receipts;
}

export const resend = defineProvider({
  channel: 'email',
  type: 'resend',
  options: z
    .strictObject({
      apiKey: credential.optional().describe('An API key. It is needed to send.'),
      from: verifiedSender,
      webhookSecret: z
        .string()
        .regex(
          /^whsec_[A-Za-z\d+/]{16,}={0,2}$/,
          "must be the webhook's signing secret, which starts with whsec_",
        )
        .optional()
        .describe("The webhook's signing secret. It is needed to read callbacks."),
      baseUrl: apiAddress.default('https://api.resend.com'),
    })
    .superRefine(requireOneUse({ key: 'apiKey', sending: ['from'], callbacks: 'webhookSecret' })),
  variables: {
    apiKey: 'BELFRY_RESEND_API_KEY',
    from: 'EMAIL_FROM',
    webhookSecret: 'BELFRY_RESEND_WEBHOOK_SECRET',
    baseUrl: 'BELFRY_RESEND_BASE_URL',
  },
  sharedVariables: ['EMAIL_FROM'],
  defaults: MAIL_DEFAULTS,

  create: ({ apiKey, from, webhookSecret, baseUrl }, setup) =>
    mailServiceAdapter(setup, {
      baseUrl,
      from: apiKey ? from : undefined,
      async request(mail) {
        const body = JSON.stringify(await bodyOf(mail));
        // Resend refuses a key that comes again with another body, and a mail is rendered anew for each attempt.
        const key = `${mail.stableId}/${createHash('sha256').update(body).digest('base64url')}`;
        return {
          path: '/emails',
          headers: {
            authorization: `Bearer ${apiKey}`,
            'content-type': 'application/json',
            'idempotency-key': key,
          },
          body,
        };
      },
      outcome,
      readReceipts: (callback) =>
        webhookSecret && isSigned(callback, webhookSecret, setup.context.clock.now())
          ? receiptsIn(event.parse(JSON.parse(callback.body.toString())))
          : undefined,
    }),
});
