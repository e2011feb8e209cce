import { z } from 'zod';
import { type HttpAnswer, outcomeOfStatus, readJson } from '#libs/pipeline/sender/http-client';
import { apiAddress, credential, defineProvider, origin, type Outcome } from '#libs/pipeline/sender/provider';
import type { ApiMail } from './api/api-mail.js';
import { ID_HEADER, optionalText } from './api/callbacks.js';
import { mailServiceAdapter, senderRefused } from './api/mail-service.js';
import { MAIL_DEFAULTS, requireOneUse, verifiedSender } from './api/options.js';
import { receiptsInNotification } from './ses/notifications.js';
import { openSigner } from './ses/signer.js';
import { amazonOrigin, REGION, SnsReader, topicArns } from './ses/sns.js';

const PATH = '/v2/email/outbound-emails';
const THROTTLES = ['TooManyRequestsException', 'ThrottlingException', 'LimitExceededException'];

async function bodyOf(mail: ApiMail, configurationSet: string | undefined) {
  return {
    Destination: {
      ToAddresses: [mail.to.address],
      CcAddresses: mail.cc?.map(({ address }) => address),
      BccAddresses: mail.bcc?.map(({ address }) => address),
    },
    // SES replaces the Message-ID, so the mail's id goes in a header of its own.
    Content: { Raw: { Data: (await mail.mime({ [ID_HEADER]: mail.stableId })).toString('base64') } },
    ConfigurationSetName: configurationSet,
  };
}

const reply = z.object({
  MessageId: optionalText,
  __type: optionalText,
  message: optionalText,
  Message: optionalText,
});

/** In SES's sandbox the recipients must be verified too. The text lists the addresses that are not. */
function unverified(detail: string, mail: ApiMail): Outcome {
  const named: string[] = detail.toLowerCase().match(/[^\s<>,]+@[\w.-]*\w/g) ?? [];
  const isAboutSender = named.length === 0 || named.includes(mail.from.address.toLowerCase());
  return isAboutSender
    ? senderRefused(detail, mail)
    : { kind: 'misconfigured', detail, thisMessageOnly: true };
}

function outcome(answer: HttpAnswer, mail: ApiMail): Outcome {
  const { status, headers } = answer;
  const given = readJson(reply, answer.body);
  if (status === 200 && given?.MessageId) return { kind: 'sent', providerMessageId: given.MessageId };
  // The name of an error may have a namespace before it and a URL after it.
  const code = (headers['x-amzn-errortype']?.toString() ?? given?.__type)
    ?.replace(/:.*/, '')
    .replace(/.*#/, '');
  if (!code) return outcomeOfStatus(answer);
  const detail = `${code}: ${given?.message ?? given?.Message ?? `HTTP ${status}`}`;
  if (THROTTLES.includes(code)) return { kind: 'throttled', detail };
  if (code === 'MailFromDomainNotVerifiedException') return senderRefused(detail, mail);
  if (code === 'AccessDeniedException') return senderRefused(detail, mail);
  if (code === 'MessageRejected' && /not verified/i.test(detail)) return unverified(detail, mail);
  if (code === 'MessageRejected' && /paused|suspended/i.test(detail))
    return { kind: 'misconfigured', detail };
  if (code === 'MessageRejected' || code === 'BadRequestException') return { kind: 'rejected', detail };
  return status === 400 ? { kind: 'misconfigured', detail } : { ...outcomeOfStatus(answer), detail };
}

export const ses = defineProvider({
  channel: 'email',
  type: 'ses',
  options: z
    .strictObject({
      region: z
        .string()
        .regex(new RegExp(`^${REGION}$`), 'must be a region such as eu-west-1')
        .optional()
        .describe('The region, such as `eu-west-1`. It is needed to send.'),
      accessKeyId: credential
        .optional()
        .describe(
          'The id of a key that may call `ses:SendEmail` and `ses:SendRawEmail`. It is needed to send.',
        ),
      secretAccessKey: credential.optional().describe("That key's secret. It is needed to send."),
      sessionToken: credential.optional().describe('The session token of a temporary key.'),
      from: verifiedSender,
      configurationSet: z
        .string()
        .regex(/^[\w-]{1,64}$/, "must be a configuration set's name")
        .optional()
        .describe("The configuration set of each mail, if it is not the identity's default."),
      topicArn: topicArns
        .optional()
        .describe(
          'The SNS topic to which SES publishes, or several separated by commas. It is needed to read callbacks.',
        ),
      baseUrl: apiAddress.optional(),
      snsBaseUrl: origin.optional().describe('The address of an emulator to use in place of SNS.'),
    })
    .superRefine(
      requireOneUse({
        key: 'accessKeyId',
        sending: ['secretAccessKey', 'region', 'from'],
        callbacks: 'topicArn',
      }),
    )
    .refine(({ accessKeyId, secretAccessKey, topicArn }) => accessKeyId ?? !(secretAccessKey && topicArn), {
      path: ['accessKeyId'],
      error: 'is required together with the secret access key',
    }),
  variables: {
    region: 'BELFRY_SES_REGION',
    accessKeyId: 'BELFRY_SES_ACCESS_KEY_ID',
    secretAccessKey: 'BELFRY_SES_SECRET_ACCESS_KEY',
    sessionToken: 'BELFRY_SES_SESSION_TOKEN',
    from: 'EMAIL_FROM',
    configurationSet: 'BELFRY_SES_CONFIGURATION_SET',
    topicArn: 'BELFRY_SES_TOPIC_ARN',
    baseUrl: 'BELFRY_SES_BASE_URL',
    snsBaseUrl: 'BELFRY_SES_SNS_BASE_URL',
  },
  sharedVariables: ['EMAIL_FROM', 'BELFRY_SES_REGION'],
  defaults: MAIL_DEFAULTS,

  async create(options, setup) {
    const { region = 'us-east-1', accessKeyId = '', secretAccessKey = '', sessionToken } = options;
    const { baseUrl = amazonOrigin('email', region) } = options;
    const sign = await openSigner(new URL(baseUrl).host, region, {
      accessKeyId,
      secretAccessKey,
      sessionToken,
    });
    const sns = new SnsReader(options.topicArn ?? [], options.snsBaseUrl, setup);
    return mailServiceAdapter(setup, {
      baseUrl,
      from: accessKeyId ? options.from : undefined,
      async request(mail) {
        const body = JSON.stringify(await bodyOf(mail, options.configurationSet));
        return sign(PATH, body, setup.context.clock.now());
      },
      outcome,
      readReceipts: async ({ body }) => (await sns.read(body.toString()))?.flatMap(receiptsInNotification),
      close: () => sns.close(),
    });
  },
});
