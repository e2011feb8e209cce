import { z } from 'zod';
import { staleToken } from '#libs/pipeline/sender/access-token';
import {
  type HttpClient,
  isGatewayFailure,
  outcomeOfStatus,
  readJson,
} from '#libs/pipeline/sender/http-client';
import { apiAddress, type Deadline, type Outcome } from '#libs/pipeline/sender/provider';

export const baseUrl = apiAddress.default('https://qyapi.weixin.qq.com');

const BUSY = -1;
const RATE_LIMITED = 45009;
const TOO_CONCURRENT = 45033;
const STALE_TOKEN = [40014, 42001];
const CONFIGURATION_FAULTS = [
  // The secret or an id is wrong or missing, or WeCom wants the secret to be reset.
  40001, 40013, 40056, 40091, 41001, 41002, 41004, 45031,
  // The app lacks the right or a visible range, or our address is not among its trusted ones.
  48001, 48002, 48004, 48005, 48006, 60020, 81012, 301002,
  // The app is disabled or barred from the API, or the company is.
  50003, 50006, 60031, 301007,
  // The robot's key is wrong, or the robot was disabled or removed from its group.
  93000, 93004, 93008,
];
const UNKNOWN_MEMBER = [81013, 40003];

const reply = z.object({
  errcode: z.int(),
  errmsg: z.string().optional(),
  access_token: z.string().optional(),
  expires_in: z.number().optional(),
  msgid: z.string().optional(),
  invaliduser: z.string().optional(),
  unlicenseduser: z.string().optional(),
});
export type WecomReply = z.output<typeof reply>;

function refusal({ errcode, errmsg = '', unlicenseduser }: WecomReply): Outcome {
  const detail = `${errcode}: ${errmsg}`;
  if (errcode === BUSY) return { kind: 'retry', detail, serverError: true };
  if (STALE_TOKEN.includes(errcode)) return staleToken(detail);
  // A block lasts about as long as the span whose limit was passed, and the shortest is a minute.
  if (errcode === RATE_LIMITED) return { kind: 'throttled', detail, retryAfterMs: 60_000 };
  if (errcode === TOO_CONCURRENT) return { kind: 'throttled', detail };
  if (CONFIGURATION_FAULTS.includes(errcode)) return { kind: 'misconfigured', detail };
  return UNKNOWN_MEMBER.includes(errcode) && !unlicenseduser
    ? unknownMember(detail)
    : { kind: 'rejected', detail };
}

/** An app whose visible range is wrong gets this answer for everyone. */
export const unknownMember = (detail: string): Outcome => ({
  kind: 'rejected',
  detail,
  deadAddress: 'invalid_address',
  unlessMisconfigured: true,
});

/** Gives the reply if WeCom reports success. It posts `body`, or with none it gets. */
export async function callWecom(
  client: HttpClient,
  path: string,
  query: Record<string, string>,
  body: object | undefined,
  deadline: Deadline,
): Promise<WecomReply | Outcome> {
  const answer = await client.request(
    {
      method: body ? 'POST' : 'GET',
      path: `/cgi-bin/${path}?${new URLSearchParams(query).toString()}`,
      headers: { 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    },
    deadline,
  );
  if ('kind' in answer) return answer;
  const read = readJson(reply, answer.body);
  if (!read || isGatewayFailure(answer.status)) return outcomeOfStatus(answer);
  return read.errcode === 0 ? read : refusal(read);
}
