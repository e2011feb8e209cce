import { createHash, createHmac, randomUUID } from 'node:crypto';
import { z } from 'zod';
import { readSmsLane } from '#libs/channels/sms/channel';
import type { Receipt } from '#libs/pipeline/deliveries/receipt';
import { deliveryIdIn } from '#libs/pipeline/deliveries/receipts';
import {
  type HttpAnswer,
  HttpClient,
  isGatewayFailure,
  outcomeOfStatus,
  readJson,
} from '#libs/pipeline/sender/http-client';
import {
  apiAddress,
  credential,
  defineProvider,
  type Outcome,
  retryAfterMs,
  unsendable,
} from '#libs/pipeline/sender/provider';
import { parseJson, validated } from '#libs/platform/http/body';
import { countries } from '../countries.js';
import { hasToken, receiptToken } from '../receipt-token.js';

const ALGORITHM = 'ACS3-HMAC-SHA256';
/** Aliyun has several limits on messages to one number, and this is the period of the shortest. */
const NUMBER_THROTTLE_MS = 60_000;
const ACCOUNT_FAULTS = [
  // The account has no balance, is suspended or frozen, has not enabled SMS, or may not call from our address.
  /^isv\.(AMOUNT_NOT_ENOUGH|OUT_OF_SERVICE|ACCOUNT_\w+|SECURITY_FROZEN_ACCOUNT|PRODUCT_UN\w+|DENY_IP_RANGE)$/,
  // The access key is wrong or lacks the right, or this machine's clock is off.
  /^(isp\.RAM_PERMISSION_DENY|SignatureDoesNotMatch|IncompleteSignature|InvalidTimeStamp|InvalidAccessKeyId|Forbidden)/,
  // The API is not at this address.
  /^(InvalidVersion|InvalidAction)/,
];
/** The signature is unknown, barred, or not yet registered with the carriers. */
const SIGN_FAULTS = /^(isv\.(SMS_SIGN(ATURE)?|SIGN_STATE|SIGN_NAME)_ILLEGAL|PORT_NOT_REGISTERED)$/;
/** The template is not approved, or not for this signature or number. */
const TEMPLATE_FAULTS = [
  'isv.SMS_TEMPLATE_ILLEGAL',
  'isv.SMS_SIGNATURE_SCENE_ILLEGAL',
  'isv.SMS_TEST_SIGN_TEMPLATE_LIMIT',
  'isv.SMS_TEST_NUMBER_LIMIT',
  'isv.DOMESTIC_NUMBER_NOT_SUPPORTED',
  'isv.NOT_SUPPORTED_COUNTRY',
];

const sha256 = (text: string) => createHash('sha256').update(text).digest();
const rfc3986 = (text: string) =>
  encodeURIComponent(text).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );

/** Signature V3, of a POST to `/` that has its parameters in the query and no body. */
function signedRequest(host: string, keyId: string, secret: string, parameters: Record<string, string>) {
  const query = Object.keys(parameters)
    .sort()
    .map((name) => `${name}=${rfc3986(parameters[name] ?? '')}`)
    .join('&');
  const bodyHash = sha256('').toString('hex');
  // The headers are listed in the order in which they are signed.
  const headers = {
    host,
    'x-acs-action': 'SendSms',
    'x-acs-content-sha256': bodyHash,
    'x-acs-date': new Date().toISOString().replace(/\.\d+/, ''),
    'x-acs-signature-nonce': randomUUID(),
    'x-acs-version': '2017-05-25',
  };
  const names = Object.keys(headers).join(';');
  const block = Object.entries(headers).map(([name, value]) => `${name}:${value}\n`);
  const canonical = ['POST', '/', query, block.join(''), names, bodyHash].join('\n');
  const signature = createHmac('sha256', secret)
    .update(`${ALGORITHM}\n${sha256(canonical).toString('hex')}`)
    .digest('hex');
  const authorization = `${ALGORITHM} Credential=${keyId},SignedHeaders=${names},Signature=${signature}`;
  return { path: `/?${query}`, headers: { ...headers, authorization, accept: 'application/json' } };
}

const reply = z.object({ Code: z.string(), Message: z.string().optional(), BizId: z.string().optional() });

function aliyunOutcome(answer: HttpAnswer, to: string, stepChoseSign: boolean): Outcome {
  const { Code: code, Message: message = '', BizId } = readJson(reply, answer.body) ?? {};
  if (code === 'OK') return { kind: 'sent', providerMessageId: BizId };
  // A wrong signature is answered with the text that was signed, which holds the template's variables.
  const detail = code
    ? `${code}: ${code === 'SignatureDoesNotMatch' ? 'The access key secret is wrong.' : message}`
    : `HTTP ${answer.status}`;
  const wait = retryAfterMs(answer.headers['retry-after']);
  if (isGatewayFailure(answer.status)) return { kind: 'uncertain', detail };
  if (
    answer.status === 429 ||
    code?.startsWith('Throttling') ||
    code === 'isv.DAY_LIMIT_CONTROL' ||
    code === 'isv.MONTH_LIMIT_CONTROL'
  )
    return { kind: 'throttled', detail, retryAfterMs: wait };
  if (code === 'isp.SYSTEM_ERROR' || code === 'isp.GATEWAY_ERROR' || code === 'SignatureNonceUsed')
    return { kind: 'retry', detail, serverError: true };
  if (answer.status >= 500) return { kind: 'uncertain', detail };
  if (code === undefined) return outcomeOfStatus(answer);
  if (code === 'isv.BUSINESS_LIMIT_CONTROL')
    return { kind: 'throttled', detail, thisMessageOnly: true, retryAfterMs: NUMBER_THROTTLE_MS };
  // A good foreign number can get this too, from a template that is only for the mainland.
  if (code === 'isv.MOBILE_NUMBER_ILLEGAL')
    return { kind: 'rejected', detail, ...(to.startsWith('+86') && { deadAddress: 'invalid_address' }) };
  if (ACCOUNT_FAULTS.some((pattern) => pattern.test(code)) || [401, 403, 404].includes(answer.status))
    return { kind: 'misconfigured', detail };
  // A signature or a template that one workflow names wrongly must not stop other workflows' messages.
  if (SIGN_FAULTS.test(code)) return { kind: 'misconfigured', detail, thisMessageOnly: stepChoseSign };
  if (TEMPLATE_FAULTS.includes(code)) return { kind: 'misconfigured', detail, thisMessageOnly: true };
  return { kind: 'rejected', detail };
}

const reports = z.array(
  z.object({
    success: z.union([z.boolean(), z.stringbool()]).nullish(),
    out_id: z.string().nullish(),
    biz_id: z.string().nullish(),
    err_code: z.string().nullish(),
    err_msg: z.string().nullish(),
  }),
);

function receiptsIn(body: Buffer, installationId: string): Receipt[] {
  return validated(reports, parseJson(body)).flatMap((report): Receipt[] => {
    // An account reports on everything that it sends, other systems' messages too.
    const deliveryId = deliveryIdIn(report.out_id ?? '', installationId);
    if (deliveryId === undefined || typeof report.success !== 'boolean') return [];
    const detail = `Aliyun reports ${report.err_code ?? 'a failure'} ${report.err_msg ?? ''}`.trim();
    return [
      {
        deliveryId,
        providerMessageId: report.biz_id ?? undefined,
        state: report.success ? 'delivered' : 'bounced',
        detail,
      },
    ];
  });
}

export const aliyun = defineProvider({
  channel: 'sms',
  type: 'aliyun',
  options: z.strictObject({
    accessKeyId: credential.describe('The id of an access key that may send SMS.'),
    accessKeySecret: credential.describe("That key's secret."),
    signName: z.string().min(1).describe('An approved signature.'),
    receiptToken: receiptToken.describe(
      'A token of your own, of 24 or more characters. Without it, receipts are refused.',
    ),
    countries: countries.default(['CN']).describe('The countries that it serves.'),
    baseUrl: apiAddress.default('https://dysmsapi.aliyuncs.com'),
  }),
  variables: {
    accessKeyId: 'ALIYUN_ACCESS_KEY_ID',
    accessKeySecret: 'ALIYUN_ACCESS_KEY_SECRET',
    signName: 'ALIYUN_SIGN_NAME',
    receiptToken: 'ALIYUN_RECEIPT_TOKEN',
    countries: 'ALIYUN_COUNTRIES',
    baseUrl: 'ALIYUN_BASE_URL',
  },
  defaults: { concurrency: 20, timeout: '15s' },

  create({ accessKeyId, accessKeySecret, signName, receiptToken, countries, baseUrl }, setup) {
    const client = new HttpClient(baseUrl, setup);
    const { host } = new URL(baseUrl);
    return {
      serves(lane) {
        const { country, templates } = readSmsLane(lane);
        return templates.includes('aliyun') && countries.includes(country);
      },

      acknowledgement: { contentType: 'application/json', body: '{"code":0,"msg":"ok"}' },

      readReceipts: ({ url, body }) =>
        hasToken(url, receiptToken) ? receiptsIn(body, setup.context.installationId) : undefined,

      async send({ to, content: { aliyun: chosen }, stableId }, deadline) {
        if (!chosen) return unsendable('Aliyun sends only approved templates, and this message names none.');
        const request = signedRequest(host, accessKeyId, accessKeySecret, {
          PhoneNumbers: to.replace(/^\+(86)?/, ''),
          SignName: chosen.signName ?? signName,
          TemplateCode: chosen.template,
          ...(Object.keys(chosen.params).length > 0 && { TemplateParam: JSON.stringify(chosen.params) }),
          OutId: stableId,
        });
        const answer = await client.request(request, deadline);
        return 'kind' in answer ? answer : aliyunOutcome(answer, to, chosen.signName !== undefined);
      },

      close: () => client.close(),
    };
  },
});
