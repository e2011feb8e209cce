import { type FakeReply, HttpFake, type Received } from './http-fake.js';

export interface WecomMessage {
  /** A member's id, or `robot`. */
  to: string;
  format: string;
  content: string;
  mentions: string[];
}

interface Body {
  touser?: string;
  agentid?: unknown;
  msgtype: 'text' | 'markdown';
  text?: { content?: string; mentioned_list?: string[] };
  markdown?: { content?: string };
}

const APP = { corpId: 'ww0123456789abcdef', agentId: 1000002, secret: 'wecom-app-secret-for-tests' };
const ROBOT_KEY = '693a91f6-0000-4bc4-97a0-0ec2f0e50aaa';

export const wecomReply = (errcode: number, more: object = {}): FakeReply => ({
  status: 200,
  body: { errcode, errmsg: errcode === 0 ? 'ok' : `The fake says ${errcode}.`, ...more },
});

/** One app with its token service, and one group robot. */
export class WecomFake extends HttpFake<WecomMessage> {
  tokenRequests = 0;
  private generation = 0;

  get env() {
    return {
      WECOM_CORP_ID: APP.corpId,
      WECOM_AGENT_ID: String(APP.agentId),
      WECOM_SECRET: APP.secret,
      WECOM_ROBOT_KEY: ROBOT_KEY,
      WECOM_BASE_URL: this.url,
    };
  }

  private get token() {
    return `wecom-access-token-${this.generation}`;
  }

  revokeToken(): void {
    this.generation++;
  }

  private issueToken(query: URLSearchParams): FakeReply {
    this.tokenRequests++;
    if (query.get('corpid') !== APP.corpId) return wecomReply(40013);
    if (query.get('corpsecret') !== APP.secret) return wecomReply(40001);
    return wecomReply(0, { access_token: this.token, expires_in: 7200 });
  }

  protected read({ url, body }: Received) {
    const { pathname, searchParams: query } = new URL(url, this.url);
    if (pathname === '/cgi-bin/gettoken') return { refusal: this.issueToken(query) };
    const isRobot = pathname === '/cgi-bin/webhook/send';
    if (!isRobot && pathname !== '/cgi-bin/message/send') return { refusal: { status: 404 } };
    if (isRobot ? query.get('key') !== ROBOT_KEY : query.get('access_token') !== this.token)
      return { refusal: wecomReply(isRobot ? 93000 : 40014) };

    const given = JSON.parse(body) as Body;
    const { msgtype: format, touser: to = isRobot ? 'robot' : '' } = given;
    const content = given[format]?.content;
    if (!isRobot && given.agentid !== APP.agentId) return { refusal: wecomReply(40056) };
    if (!to) return { refusal: wecomReply(82001) };
    if (!content) return { refusal: wecomReply(44004) };
    if (Buffer.byteLength(content) > (isRobot && format === 'markdown' ? 4096 : 2048))
      return { refusal: wecomReply(45002) };
    return { message: { to, format, content, mentions: given.text?.mentioned_list ?? [] } };
  }

  protected success({ to }: WecomMessage): FakeReply {
    return wecomReply(
      0,
      to === 'robot' ? {} : { invaliduser: '', msgid: `msg-${this.accepted.items.length}` },
    );
  }
}
