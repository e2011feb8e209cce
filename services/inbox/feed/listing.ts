import { type SQL, sql } from 'drizzle-orm';
import { readFeedStates, unreadOf, type UserNotice } from '#libs/features/inbox/feed-state';
import {
  type BoundedItemRow,
  itemColumns,
  type ItemRow,
  itemsWithin,
  itemViewOf,
  wereCut,
} from '#libs/features/inbox/item-views';
import {
  formatPosition,
  type InboxPage,
  type InboxQuery,
  itemIds,
  type ItemView,
  noticeIds,
} from '#libs/features/inbox/routes';
import type { Db } from '#libs/platform/db/database';
import { cursorAt, rowCursor } from '#libs/platform/db/paging';
import { PAGE_BYTES } from '#libs/platform/db/stored-sizes';
import { found } from '#libs/platform/http/handler';
import { isInReach, type TenantReach } from '#libs/platform/http/tenant-reach';
import { loadNoticeItems, positionOf } from './notice-items.js';

export type ListFilter = Pick<InboxQuery, 'kind' | 'category' | 'unread' | 'archived' | 'snoozed'>;

interface Listed {
  kind: ItemView['kind'];
  category: string;
  readAt: unknown;
  archivedAt: unknown;
  snoozedUntil?: unknown;
}

export const isListed = ({ kind, category, unread, archived, snoozed }: ListFilter, item: Listed) =>
  (kind === undefined || kind === item.kind) &&
  (category === undefined || category === item.category) &&
  (unread === undefined || unread === (item.readAt === null)) &&
  (item.snoozedUntil ? snoozed === true : !snoozed && archived === (item.archivedAt !== null));

function itemFilter(
  { kind, category, unread, archived, snoozed }: ListFilter,
  before: number | undefined,
): SQL {
  const byArchive = archived
    ? sql`archived_at is not null and snoozed_until is null`
    : sql`archived_at is null`;
  const clauses = [
    snoozed ? sql`snoozed_until is not null` : byArchive,
    kind === 'notice' && sql`false`,
    category !== undefined && sql`category = ${category}`,
    unread !== undefined && (unread ? sql`read_at is null` : sql`read_at is not null`),
    before !== undefined && sql`place < ${before}`,
  ];
  return sql.join(
    clauses.filter((clause) => clause !== false),
    sql` and `,
  );
}

/** A user's inbox, as far as the caller reaches. */
export interface Inbox {
  userId: string;
  reach: TenantReach | undefined;
}

export async function readFeedState<More = object>(db: Db, inbox: Inbox, columns?: SQL) {
  return found((await readFeedStates<More>(db, [inbox], columns))[0], 'user', inbox.userId);
}

const isNotice = (row: UserNotice | ItemRow): row is UserNotice => 'publishedSeq' in row;

/** The page, the counts and the seq all come from one snapshot. */
export async function listInbox(db: Db, inbox: Inbox, query: InboxQuery): Promise<InboxPage> {
  const before = rowCursor(query.cursor);
  const which = sql`user_id = users.id and ${isInReach(sql`tenant`, inbox.reach)} and ${itemFilter(query, before)}`;
  // Planning this statement takes longer than running it. Each mix of filters is a statement of its own, though, so only
  // the page that every app opens with is prepared.
  const isFrontPage = ![query.cursor, query.kind, query.category, query.archived, query.snoozed].some(
    Boolean,
  );
  const state = await readFeedState<{ items: BoundedItemRow[] | null }>(
    isFrontPage ? db.hot : db,
    inbox,
    sql`(select json_agg(item) from (${itemsWithin(which, sql`place desc`, query.limit + 1, PAGE_BYTES)}) item) as items`,
  );
  const notices = (state.notices ?? []).filter(
    (notice) => notice.place < (before ?? Infinity) && isListed(query, { ...notice, kind: 'notice' }),
  );
  const rows = [...notices, ...(state.items ?? [])].sort((a, b) => b.place - a.place);
  // An older notice must not be listed ahead of the items that were left out for their size.
  const isCut = wereCut(state.items);
  const known = isCut ? rows.slice(0, rows.findLastIndex((row) => !isNotice(row)) + 1) : rows;
  const shown = known.slice(0, query.limit);
  const noticeItem = await loadNoticeItems(
    db,
    shown.filter((row): row is UserNotice => isNotice(row)),
  );
  return {
    items: shown.map((row) => (isNotice(row) ? noticeItem(row) : itemViewOf(row))),
    nextCursor: isCut || rows.length > shown.length ? cursorAt(shown.at(-1)?.place) : null,
    seq: formatPosition(positionOf(state)),
    unread: unreadOf(state),
  };
}

export async function findItem(db: Db, inbox: Inbox, id: string): Promise<ItemView | undefined> {
  const itemId = itemIds.parse(id);
  if (itemId !== undefined) {
    const rows = await db.query<ItemRow>(
      sql`select ${itemColumns} from inbox_items
        where id = ${itemId} and user_id = ${inbox.userId} and ${isInReach(sql`tenant`, inbox.reach)}`,
    );
    return rows.map(itemViewOf)[0];
  }
  const { notices } = await readFeedState(db, inbox);
  const notice = notices?.find((held) => noticeIds.format(held.id) === id);
  return notice && (await loadNoticeItems(db, [notice]))(notice);
}
