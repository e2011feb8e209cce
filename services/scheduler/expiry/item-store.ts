import { type SQL, sql } from 'drizzle-orm';
import { statusAt } from '#libs/features/expiry/items';
import { ensureTenants } from '#libs/features/tenants/tenants';
import { tenantsOf } from '#libs/pipeline/events/tenant-hook';
import { type Db, texts } from '#libs/platform/db/database';
import { isUniqueViolation } from '#libs/platform/db/faults';
import { ofTenant } from '#libs/platform/http/tenant-keys';
import { rearmTimers } from '#libs/platform/queue/timers';
import type { NewItem } from './item-input.js';
import { EXPIRY_TIMER, leadsOf, lockKind, type LockedKind } from './kinds.js';
import { queueLateWarnings, withdrawWarnings, type Written } from './warnings.js';

/** Storing an item wakes the timers only if it is due within this time. Their regular poll finds later ones. */
const REARM_WITHIN_MS = 10_000;

/**
 * Sends one field of all the items, as an expression that gives a row for each. Lines of text are quicker to write and
 * to parse than an array. No value is empty, so an empty line stands for null.
 */
function column(items: NewItem[], field: keyof NewItem): SQL {
  const values = items.map((item) => item[field]);
  // A value that all items share, as in a campaign, is sent once. Ids are always listed, as they set the number of
  // rows.
  if (field !== 'id' && values.every((value) => value === values[0])) return sql`${values[0]}::text`;
  return values.some((value) => typeof value === 'string' && value.includes('\n'))
    ? sql`unnest(${sql.param(values)}::text[])`
    : sql`string_to_table(${values.join('\n')}, chr(10), '')`;
}

/**
 * Inserts items. One that is added to an ended group expires at that group's end. The end is found with a subquery,
 * because a join would not keep the items in order.
 */
const insertion = (kind: LockedKind, items: NewItem[]) => sql`
  insert into expirables as i (kind_id, id, user_id, tenant, group_name, data, expires_at, sweep_at)
  select ${kind.id}, id, user_id, tenant, group_name, data, expires_at,
    case when expires_at is not null then greatest(expires_at, ${kind.cutoff + 1}) end
  from (
    select id, user_id, tenant, group_name, data, least(given_at,
      case when group_name in (select name from ended_groups where kind_id = ${kind.id})
        then (select ended_at from ended_groups where kind_id = ${kind.id} and name = group_name) end) as expires_at
    from (select
      ${column(items, 'id')} as id, ${column(items, 'userId')} as user_id, ${column(items, 'tenant')} as tenant,
      ${column(items, 'group')} as group_name,
      ${column(items, 'data')} as data, ${column(items, 'expiresAt')}::bigint as given_at) given
    offset 0) arriving`;

/** Whether an item may be changed: it is active, and belongs to the tenant `within` if there is one. */
const isOpen = (kind: LockedKind, within: string | undefined) =>
  sql`(${statusAt(sql`${kind.cutoff}`)} = 'active' and ${ofTenant(sql`i.tenant`, within)}) is true`;

const MERGED = sql`(coalesce(excluded.user_id, i.user_id), coalesce(excluded.tenant, i.tenant),
  coalesce(excluded.group_name, i.group_name),
  coalesce(excluded.data, i.data), excluded.expires_at)`;

/**
 * Updates an active item that is sent again. If its time, owner or tenant changes it gets a new `seq`, which invalidates
 * the warnings that were planned for the old one.
 */
const onRepeat = (kind: LockedKind, within: string | undefined) => sql`
  on conflict (kind_id, id) do update set
    (user_id, tenant, group_name, data, expires_at) = ${MERGED}, sweep_at = excluded.sweep_at,
    seq = case when (i.expires_at, i.user_id, i.tenant)
        is distinct from (excluded.expires_at, coalesce(excluded.user_id, i.user_id), coalesce(excluded.tenant, i.tenant))
      then excluded.seq else i.seq end
  where ${isOpen(kind, within)} and (i.user_id, i.tenant, i.group_name, i.data, i.expires_at) is distinct from ${MERGED}`;

export interface Stored {
  /** `known` counts the ids that already existed, and `settled` those of them that were no longer active. */
  known: number;
  settled: number;
}

async function write(tx: Db, kind: LockedKind, items: NewItem[], conflict: SQL): Promise<Written[]> {
  await ensureTenants(tx, tenantsOf(items));
  const returning = kind.hasWarned ? sql`returning id, seq, expires_at as "expiresAt"` : sql``;
  const written = await tx.query<Written>(sql`${insertion(kind, items)} ${conflict} ${returning}`);
  const soon = kind.cutoff + Math.max(0, ...leadsOf(kind.settings)) + REARM_WITHIN_MS;
  if (items.some(({ expiresAt }) => expiresAt !== null && expiresAt < soon)) rearmTimers(tx, EXPIRY_TIMER);
  return written;
}

/**
 * Adds new ids, changes active items, and leaves the others as they are. The ids must differ.
 * @param within The tenant of a bound key. An item outside it is left alone, as a settled one is.
 */
export async function upsertItems(
  tx: Db,
  kind: LockedKind,
  items: NewItem[],
  within?: string,
): Promise<Stored> {
  // The rows are locked, so that no warning can be sent for them between this read and the write.
  const known = await tx.query<{ seq: number; id: string; active: boolean }>(sql`
    select i.id, i.seq, ${isOpen(kind, within)} as active from unnest(${texts(items.map(({ id }) => id))}) as given(id),
      lateral (select * from expirables where kind_id = ${kind.id} and id = given.id limit 1
        ${kind.hasWarned ? sql`for update` : sql``}) i`);
  const before = new Map(known.map((row) => [row.id, row]));
  // Settled items are left out, because even an upsert that changes nothing would lock their rows, which is a write.
  const open = items.filter(({ id }) => before.get(id)?.active ?? true);
  const written = open.length > 0 ? await write(tx, kind, open, onRepeat(kind, within)) : [];
  const renewed = written.filter(({ id, seq }) => before.get(id)?.seq !== seq);
  await withdrawWarnings(
    tx,
    kind,
    renewed.flatMap(({ id }) => before.get(id)?.seq ?? []),
  );
  await queueLateWarnings(tx, kind, renewed);
  return { known: known.length, settled: items.length - open.length };
}

/** Stores items. With `likelyNew` it first tries a plain insert, which looks each id up once instead of three times. */
export async function storeItems(
  db: Db,
  key: string,
  items: NewItem[],
  likelyNew: boolean,
  within?: string,
): Promise<Stored> {
  if (likelyNew) {
    try {
      return await db.transaction(async (tx) => {
        const kind = await lockKind(tx, key, 'shared');
        await queueLateWarnings(tx, kind, await write(tx, kind, items, sql``));
        return { known: 0, settled: 0 };
      });
    } catch (error) {
      if (!isUniqueViolation(error)) throw error;
    }
  }
  return db.transaction(async (tx) => upsertItems(tx, await lockKind(tx, key, 'shared'), items, within));
}

/** Merges items with the same id into one, with the result that sending them one after another would have. */
export function mergeRepeats(items: NewItem[]): NewItem[] {
  const byId = new Map<string, NewItem>();
  for (const item of items) {
    const earlier = byId.get(item.id);
    byId.set(
      item.id,
      earlier
        ? {
            ...item,
            userId: item.userId ?? earlier.userId,
            tenant: item.tenant ?? earlier.tenant,
            group: item.group ?? earlier.group,
            data: item.data ?? earlier.data,
          }
        : item,
    );
  }
  return byId.size === items.length ? items : [...byId.values()];
}
