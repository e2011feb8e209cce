import { createHash, createHmac } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { type HttpAnswer, outcomeOfStatus, readJson } from '#libs/pipeline/sender/http-client';
import { apiAddress, credential, defineProvider, type Outcome } from '#libs/pipeline/sender/provider';
import { isSameSecret } from '#libs/platform/runtime/same-secret';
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

/** Mailgun repeats a callback for eight hours, and does not promise to sign it anew. */
const SIGNATURE_MINUTES = 9 * 60;
const TOKENS_REMEMBERED = 20_000;
const REGIONS = { us: 'https://api.mailgun.net', eu: 'https://api.eu.mailgun.net' };

/** Mailgun gets the whole message, because its form for separate fields names an inline image only by its file name. */
async function formOf(mail: ApiMail) {
  const form = new FormData();
  for (const { address } of [mail.to, ...(mail.cc ?? []), ...(mail.bcc ?? [])]) form.append('to', address);
  for (const option of ['o:tracking', 'o:tracking-clicks', 'o:tracking-opens']) form.append(option, 'no');
  form.append(`v:${ID_FIELD}`, mail.stableId);
  form.append('message', new Blob([new Uint8Array(await mail.mime())]), 'message.eml');
  const encoded = new Response(form);
  return {
    type: encoded.headers.get('content-type') ?? '',
    body: new Uint8Array(await encoded.arrayBuffer()),
  };
}

const reply = z.object({ id: optionalText, message: z.string() });

/** Mailgun's refusals have no codes, and a 400 may be about the message or about the account. */
function outcome(answer: HttpAnswer, mail: ApiMail): Outcome {
  const { status } = answer;
  const given = readJson(reply, answer.body);
  if (!given) return outcomeOfStatus(answer);
  if (status === 200 && given.id) return { kind: 'sent', providerMessageId: given.id };
  const detail = `HTTP ${status} ${given.message}`;
  if (status !== 400 && status !== 403) return { ...outcomeOfStatus(answer), detail };
  if (/authorized recipients/i.test(detail)) return { kind: 'misconfigured', detail, thisMessageOnly: true };
  if (/from'? parameter/i.test(detail)) return senderRefused(detail, mail);
  if (status === 403 || /not allowed to send/i.test(detail)) return { kind: 'misconfigured', detail };
  return { kind: 'rejected', detail };
}

const signed = z.object({
  signature: z.object({
    timestamp: z.union([z.string(), z.number()]),
    token: z.string(),
    signature: z.string(),
    'parent-signature': optionalText,
  }),
  'event-data': z.unknown(),
});

const event = z.object({
  event: z.string(),
  severity: optionalText,
  reason: optionalText,
  recipient: optionalText,
  'user-variables': z.object({ [ID_FIELD]: optionalText }).catch({ [ID_FIELD]: undefined }),
  message: z
    .object({ headers: z.object({ 'message-id': optionalText }) })
    .optional()
    .catch(undefined),
  'delivery-status': z
    .object({ message: optionalText, description: optionalText, 'enhanced-code': optionalText })
    .optional()
    .catch(undefined),
});

function typeOf(given: z.output<typeof event>): ReportType | undefined {
  const { event, severity, reason = '' } = given;
  if (event === 'delivered') return 'delivered';
  if (event === 'complained') return 'complaint';
  if (event !== 'failed' || severity !== 'permanent') return undefined;
  // "Permanent" says only that Mailgun has given up, as it also does after a block or many delays.
  if (['bounce', 'hardfail', 'suppress-bounce'].includes(reason)) return 'hard_bounce';
  if (reason.startsWith('suppress-')) return 'dropped';
  return given['delivery-status']?.['enhanced-code'] === '5.1.1' ? 'hard_bounce' : 'soft_bounce';
}

function receiptsIn(data: unknown) {
  const given = event.parse(data);
  const status = given['delivery-status'];
  return receiptsFor({
    type: typeOf(given),
    recipient: given.recipient,
    stableId: given['user-variables'][ID_FIELD] ?? stableIdIn(given.message?.headers['message-id']),
    detail: status?.message || status?.description || given.reason,
    status: status?.['enhanced-code'],
  });
}

export const mailgun = defineProvider({
  channel: 'email',
  type: 'mailgun',
  options: z
    .strictObject({
      apiKey: credential.optional().describe('An API key. It is needed to send.'),
      domain: z
        .string()
        .regex(/^[a-z\d-]+(\.[a-z\d-]+)+$/i, 'must be a domain such as mg.example.com')
        .optional()
        .describe('The sending domain. It is needed to send.'),
      from: verifiedSender,
      region: z.enum(['us', 'eu']).default('us').describe('The region of that domain.'),
      webhookSigningKey: credential
        .optional()
        .describe(
          'The HTTP webhook signing key of the account or of its parent. It is needed to read callbacks.',
        ),
      baseUrl: apiAddress.optional(),
    })
    .superRefine(
      requireOneUse({ key: 'apiKey', sending: ['domain', 'from'], callbacks: 'webhookSigningKey' }),
    ),
  variables: {
    apiKey: 'BELFRY_MAILGUN_API_KEY',
    domain: 'BELFRY_MAILGUN_DOMAIN',
    from: 'EMAIL_FROM',
    region: 'BELFRY_MAILGUN_REGION',
    webhookSigningKey: 'BELFRY_MAILGUN_WEBHOOK_SIGNING_KEY',
    baseUrl: 'BELFRY_MAILGUN_BASE_URL',
  },
  sharedVariables: ['EMAIL_FROM', 'BELFRY_MAILGUN_DOMAIN', 'BELFRY_MAILGUN_REGION'],
  defaults: MAIL_DEFAULTS,

  create({ apiKey, domain, from, region, webhookSigningKey, baseUrl = REGIONS[region] }, setup) {
    const authorization = `Basic ${Buffer.from(`api:${apiKey}`).toString('base64')}`;
    // The signature does not cover the event, so a token is accepted only with the body that it first came with.
    const bodies = new LRUCache<string, string>({ max: TOKENS_REMEMBERED });
    return mailServiceAdapter(setup, {
      baseUrl,
      from: apiKey ? from : undefined,
      async request(mail) {
        const { type, body } = await formOf(mail);
        return {
          path: `/v3/${domain}/messages.mime`,
          headers: { authorization, 'content-type': type },
          body,
        };
      },
      outcome,
      readReceipts({ body }) {
        const given = readJson(signed, body.toString());
        if (!given || !webhookSigningKey) return undefined;
        const { timestamp, token, signature, 'parent-signature': ofParent = '' } = given.signature;
        const expected = createHmac('sha256', webhookSigningKey).update(`${timestamp}${token}`).digest('hex');
        if (!isSameSecret(signature, expected) && !isSameSecret(ofParent, expected)) return undefined;
        if (!isRecent(Number(timestamp) * 1000, setup.context.clock.now(), SIGNATURE_MINUTES))
          return undefined;
        const digest = createHash('sha256').update(body).digest('base64');
        if ((bodies.get(expected) ?? digest) !== digest) return undefined;
        bodies.set(expected, digest);
        return receiptsIn(given['event-data']);
      },
    });
  },
});
