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
import { ID_FIELD, optionalText, receiptsFor, type ReportType } from './api/callbacks.js';
import { mailServiceAdapter, senderRefused } from './api/mail-service.js';
import { MAIL_DEFAULTS, requireOneUse, verifiedSender } from './api/options.js';

const MAINTENANCE = 100;
const INVALID_REQUEST = 300;
const SENDER_NOT_ALLOWED = [400, 401];
/** Postmark cannot read this request's JSON. */
const UNREADABLE = [402, 403];
const INACTIVE_RECIPIENT = 406;
const FORBIDDEN_ATTACHMENT = 411;
/** Until an account is approved, it may write only to its own domain. */
const ACCOUNT_PENDING = 412;

async function bodyOf(mail: ApiMail, stream: string | undefined) {
  const { subject, text, html } = mail.content;
  return {
    From: mailboxText(mail.from),
    To: mailboxText(mail.to),
    Cc: mail.cc?.map(mailboxText).join(', '),
    Bcc: mail.bcc?.map(mailboxText).join(', '),
    ReplyTo: mail.replyTo && mailboxText(mail.replyTo),
    Subject: subject,
    TextBody: text,
    HtmlBody: html,
    Headers: Object.entries(mail.headers()).map(([Name, Value]) => ({ Name, Value })),
    Attachments: (await mail.files())?.map(({ filename, contentType, contentId, base64 }) => ({
      Name: filename,
      Content: base64,
      ContentType: contentType,
      ContentID: contentId && `cid:${contentId}`,
    })),
    Metadata: { [ID_FIELD]: mail.stableId },
    MessageStream: stream,
    TrackOpens: false,
    TrackLinks: 'None',
  };
}

/** A success has no `ErrorCode` while Postmark is running late. */
const reply = z.object({ ErrorCode: z.number().default(0), Message: z.string(), MessageID: optionalText });

/** A mail with copies is accepted as long as one of its recipients is active. Only the text names the others. */
function leavesOutRecipient(text: string, { to }: ApiMail): boolean {
  const inactive = /inactive addresses: (.+?)\.?(?: Inactive|$)/s.exec(text)?.[1] ?? '';
  return inactive.toLowerCase().split(/,\s*/).includes(to.address.toLowerCase());
}

function outcome(answer: HttpAnswer, mail: ApiMail): Outcome {
  const given = readJson(reply, answer.body);
  if (!given) return outcomeOfStatus(answer);
  const { ErrorCode: code, Message: text, MessageID: providerMessageId } = given;
  const detail = `${code}: ${text}`;
  // An address is also inactive after a complaint or an opt-out, so this does not show that it is dead.
  if (code === INACTIVE_RECIPIENT || leavesOutRecipient(text, mail))
    return { kind: 'rejected', detail, certain: true };
  if (answer.status === 200 && code === 0 && providerMessageId) return { kind: 'sent', providerMessageId };
  if (code === MAINTENANCE) return { kind: 'unavailable', detail };
  if (answer.status !== 422) return { ...outcomeOfStatus(answer), detail };
  if (SENDER_NOT_ALLOWED.includes(code)) return senderRefused(detail, mail);
  if (code === INVALID_REQUEST && /^(Invalid|Error parsing) 'From'/i.test(text))
    return senderRefused(detail, mail);
  if (code === INVALID_REQUEST || code === FORBIDDEN_ATTACHMENT) return { kind: 'rejected', detail };
  return {
    kind: 'misconfigured',
    detail,
    thisMessageOnly: code === ACCOUNT_PENDING || UNREADABLE.includes(code),
  };
}

const event = z.object({
  RecordType: z.string(),
  Type: optionalText,
  Email: optionalText,
  Recipient: optionalText,
  Details: optionalText,
  Metadata: z.object({ [ID_FIELD]: optionalText }).nullish(),
});

/** Postmark also calls delays and automatic replies bounces. Those are left out here. */
const BOUNCES = new Map<string | undefined, ReportType>([
  ['HardBounce', 'hard_bounce'],
  ['BadEmailAddress', 'hard_bounce'],
  ['SoftBounce', 'soft_bounce'],
  ['Blocked', 'soft_bounce'],
  ['DMARCPolicy', 'soft_bounce'],
  ['SpamNotification', 'soft_bounce'],
  ['VirusNotification', 'soft_bounce'],
  ['SpamComplaint', 'complaint'],
  ['ManuallyDeactivated', 'dropped'],
  ['SMTPApiError', 'dropped'],
]);

function typeOf({ RecordType, Type }: z.output<typeof event>): ReportType | undefined {
  if (RecordType === 'Delivery') return 'delivered';
  if (RecordType === 'SpamComplaint') return 'complaint';
  return RecordType === 'Bounce' ? BOUNCES.get(Type) : undefined;
}

/** Postmark signs nothing. It sends the user name and password of the webhook's URL as basic authentication. */
function passwordIn({ authorization }: Callback['headers']): string {
  const encoded = /^Basic (.+)$/i.exec(String(authorization))?.[1] ?? '';
  const login = Buffer.from(encoded, 'base64').toString();
  return login.slice(login.indexOf(':') + 1);
}

export const postmark = defineProvider({
  channel: 'email',
  type: 'postmark',
  options: z
    .strictObject({
      serverToken: credential.optional().describe("The server's API token. It is needed to send."),
      from: verifiedSender,
      messageStream: credential
        .optional()
        .describe("The stream to send through, if it is not the server's transactional one."),
      webhookPassword: z
        .string()
        .regex(/^[\w-]{24,}$/, 'must be 24 or more letters and digits; make one with: openssl rand -hex 24')
        .optional()
        .describe(
          "The password in the webhook's address, of 24 or more characters. It is needed to read callbacks.",
        ),
      baseUrl: apiAddress.default('https://api.postmarkapp.com'),
    })
    .superRefine(requireOneUse({ key: 'serverToken', sending: ['from'], callbacks: 'webhookPassword' })),
  variables: {
    serverToken: 'BELFRY_POSTMARK_SERVER_TOKEN',
    from: 'EMAIL_FROM',
    messageStream: 'BELFRY_POSTMARK_MESSAGE_STREAM',
    webhookPassword: 'BELFRY_POSTMARK_WEBHOOK_PASSWORD',
    baseUrl: 'BELFRY_POSTMARK_BASE_URL',
  },
  sharedVariables: ['EMAIL_FROM'],
  defaults: MAIL_DEFAULTS,

  create: ({ serverToken = '', from, messageStream, webhookPassword, baseUrl }, setup) =>
    mailServiceAdapter(setup, {
      baseUrl,
      from: serverToken ? from : undefined,
      request: async (mail) => ({
        path: '/email',
        headers: {
          'x-postmark-server-token': serverToken,
          accept: 'application/json',
          'content-type': 'application/json',
        },
        body: JSON.stringify(await bodyOf(mail, messageStream)),
      }),
      outcome,
      readReceipts({ headers, body }) {
        if (!webhookPassword || !isSameSecret(passwordIn(headers), webhookPassword)) return undefined;
        const given = event.parse(JSON.parse(body.toString()));
        return receiptsFor({
          type: typeOf(given),
          recipient: given.Email ?? given.Recipient,
          stableId: given.Metadata?.[ID_FIELD],
          detail: given.Details,
        });
      },
    }),
});
