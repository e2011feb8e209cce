import { type SQL, sql } from 'drizzle-orm';
import type { Action } from '#libs/channels/inbox/actions';
import { epochMs } from '#libs/platform/db/database';
import { bytesOf, mayBeLarge } from '#libs/platform/db/stored-sizes';
import { itemIds, type ItemView } from './routes.js';

/** What a user has done with an item or a notice, as it is stored. Times are epoch milliseconds. */
export interface Marks {
  readAt: number | null;
  /** Also set while it is snoozed. */
  archivedAt: number | null;
  seenAt: number | null;
  snoozedUntil: number | null;
}

export const markColumns = sql`${epochMs(sql`read_at`)} as "readAt", ${epochMs(sql`archived_at`)} as "archivedAt",
  ${epochMs(sql`seen_at`)} as "seenAt", ${epochMs(sql`snoozed_until`)} as "snoozedUntil"`;

/** An activity item as `itemColumns` reads it. Times are epoch milliseconds. */
export interface ItemRow
  extends Marks, Omit<ItemView, 'id' | 'kind' | 'tenant' | 'actions' | keyof Marks | `${string}At`> {
  id: number;
  seq: number;
  place: number;
  tenant: string | null;
  createdAt: number;
  updatedAt: number;
  actions: Action[] | null;
  presses: Record<string, string> | null;
}

export const itemColumns = sql`id, seq, place, tenant, type, category, title, body, url, data, subject, actors,
  actor_count as "actorCount", event_count as "eventCount",
  ${epochMs(sql`created_at`)} as "createdAt", ${epochMs(sql`updated_at`)} as "updatedAt",
  actions, presses, ${markColumns}`;

const CONTENT = [sql`title`, sql`body`, sql`data`, sql`subject`, sql`actors`, sql`actions`];
const itemBytes = bytesOf(...CONTENT);
export const mayBeLargeItem = mayBeLarge(...CONTENT);

/**
 * `found` is how many items matched, up to the limit. It exceeds the number of rows if some were left out for their
 * size.
 */
export type BoundedItemRow = ItemRow & { found?: number };

/** A query for the first items in this order, up to and including the one that takes their size past `budget` bytes. */
export const itemsWithin = (which: SQL, order: SQL, limit: number, budget: number) => sql`
  select ${itemColumns}, found from (
    select *, count(*) over () as found, sum(bytes) over (order by ${order}) - bytes as bytes_ahead
    from (select *, ${itemBytes} as bytes from inbox_items where ${which} order by ${order} limit ${limit}) asked) sized
  where bytes_ahead < ${budget} order by ${order}`;

export const wereCut = (rows: BoundedItemRow[] | null) =>
  rows !== null && (rows[0]?.found ?? 0) > rows.length;

export const isoTime = (ms: number) => new Date(Math.round(ms)).toISOString();
export const isoTimeOrNull = (ms: number | null) => (ms === null ? null : isoTime(ms));

export const marksViewOf = ({ readAt, archivedAt, seenAt, snoozedUntil }: Marks) => ({
  readAt: isoTimeOrNull(readAt),
  archivedAt: snoozedUntil === null ? isoTimeOrNull(archivedAt) : null,
  ...(seenAt !== null && { seenAt: isoTime(seenAt) }),
  ...(snoozedUntil !== null && { snoozedUntil: isoTime(snoozedUntil) }),
});

/** The event that a button emits is left out, because its data is meant for the workflows and not for the app. */
function actionViewsOf(actions: Action[], presses: ItemRow['presses']): ItemView['actions'] {
  const pressedAt = new Map(Object.entries(presses ?? {}));
  return actions.map(({ id, label, url, acknowledge, emit }) => ({
    id,
    label,
    kind: emit ? 'emit' : acknowledge ? 'acknowledge' : 'link',
    url: url ?? null,
    pressedAt: pressedAt.get(id) ?? null,
  }));
}

export const itemViewOf = (row: ItemRow): ItemView => ({
  id: itemIds.format(row.id),
  kind: 'activity',
  tenant: row.tenant ?? undefined,
  type: row.type,
  category: row.category,
  title: row.title,
  body: row.body,
  url: row.url,
  data: row.data,
  subject: row.subject,
  actors: row.actors,
  actorCount: row.actorCount,
  eventCount: row.eventCount,
  createdAt: isoTime(row.createdAt),
  updatedAt: isoTime(row.updatedAt),
  ...marksViewOf(row),
  ...(row.actions && { actions: actionViewsOf(row.actions, row.presses) }),
});
