import { createHash, createHmac } from 'node:crypto';
import { escape } from 'node:querystring';
import { z } from 'zod';
import { type FakeReply, HttpFake, type Received } from './http-fake.js';

const KEY = { id: 'LTAIforTests', secret: 'aliyun-key-secret-for-tests' };
const SIGN_NAME = '示例商店';
const RECEIPT_TOKEN = 'aliyun-receipt-token-for-tests';
const MUST_BE_SIGNED = [
  'host',
  'x-acs-action',
  'x-acs-version',
  'x-acs-date',
  'x-acs-signature-nonce',
  'x-acs-content-sha256',
];

export const aliyunError = (Code: string, status = 200): FakeReply => ({
  status,
  body: { Code, Message: `The fake says ${Code}.`, RequestId: '1' },
});

const hex = (text: string) => createHash('sha256').update(text).digest('hex');
const encode = (text: string) =>
  escape(text).replace(/[!'()*]/g, (mark) => `%${Buffer.from(mark).toString('hex').toUpperCase()}`);

function isSigned({ method, headers, body }: Received, query: URLSearchParams): boolean {
  const [, keyId, signed = '', signature] =
    /^ACS3-HMAC-SHA256 Credential=(.+),SignedHeaders=(.+),Signature=(.+)$/.exec(
      headers.authorization ?? '',
    ) ?? [];
  const names = signed.split(';').sort();
  const lines = [
    method,
    '/',
    [...query].map(([name, value]) => `${encode(name)}=${encode(value)}`).join('&'),
    ...names.map((name) => `${name}:${String(headers[name])}`),
    '',
    names.join(';'),
    hex(body),
  ];
  const expected = createHmac('sha256', KEY.secret)
    .update(`ACS3-HMAC-SHA256\n${hex(lines.join('\n'))}`)
    .digest('hex');
  return keyId === KEY.id && MUST_BE_SIGNED.every((name) => names.includes(name)) && signature === expected;
}

/** Messages are the request's parameters: `PhoneNumbers`, `TemplateCode`, `OutId` and so on. */
export class AliyunFake extends HttpFake<Record<string, string>> {
  readonly receiptPath = `/callbacks/aliyun?token=${RECEIPT_TOKEN}`;
  private readonly nonces = new Set<unknown>();

  get env() {
    return {
      ALIYUN_ACCESS_KEY_ID: KEY.id,
      ALIYUN_ACCESS_KEY_SECRET: KEY.secret,
      ALIYUN_SIGN_NAME: SIGN_NAME,
      ALIYUN_RECEIPT_TOKEN: RECEIPT_TOKEN,
      ALIYUN_BASE_URL: this.url,
    };
  }

  protected read(request: Received) {
    const { 'x-acs-date': date, 'x-acs-signature-nonce': nonce, 'x-acs-action': action } = request.headers;
    const query = new URL(request.url, this.url).searchParams;
    query.sort();
    if (!isSigned(request, query)) return { refusal: aliyunError('SignatureDoesNotMatch', 400) };
    if (!/:\d\dZ$/.test(String(date)) || Math.abs(Date.parse(String(date)) - Date.now()) > 900_000)
      return { refusal: aliyunError('InvalidTimeStamp.Expired', 400) };
    if (this.nonces.has(nonce)) return { refusal: aliyunError('SignatureNonceUsed', 400) };
    this.nonces.add(nonce);
    if (action !== 'SendSms') return { refusal: aliyunError('InvalidAction.NotFound', 404) };

    const message = Object.fromEntries(query);
    if (!/^\d{8,15}$/.test(message.PhoneNumbers ?? ''))
      return { refusal: aliyunError('isv.MOBILE_NUMBER_ILLEGAL') };
    if (message.SignName !== SIGN_NAME) return { refusal: aliyunError('isv.SMS_SIGNATURE_ILLEGAL') };
    if (!message.TemplateCode?.startsWith('SMS_'))
      return { refusal: aliyunError('isv.SMS_TEMPLATE_ILLEGAL') };
    const variables = z.record(z.string(), z.string()).safeParse(JSON.parse(message.TemplateParam ?? '{}'));
    return variables.success ? { message } : { refusal: aliyunError('isv.INVALID_JSON_PARAM') };
  }

  protected success({ OutId }: Record<string, string>): FakeReply {
    return { status: 200, body: { Code: 'OK', Message: 'OK', BizId: `${OutId}^0`, RequestId: '1' } };
  }
}
