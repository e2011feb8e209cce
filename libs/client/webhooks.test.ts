import { Webhook } from 'standardwebhooks';
import { verifyWebhook, WebhookError } from './index.js';

const secretOf = (text) => `whsec_${Buffer.from(text.repeat(32)).toString('base64')}`;
const [secret, other] = [secretOf('a'), secretOf('b')];
const payload = { type: 'order.shipped', timestamp: '2030-01-01T00:00:00.000Z', data: { note: '你好 😀' } };
const body = JSON.stringify(payload);

/** As the Standard Webhooks library signs it. */
function headersOf({ secrets = [secret], ageMs = 0 } = {}) {
  const at = new Date(Date.now() - ageMs);
  return {
    'webhook-id': 'dlv_1',
    'webhook-timestamp': String(Math.floor(at.getTime() / 1000)),
    'webhook-signature': secrets.map((one) => new Webhook(one).sign('dlv_1', at, body)).join(' '),
  };
}

describe('verifying a webhook', () => {
  const capitalised = () =>
    Object.fromEntries(Object.entries(headersOf()).map(([name, value]) => [name.toUpperCase(), value]));

  it.each([
    ['text', () => ({})],
    ['a Buffer', () => ({ body: Buffer.from(body) })],
    [
      'an ArrayBuffer and Headers',
      () => ({ body: new TextEncoder().encode(body).buffer, headers: new Headers(headersOf()) }),
    ],
    ['headers in capitals', () => ({ headers: capitalised() })],
    ['one good signature of two', () => ({ headers: headersOf({ secrets: [other, secret] }) })],
    ['one good secret of two', () => ({ secret: [other, secret] })],
    [
      'an old request, when allowed',
      () => ({ headers: headersOf({ ageMs: 3_600_000 }), toleranceMs: Infinity }),
    ],
  ])('accepts %s', async (_, change) => {
    expect(await verifyWebhook({ body, headers: headersOf(), secret, ...change() })).toEqual({
      id: 'dlv_1',
      ...payload,
    });
  });

  const withHeader = (name, value) => ({ headers: { ...headersOf(), [name]: value } });

  it.each([
    ['another body', () => ({ body: `${body} ` }), /does not match/],
    ['another secret', () => ({ secret: other }), /does not match/],
    ['another id', () => withHeader('webhook-id', 'dlv_2'), /does not match/],
    ['a malformed signature', () => withHeader('webhook-signature', 'v1,!!! v2'), /does not match/],
    ['no signature', () => withHeader('webhook-signature', undefined), /webhook-signature is missing/],
    ['an old request', () => ({ headers: headersOf({ ageMs: 600_000 }) }), /clock/],
    ['one from the future', () => ({ headers: headersOf({ ageMs: -600_000 }) }), /clock/],
    ['a time that is none', () => withHeader('webhook-timestamp', 'now'), /clock/],
  ])('refuses %s, as the library does', async (_, change, message) => {
    const request = { body, headers: headersOf(), secret, ...change() };
    await expect(verifyWebhook(request)).rejects.toThrow(WebhookError);
    await expect(verifyWebhook(request)).rejects.toThrow(message);
    expect(() => new Webhook(request.secret).verify(request.body, request.headers)).toThrow();
  });

  it("names the receiver's own mistakes", async () => {
    const request = { body, headers: headersOf(), secret };
    await expect(verifyWebhook({ ...request, body: payload })).rejects.toThrow('not parsed JSON');
    await expect(verifyWebhook({ ...request, secret: undefined })).rejects.toThrow('starts with whsec_');
  });
});
