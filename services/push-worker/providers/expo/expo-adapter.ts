import { z } from 'zod';
import type { PushContent } from '#libs/channels/push/channel';
import { type HttpAnswer, HttpClient, outcomeOfStatus, readJson } from '#libs/pipeline/sender/http-client';
import type { Adapter, AdapterSetup, FetchedReceipt, Outcome } from '#libs/pipeline/sender/provider';
import { durationMs } from '#libs/platform/contracts/durations';
import { jsonBytes } from '#libs/platform/runtime/collections';
import { dataWithBadge, fitPayload, type Push, pushOf } from '../../push-message.js';
import type { ExpoOptions } from './expo-options.js';

/** Expo adds the project's name and id to what it hands to Apple and Google, within the same 4,096 bytes. */
const ADDED_BY_EXPO_BYTES = 300;
/** Expo takes 1,000, but a receipt with an error is long, and the client reads 64 kB of an answer. */
const RECEIPTS_AT_ONCE = 50;
/** The project's keys for Apple or Google are missing or wrong. The other platform may still work. */
const CREDENTIAL_ERRORS = ['InvalidCredentials', 'MismatchSenderId'];

/** A ticket answers a send, and a receipt says later what Apple or Google answered. Both have this shape. */
const report = z.object({
  status: z.enum(['ok', 'error']),
  id: z.string().optional(),
  message: z.string().optional(),
  details: z.object({ error: z.string().optional() }).nullish(),
});
type Report = z.output<typeof report>;
const tickets = z.object({ data: z.tuple([report]) });
const receipts = z.object({ data: z.record(z.string(), report.optional().catch(undefined)) });
const requestErrors = z.object({ errors: z.array(z.object({ code: z.string(), message: z.string() })) });

const detailOf = ({ details, message }: Report) =>
  [details?.error ?? 'Error', message].filter(Boolean).join(': ');

function outcomeOf(answer: HttpAnswer): Outcome {
  const [ticket] = readJson(tickets, answer.body)?.data ?? [];
  if (!ticket) {
    const [error] = readJson(requestErrors, answer.body)?.errors ?? [];
    const detail = `${error?.code}: ${error?.message}`;
    if (error?.code === 'VALIDATION_ERROR') return { kind: 'rejected', detail };
    if (error?.code !== 'UNAUTHORIZED') return outcomeOfStatus(answer);
    // An answer that names a project is about this token's, and any user can register a token of a stranger's project.
    return { kind: 'misconfigured', detail, thisMessageOnly: /@[\w.-]+\//.test(error.message) };
  }
  if (ticket.status === 'ok') return { kind: 'sent', providerMessageId: ticket.id };
  const [error = '', detail] = [ticket.details?.error, detailOf(ticket)];
  if (error === 'DeviceNotRegistered')
    return { kind: 'rejected', detail, deadAddress: 'invalid_address', certain: true };
  if (error === 'MessageRateExceeded') return { kind: 'throttled', detail, thisMessageOnly: true };
  if (CREDENTIAL_ERRORS.includes(error)) return { kind: 'misconfigured', detail, thisMessageOnly: true };
  if (error === 'ExpoError' || error === 'ProviderError') return { kind: 'retry', detail, serverError: true };
  return { kind: 'rejected', detail };
}

function receiptOf(receipt: Report): FetchedReceipt {
  // This says that Apple or Google has the push, and not that the device has.
  if (receipt.status === 'ok') return { state: 'sent' };
  const error = receipt.details?.error ?? '';
  return {
    state: 'bounced',
    detail: detailOf(receipt),
    deadAddress: error === 'DeviceNotRegistered' ? 'invalid_address' : undefined,
    misconfigured: CREDENTIAL_ERRORS.includes(error),
  };
}

function messageOf(push: Push) {
  const { visible, ttlMs, badge, data, apns = {} } = push;
  const shown = {
    sound: push.sound,
    channelId: push.expo?.channelId,
    categoryId: push.expo?.categoryId,
    interruptionLevel: apns.interruptionLevel,
    mutableContent: apns.mutableContent,
    tag: push.replaceId,
    badge,
  };
  return fitPayload(
    push,
    (text) => ({
      ...(visible ? { ...text, ...shown, data } : { _contentAvailable: true, data: dataWithBadge(push) }),
      ttl: ttlMs === undefined ? undefined : Math.floor(ttlMs / 1000),
      priority: push.urgent ? 'high' : 'normal',
      // FCM keeps only four collapse keys for a device that is off, so only a step that asks for one gets one.
      collapseId: push.collapseId ? push.replaceId : undefined,
    }),
    (message) => jsonBytes(message) + ADDED_BY_EXPO_BYTES,
  );
}

export function expoAdapter(
  { accessToken, receiptsAfter, baseUrl }: ExpoOptions,
  setup: AdapterSetup,
): Adapter<PushContent> {
  const client = new HttpClient(baseUrl, setup);
  const headers = {
    accept: 'application/json',
    'content-type': 'application/json',
    ...(accessToken && { authorization: `Bearer ${accessToken}` }),
  };
  return {
    async send(message, deadline) {
      const fitted = messageOf(pushOf(message, setup.context.clock.now()));
      if ('kind' in fitted) return fitted;
      // Expo refuses a whole request if its tokens are of two projects, so one user's token could fail a batch.
      const body = JSON.stringify([{ to: message.to, ...fitted.payload }]);
      const answer = await client.request({ path: '/--/api/v2/push/send', headers, body }, deadline);
      return 'kind' in answer ? answer : outcomeOf(answer);
    },

    receiptPolling: {
      afterMs: durationMs(receiptsAfter),
      atOnce: RECEIPTS_AT_ONCE,
      async fetch(ids, deadline) {
        const body = JSON.stringify({ ids });
        const answer = await client.request({ path: '/--/api/v2/push/getReceipts', headers, body }, deadline);
        if ('kind' in answer) return answer;
        const found = readJson(receipts, answer.body)?.data;
        if (!found) return outcomeOfStatus(answer);
        return new Map(Object.entries(found).flatMap(([id, one]) => (one ? [[id, receiptOf(one)]] : [])));
      },
    },

    close: () => client.close(),
  };
}
