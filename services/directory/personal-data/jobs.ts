import { and, desc, eq, isNotNull, isNull, lt, sql } from 'drizzle-orm';
import type { PgUpdateSetSource } from 'drizzle-orm/pg-core';
import { erasureIds, type ErasureRequest, type ErasureView } from '#libs/pipeline/personal-data/routes';
import { erasures } from '#libs/pipeline/personal-data/tables';
import { type Db, texts } from '#libs/platform/db/database';
import { given, type PageRequest, rowCursor, toPage } from '#libs/platform/db/paging';
import { distinct, only } from '#libs/platform/runtime/collections';
import { msFromNow } from '../stored-jobs.js';

/** Published when an erasure is asked for, fails or finishes. */
export const ERASURES_TOPIC = 'erasures';

export type Job = typeof erasures.$inferSelect;

const isOpen = isNull(erasures.finishedAt);
const WITH_STATUS = {
  queued: isNull(erasures.startedAt),
  running: and(isOpen, isNotNull(erasures.startedAt)),
  done: isNotNull(erasures.finishedAt),
};

export const erasureViewOf = (job: Job): ErasureView => ({
  id: erasureIds.format(job.id),
  status: job.finishedAt ? 'done' : job.startedAt ? 'running' : 'queued',
  userCount: job.userCount,
  progress: { step: job.step, finished: job.stepsDone, total: job.stepsTotal },
  sharedAddresses: job.sharedAddresses,
  failures: job.failures,
  createdAt: job.createdAt.toISOString(),
  updatedAt: job.updatedAt.toISOString(),
  startedAt: job.startedAt?.toISOString() ?? null,
  finishedAt: job.finishedAt?.toISOString() ?? null,
});

/**
 * Stores an erasure. A caller that repeats its request is given the job that already covers it, as long as that job's
 * second round is still to come, which takes in whatever was stored between the two requests.
 */
export async function requestErasure(db: Db, request: ErasureRequest, stepsTotal: number): Promise<Job> {
  const userIds = distinct(request.userIds);
  const { quotedAs } = request;
  const covers = sql`user_ids @> ${texts(userIds)} and quoted_as @> ${texts(quotedAs)}
    and coalesce((checkpoint ->> 'round')::int, 0) = 0`;
  const [existing] = await db.orm
    .select()
    .from(erasures)
    .where(and(isOpen, covers))
    .orderBy(erasures.id)
    .limit(1);
  if (existing) return existing;
  const job = only(
    await db.orm
      .insert(erasures)
      .values({ userIds, quotedAs, userCount: userIds.length, stepsTotal })
      .returning(),
  );
  db.announce(ERASURES_TOPIC);
  return job;
}

export async function findErasure(db: Db, id: number | undefined): Promise<Job | undefined> {
  if (id === undefined) return undefined;
  const [job] = await db.orm.select().from(erasures).where(eq(erasures.id, id));
  return job;
}

export async function listErasures(
  db: Db,
  query: PageRequest & { status?: ErasureView['status'] | undefined },
) {
  const filter = and(
    given(rowCursor(query.cursor), (id) => lt(erasures.id, id)),
    given(query.status, (status) => WITH_STATUS[status]),
  );
  const rows = await db.orm
    .select()
    .from(erasures)
    .where(filter)
    .orderBy(desc(erasures.id))
    .limit(query.limit + 1);
  return toPage(rows, query.limit, ({ id }) => id, erasureViewOf);
}

/** The unfinished erasures that were asked for before `job`, and name one of its users. */
const EARLIER_FOR_SAME_USERS = `
  erasures earlier where earlier.finished_at is null and earlier.id < job.id and earlier.user_ids && job.user_ids`;

/** How often this erasure, and those that it waits for, have been interrupted by an error. */
export async function failuresInTheWay(db: Db, id: number): Promise<number> {
  const [row] = await db.query<{ failures: number }>(sql`
    select (failures + (select coalesce(sum(failures), 0) from ${sql.raw(EARLIER_FOR_SAME_USERS)}))::int as failures
    from erasures job where id = ${id}`);
  return row?.failures ?? 0;
}

/**
 * Takes the oldest erasure that nobody holds. It must not overtake an earlier one of the same person, which may be the
 * only one that still knows their addresses.
 */
export async function claimErasure(db: Db, leaseMs: number): Promise<Job | undefined> {
  const oldestFree = sql`id = (
    select id from erasures job
    where finished_at is null and held_until <= now() and not exists (select from ${sql.raw(EARLIER_FOR_SAME_USERS)})
    order by id limit 1 for update skip locked)`;
  const [job] = await db.orm
    .update(erasures)
    .set({
      claim: sql`claim + 1`,
      heldUntil: msFromNow(leaseMs),
      startedAt: sql`coalesce(started_at, now())`,
    })
    .where(oldestFree)
    .returning();
  return job;
}

/** Changes a claimed job. It gives false, and changes nothing, if another runner has taken the job over. */
export async function updateClaimed(
  db: Db,
  job: Job,
  changes: PgUpdateSetSource<typeof erasures>,
): Promise<boolean> {
  const rows = await db.orm
    .update(erasures)
    .set(changes)
    .where(and(eq(erasures.id, job.id), eq(erasures.claim, job.claim), isOpen))
    .returning({ id: erasures.id });
  return rows.length > 0;
}

export async function usersBeingErased(db: Db): Promise<string[]> {
  const rows = await db.orm.select({ userIds: erasures.userIds }).from(erasures).where(isOpen);
  return rows.flatMap(({ userIds }) => userIds ?? []);
}

export async function openErasures(db: Db): Promise<{ count: number; oldestSeconds: number }> {
  return only(
    await db.query<{ count: number; oldestSeconds: number }>(sql`
      select count(*) as count, coalesce(date_part('epoch', now() - min(created_at)), 0) as "oldestSeconds"
      from erasures where finished_at is null`),
  );
}
