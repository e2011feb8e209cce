import { sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { cutoffOf, itemColumns, type ItemRow, itemViewOf, statusAt } from '#libs/features/expiry/items';
import { RedeemWatch, SLOW_REDEEM_TOPIC } from '#libs/features/expiry/pacing';
import { CLOCK_MS } from '#libs/features/expiry/ranges';
import type { ItemView, Outcome } from '#libs/features/expiry/schemas';
import { notFound, Problem } from '#libs/platform/contracts/problem';
import { type Db, texts } from '#libs/platform/db/database';
import { Batcher } from '#libs/platform/runtime/batcher';
import { groupBy, only } from '#libs/platform/runtime/collections';
import { findItems } from './item-lookup.js';
import { getKind, idOfKind, takeKindLock } from './kinds.js';
import { withdrawWarnings } from './warnings.js';

export interface SettleRequest {
  id: string;
  outcome: Outcome;
  idempotencyKey: string | null;
}

export const alreadySettled = ({ id, status }: ItemRow) =>
  new Problem(409, status, `The item ${JSON.stringify(id)} is ${status}.`);

function answerWithoutChange(
  { id, outcome, idempotencyKey }: SettleRequest,
  row: ItemRow | undefined,
): ItemView | Problem {
  // An item that is active now did not exist yet when the update looked for it.
  if (!row || row.status === 'active') return notFound('item', id);
  const isRepeat = row.status === outcome && idempotencyKey !== null && row.outcomeKey === idempotencyKey;
  return isRepeat ? itemViewOf(row) : alreadySettled(row);
}

function settle(db: Db, key: string, claims: SettleRequest[]): Promise<(ItemView | Problem)[]> {
  const firsts = [...groupBy(claims, ({ id }) => id).values()]
    .map(([first]) => first)
    .sort((a, b) => (a.id < b.id ? -1 : 1));
  const ids = texts(firsts.map(({ id }) => id));
  return db.hot.transaction(async (tx) => {
    await takeKindLock(tx, key, 'shared');
    const kindId = idOfKind(key);
    const settled = await tx.query<ItemRow & { hasWarned: boolean }>(sql`
      update expirables i set settled_at = ${CLOCK_MS},
        outcome = (${texts(firsts.map(({ outcome }) => outcome))})[array_position(${ids}, i.id)],
        outcome_key = (${texts(firsts.map(({ idempotencyKey }) => idempotencyKey))})[array_position(${ids}, i.id)]
      where i.kind_id = ${kindId} and i.id = any(${ids}) and ${statusAt(cutoffOf(kindId))} = 'active'
      returning ${itemColumns}, (select has_warned from expirable_kinds where key = ${key}) as "hasWarned"`);
    await withdrawWarnings(
      tx,
      { hasWarned: settled.some(({ hasWarned }) => hasWarned) },
      settled.map(({ seq }) => seq),
    );
    const won = new Map(settled.map((row) => [row.id, row]));
    const missed = firsts.map(({ id }) => id).filter((id) => !won.has(id));
    const others = missed.length > 0 ? await findItems(tx, kindId, missed) : undefined;
    // When no item was found, this throws a 404 for the kind if that is what is unknown.
    if (others?.size === 0) await getKind(tx, key);
    const leading = new Set(firsts);
    return claims.map((claim) => {
      const row = won.get(claim.id);
      return row && leading.has(claim)
        ? itemViewOf(row)
        : answerWithoutChange(claim, row ?? others?.get(claim.id));
    });
  });
}

/** Redeems and revokes items. Concurrent calls for one kind share a transaction, so that they need few connections. */
export class ItemSettler {
  private readonly batchers = new LRUCache<string, Batcher<SettleRequest, ItemView | Problem>>({
    max: 1000,
    memoMethod: (key) =>
      new Batcher({
        flush: (claims) => this.settleTimed(key, claims),
        maxWeight: 200,
        maxPendingWeight: 20_000,
      }),
  });

  private readonly watch = new RedeemWatch(() => this.db.announce(SLOW_REDEEM_TOPIC));

  constructor(private readonly db: Db) {}

  async claim(key: string, claim: SettleRequest): Promise<ItemView> {
    const answer = await this.batchers.memo(key).add(claim);
    if (answer instanceof Problem) throw answer;
    return answer;
  }

  private async settleTimed(key: string, claims: SettleRequest[]): Promise<(ItemView | Problem)[]> {
    const startedAt = performance.now();
    const answers = await settle(this.db, key, claims);
    // Refusals write nothing, so their times would make every real redeem look slow.
    if (answers.some((answer) => !(answer instanceof Problem)))
      this.watch.record(performance.now() - startedAt);
    return answers;
  }
}

/** Deletes an item. An active one is revoked first, which decides any race with a redeem or a sweep. */
export function deleteItem(db: Db, key: string, id: string): Promise<void> {
  return db.transaction(async (tx) => {
    const answer = only(await settle(tx, key, [{ id, outcome: 'revoked', idempotencyKey: null }]));
    if (answer instanceof Problem && ['not_found', 'expired'].includes(answer.code)) throw answer;
    await tx.query(sql`
      delete from expirables where kind_id = (select id from expirable_kinds where key = ${key}) and id = ${id}`);
  });
}
