import { sql } from 'drizzle-orm';
import type { ChannelName } from '#libs/channels/list';
import { addressKey, hasEmail, suppressesAny } from '#libs/pipeline/users/addresses';
import { suppress, unsuppress } from '#libs/pipeline/users/suppressions';
import { bigints, type Db, epochMs } from '#libs/platform/db/database';
import { storable } from './details.js';
import type { Receipt } from './receipt.js';
import { type DeliveryRef, refColumns } from './refs.js';
import { earlierSend, sinceLastResend } from './resends.js';
import type { Attempt } from './routes.js';
import type { Transition } from './transition.js';
import { applyTransitions } from './transitions.js';

export interface ReceiptResult {
  matched: boolean;
  changed: boolean;
}

type ReportedDelivery = DeliveryRef & {
  reason: string | null;
  attempts: Attempt[] | null;
  providerMessageId: string | null;
  updatedAt: number;
};

/**
 * Where receipts came from. Without `provider`, they may be about a message sent through any of the channel's
 * providers.
 */
export interface ReceiptSource {
  channel: ChannelName;
  provider?: string | undefined;
  /** Which messages a complaint stops. By default, all. */
  complaintScope?: 'all' | 'optional';
}

/** The delivery id in a message's stable id, if the message is this installation's. */
export function deliveryIdIn(stableId: string, installationId: string): number | undefined {
  const [, installation, id] = /^(.+)_([1-9]\d{0,14})(?:r\d+)?$/.exec(stableId) ?? [];
  return installation === installationId ? Number(id) : undefined;
}

/**
 * Finds a mail by the Message-ID that a relay gave it in place of ours. That id has no index, so only the recipient's
 * mails are searched.
 */
export async function findByRelayId(db: Db, address: string, relayId: string): Promise<number | undefined> {
  const [row] = await db.query<{ id: number }>(sql`
    with u as materialized (select id from users where ${hasEmail(address)})
    select d.id from u, lateral (
      select id from deliveries
      where user_id = u.id and channel = 'email' and split_part(btrim(provider_message_id, '<>'), '@', 1) = ${relayId}
      order by id desc limit 1) d
    limit 1`);
  return row?.id;
}

function lockReported(tx: Db, channel: ChannelName, ids: number[]): Promise<ReportedDelivery[]> {
  return tx.query<ReportedDelivery>(sql`
    select ${refColumns()}, d.reason, d.attempts, d.provider_message_id as "providerMessageId", ${epochMs(sql`d.updated_at`)} as "updatedAt"
    from (select * from deliveries where id = any(${bigints(ids)}) and channel = ${channel} order by id for update) d,
      lateral (select * from events where id = d.event_id limit 1) e`);
}

function wasSentThrough({ state, provider, attempts }: ReportedDelivery, source: ReceiptSource): boolean {
  const fits = (name: string | null) => source.provider === undefined || name === source.provider;
  if (state === 'sending' && fits(provider)) return true;
  return sinceLastResend(attempts ?? []).some(
    ({ outcome, provider }) => ['sent', 'uncertain'].includes(outcome) && fits(provider),
  );
}

/** A report about one of a mail's copies can suppress that address, but says nothing about the recipient's mail. */
function isAboutCopy({ address, perRecipient }: Receipt, row: ReportedDelivery): boolean {
  if (address === undefined || addressKey(address) === addressKey(row.address ?? '')) return false;
  // A receipt may come before the attempt and its copies are recorded.
  return perRecipient ?? row.attempts?.some(({ copies }) => copies?.included) ?? false;
}

/** Finds the delivery that a receipt applies to. A late receipt for a send from before a resend applies to none. */
function match(receipt: Receipt, row: ReportedDelivery | undefined, source: ReceiptSource) {
  if (row && isAboutCopy(receipt, row)) return { receipt, delivery: undefined };
  const earlier = row && earlierSend(row.attempts, receipt);
  if (!earlier) return { receipt, delivery: row && wasSentThrough(row, source) ? row : undefined };
  // The bounce that led to the resend must not suppress the address again, but a new complaint still does.
  const suppression = earlier.reason === receipt.reason ? undefined : receipt.suppression;
  const address = receipt.address ?? earlier.to ?? row.address ?? undefined;
  return { receipt: { ...receipt, suppression, address }, delivery: undefined };
}

/**
 * Marks a delivery as sent because it has a receipt. This is needed when the receipt arrives before the worker has
 * recorded the send, or after an uncertain attempt.
 */
function asSent(delivery: ReportedDelivery, receipt: Receipt): Transition | undefined {
  const { state, attempts, provider, updatedAt } = delivery;
  if (!['sending', 'retrying', 'queued', 'scheduled', 'dead'].includes(state)) return undefined;
  const underway: Attempt = {
    at: new Date(updatedAt).toISOString(),
    provider: provider ?? '',
    outcome: 'sent',
    detail: "Its receipt came before the provider's answer.",
  };
  return {
    delivery,
    state: 'sent',
    providerMessageId: receipt.providerMessageId,
    attempts: state === 'sending' ? [...(attempts ?? []), underway] : undefined,
  };
}

function asEnded(delivery: ReportedDelivery, receipt: Receipt): Transition | undefined {
  const { state, providerMessageId } = delivery;
  if (receipt.state === 'delivered') return state === 'sent' ? { delivery, state: 'delivered' } : undefined;
  if (receipt.state !== 'bounced') return undefined;
  // A bounce with another message id is for an earlier, uncertain attempt, and says nothing about the later one.
  if (providerMessageId && receipt.providerMessageId && providerMessageId !== receipt.providerMessageId)
    return undefined;
  if (state !== 'sent' && !(state === 'delivered' && receipt.overridesDelivered)) return undefined;
  const detail = receipt.detail && storable(receipt.detail);
  return { delivery, state: 'bounced', reason: receipt.reason ?? 'undelivered', detail };
}

/** Applies the changes, and updates the deliveries in memory to match, for the next round. */
async function advance(tx: Db, changes: Transition[]): Promise<void> {
  for (const { delivery, state, reason, providerMessageId } of await applyTransitions(tx, changes)) {
    Object.assign(
      delivery,
      { state, reason, revision: delivery.revision + 1 },
      providerMessageId && { providerMessageId },
    );
  }
}

async function bouncedLastTime(
  tx: Db,
  { id, userId, channel, address, reason }: ReportedDelivery,
): Promise<boolean> {
  const [before] = await tx.query<{ reason: string | null }>(sql`
    select reason from deliveries
    where user_id = ${userId} and id <> ${id} and channel = ${channel} and address = ${address} and state in ('delivered', 'bounced')
    order by id desc limit 1`);
  return before?.reason === reason;
}

async function updateSuppression(
  tx: Db,
  { channel, complaintScope }: ReceiptSource,
  receipt: Receipt,
  delivery: ReportedDelivery | undefined,
  changed: boolean,
): Promise<void> {
  const { suppression, reason = 'undelivered' } = receipt;
  const address = receipt.address ?? delivery?.address;
  if (!suppression || !address) return;
  if (suppression === 'opt_out') return suppress(tx, channel, address, reason, { scope: 'optional' });
  if (suppression === 'lift_opt_out') {
    const optOuts = await tx.query(
      sql`select from suppressions where channel = ${channel} and ${suppressesAny([address])} and reason = 'unsubscribed'`,
    );
    if (optOuts.length > 0) await unsuppress(tx, channel, address);
    return;
  }
  // A repeated receipt for an old bounce must not add the address again after an operator has removed it.
  if (!changed && delivery?.reason === reason) return;
  if (suppression === 'add' || (changed && delivery && (await bouncedLastTime(tx, delivery))))
    await suppress(tx, channel, address, reason, { scope: reason === 'complaint' ? complaintScope : 'all' });
}

/** Applies receipts, which may be early, late, repeated or out of order. A delivery's state only ever moves forward. */
export function applyReceipts(db: Db, source: ReceiptSource, receipts: Receipt[]): Promise<ReceiptResult[]> {
  return db.transaction(async (tx) => {
    const locked = await lockReported(
      tx,
      source.channel,
      receipts.flatMap(({ deliveryId }) => deliveryId ?? []),
    );
    const reported = new Map(locked.map((row) => [row.id, row]));
    const entries = receipts.map((receipt) => ({
      ...match(receipt, reported.get(receipt.deliveryId ?? 0), source),
      changed: false,
    }));

    // Each round moves every delivery one step, so several receipts for one of them apply in turn.
    for (;;) {
      const round = new Map<number, Transition>();
      for (const entry of entries) {
        const { receipt, delivery } = entry;
        if (!delivery || !receipt.state || round.has(delivery.id)) continue;
        const change = asSent(delivery, receipt) ?? asEnded(delivery, receipt);
        if (!change) continue;
        round.set(delivery.id, change);
        entry.changed = true;
      }
      if (round.size === 0) break;
      await advance(tx, [...round.values()]);
    }
    for (const { receipt, delivery, changed } of entries)
      await updateSuppression(tx, source, receipt, delivery, changed);
    return entries.map(({ delivery, changed }) => ({ matched: delivery !== undefined, changed }));
  });
}
