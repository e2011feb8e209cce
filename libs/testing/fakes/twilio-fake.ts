import { createHmac } from 'node:crypto';
import { type FakeReply, HttpFake, type Received } from './http-fake.js';

const ACCOUNT_SID = `AC${'0'.repeat(32)}`;
const AUTH_TOKEN = 'twilio-auth-token-for-tests';

export const twilioError = (status: number, code: number, headers?: Record<string, string>): FakeReply => ({
  status,
  headers,
  body: { code, status, message: `The fake says ${code}.` },
});

/** Messages are the request's form fields: `To`, `From`, `Body` and so on. */
export class TwilioFake extends HttpFake<Record<string, string>> {
  get env() {
    return {
      TWILIO_ACCOUNT_SID: ACCOUNT_SID,
      TWILIO_AUTH_TOKEN: AUTH_TOKEN,
      TWILIO_FROM: '+15005550006',
      TWILIO_BASE_URL: this.url,
    };
  }

  /** A status callback or an incoming message, signed as Twilio signs it. */
  signed(url: string, fields: Record<string, string>, authToken = AUTH_TOKEN) {
    const form = new URLSearchParams({ AccountSid: ACCOUNT_SID, ...fields });
    form.sort();
    const signature = createHmac('sha1', authToken)
      .update(url + [...form].flat().join(''))
      .digest('base64');
    return { headers: { 'x-twilio-signature': signature }, body: form };
  }

  callBack(url: string, fields: Record<string, string>, authToken?: string): Promise<Response> {
    return fetch(url, { method: 'POST', ...this.signed(url, fields, authToken) });
  }

  protected read({ url, headers, body }: Received) {
    if (headers.authorization !== `Basic ${btoa(`${ACCOUNT_SID}:${AUTH_TOKEN}`)}`)
      return { refusal: twilioError(401, 20003) };
    if (url !== `/2010-04-01/Accounts/${ACCOUNT_SID}/Messages.json`)
      return { refusal: twilioError(404, 20404) };
    const message = Object.fromEntries(new URLSearchParams(body));
    if (!/^\+\d{6,15}$/.test(message.To ?? '')) return { refusal: twilioError(400, 21211) };
    if (!message.From && !message.MessagingServiceSid) return { refusal: twilioError(400, 21603) };
    if (!message.Body) return { refusal: twilioError(400, 21602) };
    return message.Body.length > 1600 ? { refusal: twilioError(400, 21617) } : { message };
  }

  protected success(): FakeReply {
    return {
      status: 201,
      body: { sid: `SM${String(this.accepted.items.length).padStart(32, '0')}`, status: 'queued' },
    };
  }
}
