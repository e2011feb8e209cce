import { eq, inArray, lte, sql } from 'drizzle-orm';
import { NOTICES_TOPIC } from '#libs/features/inbox/locked-feeds';
import { noticeClock, notices } from '#libs/features/notices/tables';
import { audienceColumns } from '#libs/pipeline/users/audience';
import { type Db, epochMs } from '#libs/platform/db/database';
import { rearmTimers, type TimerSource } from '#libs/platform/queue/timers';
import { only } from '#libs/platform/runtime/collections';

export const NOTICE_TIMER = 'notices';
const PAGE = 200;

export type Notice = typeof notices.$inferSelect;

interface Clock {
  seq: number;
  lastPlace: number;
  nowMs: number;
}

/** Runs a change to notices while `notice_clock` is locked, so that change numbers rise in commit order. */
function withClock<Result>(db: Db, change: (tx: Db, clock: Clock) => Promise<Result>): Promise<Result> {
  return db.transaction(async (tx) => {
    const clock = only(
      await tx.query<Clock>(sql`
        insert into notice_clock as c default values on conflict (singleton) do update set seq = c.seq
        returning seq, last_place as "lastPlace", ceil(${epochMs(sql`clock_timestamp()`)}) as "nowMs"`),
    );
    const before = clock.seq;
    const result = await change(tx, clock);
    if (clock.seq !== before) {
      await tx.orm.update(noticeClock).set({ seq: clock.seq, lastPlace: clock.lastPlace });
      tx.announce(NOTICES_TOPIC);
    }
    return result;
  });
}

function publication({ audience, expiresAt }: Notice, clock: Clock): Partial<Notice> {
  const publishedAt = new Date(clock.nowMs);
  // A notice's sort key is odd and an item's is even, so they never tie. A millisecond is taken off because the clock's
  // time was rounded up.
  clock.lastPlace = Math.max(clock.lastPlace + 2, (clock.nowMs - 1) * 1000 + 1);
  return {
    publishedAt,
    publishedSeq: ++clock.seq,
    place: clock.lastPlace,
    dueAt: expiresAt,
    activeSince: audience && audienceColumns(audience, publishedAt).activeSince,
  };
}

/** The fields that end a notice. One that was never published gets no change number, because no client has seen it. */
const ending = ({ publishedSeq }: Notice, clock: Clock): Partial<Notice> => ({
  endedAt: new Date(clock.nowMs),
  endedSeq: publishedSeq === null ? null : ++clock.seq,
  dueAt: null,
});

/** Publishes and expires a page of the notices that are due, or only the given one. Gives how many. */
export function advanceNotices(db: Db, id?: number): Promise<number> {
  return withClock(db, async (tx, clock) => {
    const now = new Date(clock.nowMs);
    const due = await tx.orm
      .select()
      .from(notices)
      .where(id === undefined ? lte(notices.dueAt, now) : eq(notices.id, id))
      .orderBy(notices.dueAt, notices.id)
      .limit(PAGE);
    for (const notice of due) {
      const isOver = notice.publishedSeq !== null || (notice.expiresAt !== null && notice.expiresAt <= now);
      const changes = isOver ? ending(notice, clock) : publication(notice, clock);
      await tx.orm.update(notices).set(changes).where(eq(notices.id, notice.id));
      if (changes.dueAt) rearmTimers(tx, NOTICE_TIMER);
    }
    return due.length;
  });
}

/** Gives false if there is no such notice. One that has already ended stays as it is. */
export function withdrawNotice(db: Db, id: number): Promise<boolean> {
  return withClock(db, async (tx, clock) => {
    const [notice] = await tx.orm.select().from(notices).where(eq(notices.id, id));
    if (notice?.endedAt === null) {
      const changes = ending(notice, clock);
      await tx.orm
        .update(notices)
        .set({ ...changes, withdrawnAt: changes.endedAt })
        .where(eq(notices.id, id));
    }
    return notice !== undefined;
  });
}

export const noticeTimer = (db: Db): TimerSource => ({
  name: NOTICE_TIMER,
  firstDueAfter: (time) => sql`select due_at from notices where due_at > ${time} order by due_at limit 1`,
  async fire(stopping) {
    // Check without the lock first, so that an idle poll writes nothing.
    const anyDue = async () =>
      (await db.query(sql`select 1 from notices where due_at <= now() limit 1`)).length > 0;
    while (!stopping.aborted && (await anyDue())) await advanceNotices(db);
  },
});

/** A notice with no expiry of its own lasts as long as items do. Gives how many it made due. */
export async function ageOutNotices(db: Db, before: Date, limit: number): Promise<number> {
  const old = db.orm
    .select({ id: notices.id })
    .from(notices)
    .where(sql`ended_at is null and due_at is null and published_at < ${before}`)
    .limit(limit);
  const aged = await db.orm
    .update(notices)
    .set({ dueAt: sql`case when ended_at is null then now() end` })
    .where(inArray(notices.id, old))
    .returning({ id: notices.id });
  if (aged.length > 0) rearmTimers(db, NOTICE_TIMER);
  return aged.length;
}

/**
 * Deletes a page of the receipts of one notice that ended before the time, and the notice itself with its last page.
 * Gives `limit` while there may be more.
 */
export async function deleteEndedNotice(db: Db, before: Date, limit: number): Promise<number> {
  const [notice] = await db.query<{ id: number; endedSeq: number | null }>(
    sql`select id, ended_seq as "endedSeq" from notices where ended_at < ${before} order by ended_at limit 1`,
  );
  if (!notice) return 0;
  const receipts = await db.query(sql`
    delete from notice_receipts where notice_id = ${notice.id} and user_id = any(array(
      select user_id from notice_receipts where notice_id = ${notice.id} limit ${limit}))
    returning 1`);
  if (receipts.length < limit) {
    await db.transaction(async (tx) => {
      await tx.execute(sql`update notice_clock set floor = greatest(floor, ${notice.endedSeq ?? 0})`);
      await tx.execute(sql`delete from notice_recipients where notice_id = ${notice.id}`);
      await tx.execute(sql`delete from notices where id = ${notice.id}`);
    });
  }
  return limit;
}

/**
 * Deletes the recorded gaps in users' activity that no notice needs. A gap matters only while a notice that was
 * published before its end is live.
 */
export async function forgetAbsences(db: Db, limit: number): Promise<number> {
  const forgotten = await db.query(sql`
    delete from absences where (user_id, returned_at) in (
      select user_id, returned_at from absences
      where returned_at < least(now(), (select min(published_at) from notices where active_since is not null and ended_seq is null))
      limit ${limit})
    returning 1`);
  return forgotten.length;
}
