import { createHash, createHmac } from 'node:crypto';
import { z } from 'zod';
import { readSmsLane } from '#libs/channels/sms/channel';
import { HttpClient } from '#libs/pipeline/sender/http-client';
import { apiAddress, credential, defineProvider, unsendable } from '#libs/pipeline/sender/provider';
import { countries } from '../countries.js';
import { hasToken, receiptToken } from '../receipt-token.js';
import { tencentOutcome } from './tencent/tencent-outcomes.js';
import { receiptsIn } from './tencent/tencent-receipts.js';

const ALGORITHM = 'TC3-HMAC-SHA256';
const CONTENT_TYPE = 'application/json';
const SIGNED_HEADERS = 'content-type;host';

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const hmac = (key: string | Buffer, text: string) => createHmac('sha256', key).update(text).digest();

/** The `Authorization` header of a POST to `/`. */
function authorization(
  host: string,
  secretId: string,
  secretKey: string,
  seconds: number,
  body: string,
): string {
  const scope = [new Date(seconds * 1000).toISOString().slice(0, 10), 'sms', 'tc3_request'];
  const headers = `content-type:${CONTENT_TYPE}\nhost:${host}\n`;
  const canonical = ['POST', '/', '', headers, SIGNED_HEADERS, sha256(body)].join('\n');
  const key = scope.reduce<string | Buffer>(hmac, `TC3${secretKey}`);
  const signature = hmac(key, [ALGORITHM, seconds, scope.join('/'), sha256(canonical)].join('\n')).toString(
    'hex',
  );
  return `${ALGORITHM} Credential=${secretId}/${scope.join('/')}, SignedHeaders=${SIGNED_HEADERS}, Signature=${signature}`;
}

export const tencent = defineProvider({
  channel: 'sms',
  type: 'tencent',
  options: z
    .strictObject({
      secretId: credential.describe('The id of an API key that may send SMS.'),
      secretKey: credential.describe("That key's secret."),
      sdkAppId: credential
        .pipe(z.string().regex(/^\d{1,20}$/, "must be the application's SdkAppId, a number"))
        .describe("The application's SdkAppId."),
      signName: z
        .string()
        .min(1)
        .optional()
        .describe('An approved signature. It is required if `countries` has `CN`.'),
      senderId: z
        .string()
        .min(1)
        .optional()
        .describe('The sender id for numbers outside the mainland, if you have your own.'),
      region: z
        .string()
        .regex(/^[a-z]{2}(-[a-z]+)+$/, 'must be a region such as ap-guangzhou')
        .default('ap-guangzhou')
        .describe("The region of Tencent Cloud's API."),
      receiptToken: receiptToken.describe(
        'A token of your own, of 24 or more characters. Without it, receipts and replies are refused.',
      ),
      countries: countries.default(['CN']).describe('The countries that it serves.'),
      baseUrl: apiAddress.default('https://sms.tencentcloudapi.com'),
    })
    .refine(({ signName, countries }) => signName !== undefined || !countries.includes('CN'), {
      path: ['signName'],
      error: 'is required for mainland numbers',
    }),
  variables: {
    secretId: 'BELFRY_TENCENT_SMS_SECRET_ID',
    secretKey: 'BELFRY_TENCENT_SMS_SECRET_KEY',
    sdkAppId: 'BELFRY_TENCENT_SMS_SDK_APP_ID',
    signName: 'BELFRY_TENCENT_SMS_SIGN_NAME',
    senderId: 'BELFRY_TENCENT_SMS_SENDER_ID',
    region: 'BELFRY_TENCENT_SMS_REGION',
    receiptToken: 'BELFRY_TENCENT_SMS_RECEIPT_TOKEN',
    countries: 'BELFRY_TENCENT_SMS_COUNTRIES',
    baseUrl: 'BELFRY_TENCENT_SMS_BASE_URL',
  },

  create(options, setup) {
    const client = new HttpClient(options.baseUrl, setup);
    const { hostname } = new URL(options.baseUrl);
    return {
      serves(lane) {
        const { country, templates } = readSmsLane(lane);
        return templates.includes('tencent') && options.countries.includes(country);
      },

      reportsByMessageId: options.receiptToken !== undefined,
      acknowledgement: { contentType: 'application/json', body: '{"result":0,"errmsg":"OK"}' },
      readReceipts: ({ url, body }) => (hasToken(url, options.receiptToken) ? receiptsIn(body) : undefined),

      async send({ to, content: { tencent: chosen } }, deadline) {
        if (!chosen)
          return unsendable('Tencent Cloud sends only approved templates, and this message names none.');
        const body = JSON.stringify({
          PhoneNumberSet: [to],
          SmsSdkAppId: options.sdkAppId,
          TemplateId: chosen.template,
          SignName: chosen.signName ?? options.signName,
          TemplateParamSet: chosen.params,
          SenderId: to.startsWith('+86') ? undefined : options.senderId,
        });
        const seconds = Math.floor(Date.now() / 1000);
        const headers = {
          'content-type': CONTENT_TYPE,
          'x-tc-action': 'SendSms',
          'x-tc-version': '2021-01-11',
          'x-tc-region': options.region,
          'x-tc-timestamp': String(seconds),
          authorization: authorization(hostname, options.secretId, options.secretKey, seconds, body),
        };
        const answer = await client.request({ path: '/', headers, body }, deadline);
        return 'kind' in answer ? answer : tencentOutcome(answer, chosen.signName !== undefined);
      },

      close: () => client.close(),
    };
  },
});
