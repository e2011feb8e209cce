import { sql } from 'drizzle-orm';
import type { FeedState, UserNotice } from '#libs/features/inbox/feed-state';
import { isoTime, marksViewOf } from '#libs/features/inbox/item-views';
import { type ItemView, noticeIds, type Position } from '#libs/features/inbox/routes';
import type { JsonObject } from '#libs/platform/contracts/primitives';
import { bigints, type Db, epochMs } from '#libs/platform/db/database';
import { distinct } from '#libs/platform/runtime/collections';

interface NoticeText {
  id: number;
  title: string;
  body: string;
  url: string | null;
  data: JsonObject | null;
  author: JsonObject | null;
  publishedAt: number;
}

/**
 * Reads the text of these notices, and gives a function that shows one of them as a user's item. The text never
 * changes, so it need not be read in the same statement as the feed's state.
 */
export async function loadNoticeItems(db: Db, held: UserNotice[]): Promise<(notice: UserNotice) => ItemView> {
  const ids = distinct(held.map(({ id }) => id));
  const rows =
    ids.length === 0
      ? []
      : await db.query<NoticeText>(sql`
          select id, title, body, url, data, author, ${epochMs(sql`published_at`)} as "publishedAt"
          from notices where id = any(${bigints(ids)})`);
  const texts = new Map(rows.map((row) => [row.id, { ...row, at: isoTime(row.publishedAt) }]));
  return (notice) => {
    const { id, tenant, category } = notice;
    const text = texts.get(id);
    if (!text) throw new Error(`Notice ${id} was deleted while it was live.`);
    return {
      id: noticeIds.format(id),
      kind: 'notice',
      tenant: tenant ?? undefined,
      type: 'notice',
      category,
      title: text.title,
      body: text.body,
      url: text.url,
      data: text.data,
      subject: null,
      actors: text.author ? [text.author] : [],
      actorCount: text.author ? 1 : 0,
      eventCount: 1,
      createdAt: text.at,
      updatedAt: text.at,
      ...marksViewOf(notice),
    };
  };
}

export const wasLiveAt = ({ publishedSeq, endedSeq }: UserNotice, noticeSeq: number) =>
  publishedSeq <= noticeSeq && (endedSeq === null || endedSeq > noticeSeq);

function scrambled(id: number): number {
  const once = Math.imul(id ^ (id >>> 16), 0x9e3779b1);
  const twice = Math.imul(once ^ (once >>> 15), 0x85ebca6b);
  return twice ^ (twice >>> 13);
}

/**
 * A hash of the set of notices that the user has at that change number. Audiences are matched on reading, so the set
 * can change with the user's attributes or topics without any new change number. A different hash shows that it has.
 */
export const noticeHashAt = (held: UserNotice[] | null, noticeSeq: number): number =>
  (held ?? []).reduce(
    (sum, notice) => (wasLiveAt(notice, noticeSeq) ? (sum + scrambled(notice.id)) >>> 0 : sum),
    0,
  );

export const positionOf = ({ seq, noticeSeq, notices }: FeedState): Position => ({
  seq,
  noticeSeq,
  noticeHash: noticeHashAt(notices, noticeSeq),
});
