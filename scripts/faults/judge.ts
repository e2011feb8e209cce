import type { Attempt } from '#libs/contracts/deliveries';
import { groupBy } from '#libs/runtime/collections';
import { parseMail } from '#libs/testing/fakes/smtp-fake';
import { type Load, MAX_ATTEMPTS, USERS } from './load.js';
import type { World } from './world.js';

/** One message as the far end saw it. `id` is its Message-ID or `webhook-id`, which a repeat keeps. */
interface Copy {
  id: string;
  at: number;
  numbers: number[];
  coupons: string[];
}

async function receivedCopies({ receiver, smtp }: World): Promise<Copy[]> {
  const copies = receiver.accepted.items.map(({ id, at, data }): Copy => {
    const { items = [], data: payload } = data as { items?: { id: string }[]; data?: { n: number } };
    return { id, at, numbers: payload ? [payload.n] : [], coupons: items.map((item) => item.id) };
  });
  for (const mail of smtp.mails.items) {
    const numbers = [...((await parseMail(mail)).text ?? '').matchAll(/<(\d+)>/g)].map(([, n]) => Number(n));
    copies.push({ id: mail.messageId ?? '', at: mail.at, numbers, coupons: [] });
  }
  return copies;
}

/** Compares what was accepted with what arrived. Gives each promise, and the cases that break it. */
export async function judge(
  world: World,
  load: Load,
): Promise<{ deliveries: number; repeats: number; broken: Record<string, unknown[]> }> {
  const copies = await receivedCopies(world);
  const copiesById = groupBy(copies, ({ id }) => id);
  const messages = [...copiesById.values()].map(([first]) => first);
  const byNumber = groupBy(
    messages.flatMap(({ numbers, at }) => numbers.map((n) => ({ n, at }))),
    ({ n }) => n,
  );
  const timesSent = (n: number) => byNumber.get(n)?.length ?? 0;
  const reports = groupBy(
    messages.flatMap(({ coupons }) => coupons),
    (id) => id,
  );

  const rows = await world.stack.sql<{ id: string; attempts: Attempt[] | null }>(
    'select id, attempts from deliveries',
  );
  const attemptsOf = new Map(rows.map(({ id, attempts }) => [id, attempts ?? []]));
  const count = (attempts: Attempt[] = [], ...outcomes: string[]) =>
    attempts.filter(({ outcome }) => outcomes.includes(outcome)).length;
  const unexplained = [...copiesById].filter(
    ([id, { length }]) => length - 1 > count(attemptsOf.get(/_(\d+)(@|$)/.exec(id)?.[1] ?? ''), 'uncertain'),
  );

  const wrongInboxes = [];
  for (const user of USERS) {
    const { unread } = await load.call<{ unread: { total: number } }>('GET', `/v1/users/${user}/inbox`);
    if (unread.total !== (load.inboxCounts.get(user) ?? 0))
      wrongInboxes.push(`${user} has ${unread.total}, not ${load.inboxCounts.get(user)}`);
  }
  const audit = await load.call<{ ok: boolean }>('GET', '/v1/audit');
  const once = [...Object.values(load.expected).flat(), ...load.reminderTimes.keys()];
  return {
    deliveries: rows.length,
    repeats: copies.length - messages.length,
    broken: {
      'Nothing accepted is lost': once.filter((n) => timesSent(n) === 0),
      'Each event and each reminder makes one message': once.filter((n) => timesSent(n) > 1),
      'Every repeat follows an uncertain attempt': unexplained.map(([id]) => id),
      'Attempts stay within their bound': rows
        .filter(({ attempts }) => count(attempts ?? [], 'sent', 'retry', 'uncertain') > MAX_ATTEMPTS)
        .map(({ id }) => id),
      'No reminder is early': [...load.reminderTimes].filter(
        ([n, at]) => (byNumber.get(n)?.[0].at ?? at) < at,
      ),
      'Nothing cancelled or opted out is sent': load.forbidden.filter((n) => timesSent(n) > 0),
      'A broadcast reaches each user once': load.broadcasts.filter((n) => timesSent(n) !== USERS.length),
      'Unread counts are exact': wrongInboxes,
      'A coupon is redeemed or reported, once': [...load.coupons].filter(
        ([id, fate]) => (reports.get(id)?.length ?? 0) !== (fate === 'redeemed' ? 0 : 1),
      ),
      'The audit is clean': audit.ok ? [] : [audit],
    },
  };
}
