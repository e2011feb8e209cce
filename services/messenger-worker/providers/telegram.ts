import { z } from 'zod';
import type { RoomType } from '#libs/pipeline/destinations/room-provider';
import { type HttpAnswer, outcomeOfStatus, readJson } from '#libs/pipeline/sender/http-client';
import { apiAddress, credential, defineProvider, type Outcome } from '#libs/pipeline/sender/provider';
import { telegramMessage } from '../formats/telegram.js';
import { idIn, webhookAdapter } from '../posting.js';

const reply = z.object({
  ok: z.boolean(),
  result: z.object({ message_id: z.number() }).optional(),
  description: z.string().default(''),
  parameters: z
    .object({ retry_after: z.number().optional(), migrate_to_chat_id: z.number().optional() })
    .optional(),
});

/** Telegram's only codes are the statuses, so its words must tell one refusal from another. */
const ABOUT_THE_CHAT = /chat not found|thread not found|chat was upgraded|rights|TOPIC_|CHAT_|PEER_ID/;
/** The bot has been moved to another server, or its account is frozen. Both come with the status 400. */
const ABOUT_THE_BOT = /^Logged out|FROZEN_METHOD_INVALID/;

/** `refusedChat` gives the outcome when the bot may not write to this chat. */
const outcomeWith =
  (refusedChat: (detail: string) => Outcome) =>
  (answer: HttpAnswer): Outcome => {
    const { status } = answer;
    const read = readJson(reply, answer.body);
    if (!read || status >= 500) return outcomeOfStatus(answer);
    if (read.ok) return { kind: 'sent', providerMessageId: read.result?.message_id.toString() };
    const { retry_after: seconds, migrate_to_chat_id: movedTo } = read.parameters ?? {};
    const detail = read.description + (movedTo === undefined ? '' : `; its id is now ${movedTo}`);
    if (status === 429) return { kind: 'throttled', detail, retryAfterMs: seconds && seconds * 1000 };
    if (status === 403 || (status === 400 && ABOUT_THE_CHAT.test(detail))) return refusedChat(detail);
    return { kind: status === 400 && !ABOUT_THE_BOT.test(detail) ? 'rejected' : 'misconfigured', detail };
  };

/** A person who has not started the bot yet may still do so, and their address is kept. */
function refusedByPerson(detail: string): Outcome {
  if (detail.includes('bot was blocked by the user'))
    return { kind: 'rejected', detail, deadAddress: 'unsubscribed' };
  if (detail.includes('user is deactivated'))
    return { kind: 'rejected', detail, deadAddress: 'invalid_address', certain: true };
  return { kind: 'rejected', detail };
}

export const telegramRoom: RoomType = {
  // A bot may post 20 messages a minute to one group.
  rateLimit: { limit: 17, per: '1m', burst: 3 },
  create({ url, chatId, threadId }, setup) {
    const method = new URL(url);
    method.pathname = method.pathname.replace(/(\/(sendMessage)?)?$/, '/sendMessage');
    return webhookAdapter(method.href, setup, {
      product: 'telegram',
      format: telegramMessage,
      complete: (payload) => ({ message_thread_id: threadId, ...payload, chat_id: chatId }),
      outcomeOf: outcomeWith((detail) => ({ kind: 'misconfigured', detail })),
    });
  },
};

export const telegramBot = defineProvider({
  channel: 'messenger',
  type: 'telegram',
  options: z.strictObject({
    token: credential
      .pipe(z.string().regex(/^\d+:[\w-]+$/, "must be a bot's token, such as 123456:ABC-DEF"))
      .describe("The bot's token."),
    baseUrl: apiAddress.default('https://api.telegram.org'),
  }),
  variables: { token: 'MESSENGER_TELEGRAM_TOKEN', baseUrl: 'MESSENGER_TELEGRAM_BASE_URL' },
  sharedVariables: ['MESSENGER_TELEGRAM_BASE_URL'],
  // A bot may send about 30 messages a second.
  defaults: { concurrency: 10, rateLimit: { limit: 25, per: '1s' } },

  create: ({ token, baseUrl }, setup) =>
    webhookAdapter(`${baseUrl}/bot${token}/sendMessage`, setup, {
      product: 'telegram',
      format: telegramMessage,
      complete: (payload, _query, { to }) => ({ ...payload, chat_id: idIn(to, 'telegram') }),
      outcomeOf: outcomeWith(refusedByPerson),
    }),
});
