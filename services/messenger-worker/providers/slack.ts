import { z } from 'zod';
import type { RoomType } from '#libs/pipeline/destinations/room-provider';
import { type HttpAnswer, HttpClient, outcomeOfStatus, readJson } from '#libs/pipeline/sender/http-client';
import {
  apiAddress,
  credential,
  defineProvider,
  type Outcome,
  retryAfterMs,
} from '#libs/pipeline/sender/provider';
import { slackMessage } from '../formats/slack.js';
import { idIn, nothingToSend, payloadOf, postJson, unknownPerson, webhookAdapter } from '../posting.js';

const BAD_MESSAGE = [
  ...['invalid_payload', 'invalid_blocks', 'invalid_blocks_format', 'invalid_attachments', 'no_text'],
  ...['too_many_attachments', 'msg_too_long', 'msg_blocks_too_long'],
];
const UNKNOWN_PERSON = ['channel_not_found', 'user_not_found', 'user_disabled'];
const BAD_ACCOUNT = [
  // The token is wrong, has ended or lacks a right.
  ...['not_authed', 'invalid_auth', 'token_revoked', 'token_expired', 'account_inactive'],
  ...['missing_scope', 'no_permission', 'not_allowed_token_type', 'team_access_not_granted'],
  // The workspace or the app's settings forbid it.
  ...['access_denied', 'accesslimited', 'ekm_access_denied', 'messages_tab_disabled', 'org_login_required'],
];
const TOO_FAST = ['ratelimited', 'rate_limited', 'message_limit_exceeded'];
/** Slack says of these that the message may have been posted. */
const PERHAPS_POSTED = ['internal_error', 'fatal_error'];
const BUSY = ['service_unavailable', 'request_timeout'];

/** A webhook answers with one word. A room that is archived or gone is a fault of the destination, so its messages wait. */
function webhookOutcome(answer: HttpAnswer): Outcome {
  const word = answer.body.trim();
  if (answer.status < 300 && (word === 'ok' || word === '')) return { kind: 'sent' };
  if (answer.status === 400 && BAD_MESSAGE.includes(word)) return { kind: 'rejected', detail: word };
  return outcomeOfStatus(answer);
}

export const slackRoom: RoomType = {
  // Slack allows one message a second, and short bursts.
  rateLimit: { limit: 1, per: '1s', burst: 3 },
  create: ({ url }, setup) =>
    webhookAdapter(url, setup, { product: 'slack', format: slackMessage, outcomeOf: webhookOutcome }),
};

const reply = z.object({ ok: z.boolean(), ts: z.string().optional(), error: z.string().default('') });

function botOutcome(answer: HttpAnswer): Outcome {
  const read = readJson(reply, answer.body);
  if (!read || answer.status !== 200) return outcomeOfStatus(answer);
  const { ok, ts, error: detail } = read;
  if (ok) return { kind: 'sent', providerMessageId: ts };
  if (UNKNOWN_PERSON.includes(detail)) return unknownPerson(detail);
  if (BAD_ACCOUNT.includes(detail)) return { kind: 'misconfigured', detail };
  // A preference of the workspace forbids it, perhaps only for some people.
  if (detail === 'restricted_action') return { kind: 'misconfigured', detail, thisMessageOnly: true };
  // The workspace is being moved, which can outlast a message's attempts.
  if (detail === 'team_added_to_org') return { kind: 'unavailable', detail };
  if (TOO_FAST.includes(detail))
    return { kind: 'throttled', detail, retryAfterMs: retryAfterMs(answer.headers['retry-after']) };
  if (PERHAPS_POSTED.includes(detail)) return { kind: 'uncertain', detail };
  return BUSY.includes(detail) ? { kind: 'retry', detail, serverError: true } : { kind: 'rejected', detail };
}

export const slackBot = defineProvider({
  channel: 'messenger',
  type: 'slack',
  options: z.strictObject({
    token: credential.describe('A bot token with `chat:write`.'),
    baseUrl: apiAddress.default('https://slack.com'),
  }),
  // Other programs read `SLACK_BOT_TOKEN`, and a token that is meant for one of them must not set this up.
  variables: { token: 'MESSENGER_SLACK_TOKEN', baseUrl: 'MESSENGER_SLACK_BASE_URL' },
  sharedVariables: ['MESSENGER_SLACK_BASE_URL'],
  // Slack allows a workspace "several hundred" messages a minute.
  defaults: { concurrency: 5, rateLimit: { limit: 300, per: '1m', burst: 10 } },

  create({ token, baseUrl }, setup) {
    const client = new HttpClient(baseUrl, setup);
    const headers = { authorization: `Bearer ${token}` };
    return {
      async send({ to, content }, deadline) {
        const payload = payloadOf('slack', content, slackMessage);
        if (!payload) return nothingToSend('slack');
        const body = { ...payload, channel: idIn(to, 'slack') };
        const answer = await postJson(client, '/api/chat.postMessage', body, deadline, headers);
        return 'kind' in answer ? answer : botOutcome(answer);
      },
      close: () => client.close(),
    };
  },
});
