import { hash } from 'node:crypto';
import { and, desc, eq, isNotNull, lt, type SQL, sql } from 'drizzle-orm';
import { noticeIds } from '#libs/contracts/inbox';
import { type NoticeInput, noticeRoutes, type NoticeStatus, type NoticeView } from '#libs/contracts/notices';
import { idempotencyConflict, invalidField } from '#libs/contracts/problem';
import { type Db, texts } from '#libs/db/database';
import { given, rowCursor, toPage } from '#libs/db/paging';
import { noticeReceipts, notices } from '#libs/db/schema/notices';
import { found, handle, type Handler } from '#libs/http/handler';
import { rearmTimers } from '#libs/queue/timers';
import { canonicalJson, distinct, only } from '#libs/runtime/collections';
import type { Context } from '#libs/service/service';
import { termsOf } from '#libs/users/audience';
import { ensureUsers } from '#libs/users/users';
import { advanceNotices, NOTICE_TIMER, withdrawNotice } from './lifecycle.js';

const status = sql<NoticeStatus>`case when withdrawn_at is not null then 'withdrawn' when ended_at is not null then 'expired'
  when published_at is null then 'scheduled' else 'live' end`;
const recipients = sql<string[] | null>`case when audience is null then (
  select coalesce(json_agg(user_id order by user_id), '[]') from notice_recipients where notice_id = notices.id) end`;

async function readNotices(db: Db, filter: SQL | undefined, limit: number): Promise<NoticeView[]> {
  const rows = await db.orm
    .select({ notice: notices, status, recipients })
    .from(notices)
    .where(filter)
    .orderBy(desc(notices.id))
    .limit(limit);
  return rows.map(({ notice, status, recipients }) => {
    const { title, body, url, data, category, author, audience, lateJoiners } = notice;
    return {
      id: noticeIds.format(notice.id),
      ...{ status, title, body, url, data, category, author, recipients, audience, lateJoiners },
      publishAt: notice.publishAt.toISOString(),
      expiresAt: notice.expiresAt?.toISOString() ?? null,
      publishedAt: notice.publishedAt?.toISOString() ?? null,
      withdrawnAt: notice.withdrawnAt?.toISOString() ?? null,
      createdAt: notice.createdAt.toISOString(),
    };
  });
}

function fingerprintOf(notice: NoticeInput): string {
  // A field sent as null is a field left out.
  const fields = Object.entries(notice).filter(([, value]) => value !== null);
  return hash('sha256', canonicalJson(Object.fromEntries(fields)), 'base64url');
}

async function noticeWithKey(db: Db, key: string, fingerprint: string | null): Promise<NoticeView> {
  const first = only(await db.orm.select().from(notices).where(eq(notices.idempotencyKey, key)));
  if (first.fingerprint === fingerprint) return only(await readNotices(db, eq(notices.id, first.id), 1));
  throw idempotencyConflict(noticeIds.format(first.id));
}

/** Nothing here depends on the size of the audience. */
function createNotice(db: Db, notice: NoticeInput, now: Date): Promise<NoticeView> {
  const { recipients, ...input } = notice;
  const publishAt = input.publishAt ?? now;
  const fingerprint = input.idempotencyKey ? fingerprintOf(notice) : null;
  return db.transaction(async (tx) => {
    const terms = input.audience && termsOf(input.audience, publishAt);
    const inserted = await tx.orm
      .insert(notices)
      .values({ ...input, ...terms, fingerprint, activeSince: null, publishAt, dueAt: publishAt })
      .onConflictDoNothing({ target: notices.idempotencyKey })
      .returning({ id: notices.id });
    if (input.idempotencyKey && inserted.length === 0)
      return noticeWithKey(tx, input.idempotencyKey, fingerprint);
    // Only now, so that a repeat is still answered after its notice has expired.
    if (input.expiresAt && input.expiresAt <= now) throw invalidField('expiresAt', 'must be in the future');
    const { id } = only(inserted);
    if (recipients) {
      await ensureUsers(tx, recipients);
      await tx.execute(sql`
        insert into notice_recipients (user_id, notice_id) select unnest(${texts(distinct(recipients))}), ${id}`);
    }
    if (publishAt <= now) await advanceNotices(tx, id);
    else rearmTimers(tx, NOTICE_TIMER);
    return only(await readNotices(tx, eq(notices.id, id), 1));
  });
}

export function noticeHandlers({ db, clock }: Context): Handler[] {
  const rowOf = (id: string) => found(noticeIds.parse(id), 'notice', id);
  return [
    handle(noticeRoutes.createNotice, ({ body }) => createNotice(db, body, new Date(clock.now()))),
    handle(noticeRoutes.listNotices, async ({ query }) => {
      const filter = and(
        given(rowCursor(query.cursor), (id) => lt(notices.id, id)),
        given(query.status, (wanted) => sql`${status} = ${wanted}`),
      );
      const views = await readNotices(db, filter, query.limit + 1);
      return toPage(
        views,
        query.limit,
        ({ id }) => noticeIds.parse(id),
        (view) => view,
      );
    }),
    handle(noticeRoutes.getNotice, async ({ params: { id } }) => {
      const [notice] = await readNotices(db, eq(notices.id, rowOf(id)), 1);
      const isRead = and(eq(noticeReceipts.noticeId, rowOf(id)), isNotNull(noticeReceipts.readAt));
      return { ...found(notice, 'notice', id), readCount: await db.orm.$count(noticeReceipts, isRead) };
    }),
    handle(noticeRoutes.withdrawNotice, async ({ params: { id } }) => {
      found(await withdrawNotice(db, rowOf(id)), 'notice', id);
    }),
  ];
}
