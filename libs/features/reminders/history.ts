import { sql } from 'drizzle-orm';
import { z } from 'zod';
import { eventIds } from '#libs/pipeline/events/routes';
import { columnRows } from '#libs/platform/db/column-rows';
import { bigints, type Db } from '#libs/platform/db/database';
import { readCursor, toPage } from '#libs/platform/db/paging';
import { only } from '#libs/platform/runtime/collections';
import type { HistoryEntry } from './catch-up.js';
import type { firingFilter, FiringView } from './routes.js';
import { SHARED, type Timer, wholeMs } from './timers.js';

export interface NewFiring {
  timer: Pick<Timer, 'reminderId' | 'userId' | 'dueAt'>;
  entry: HistoryEntry;
  eventId?: number | undefined;
}

/** When the firing fell due. That is after its planned time if the reminder was saved when that time had passed. */
export const dueAtOf = ({ timer, entry }: NewFiring) => Math.max(timer.dueAt ?? 0, entry.plannedAt);

const firingRows = columnRows<NewFiring>({
  reminder_id: ['bigint', ({ timer }) => timer.reminderId],
  user_id: ['text', ({ timer }) => timer.userId],
  planned_ms: ['float8', ({ entry }) => entry.plannedAt],
  occurs_ms: ['float8', ({ entry }) => entry.occursAt],
  due_ms: ['float8', dueAtOf],
  lead: ['text', ({ entry }) => entry.lead],
  outcome: ['text', ({ entry }) => entry.outcome],
  snoozed: ['boolean', ({ entry }) => entry.snoozed],
  count: ['int', ({ entry }) => entry.count],
  event_id: ['bigint', ({ eventId }) => eventId],
});

/**
 * Adds firings to the history. If any of them has an event, a firing that is already recorded makes the insert fail.
 * That rolls the transaction back, and with it the duplicate event.
 */
export async function recordFirings(tx: Db, firings: NewFiring[], traceId: string): Promise<void> {
  if (firings.length === 0) return;
  await tx.execute(sql`
    insert into reminder_firings (reminder_id, user_id, planned_at, occurs_at, due_at, lead, outcome, snoozed, count,
      event_id, recorded_at, trace_id)
    select reminder_id, user_id, to_timestamp(planned_ms / 1000), to_timestamp(occurs_ms / 1000),
      to_timestamp(due_ms / 1000), lead, outcome, snoozed, count, event_id, statement_timestamp(), ${traceId}
    from ${firingRows(firings)} given
    ${firings.some(({ eventId }) => eventId !== undefined) ? sql`` : sql`on conflict do nothing`}`);
}

interface StoredFiring extends HistoryEntry {
  reminderId: number;
  key: string;
  userId: string;
  recordedAt: Date;
  eventId: number | null;
  traceId: string;
}

const firingViewOf = (firing: StoredFiring): FiringView => ({
  reminderId: firing.key,
  userId: firing.userId === SHARED ? null : firing.userId,
  outcome: firing.outcome,
  plannedAt: new Date(firing.plannedAt).toISOString(),
  occursAt: new Date(firing.occursAt).toISOString(),
  lead: firing.lead,
  snoozed: firing.snoozed,
  count: firing.count,
  firedAt: firing.outcome === 'fired' ? firing.recordedAt.toISOString() : null,
  recordedAt: firing.recordedAt.toISOString(),
  eventId: firing.eventId === null ? null : eventIds.format(firing.eventId),
  traceId: firing.traceId,
});

const time = z.number().min(-1e13).max(1e15);
const position = z.tuple([time, time, z.string(), z.int()]);

export async function listFirings(
  db: Db,
  reminderIds: number[],
  { limit, cursor, outcome }: z.output<typeof firingFilter>,
) {
  const after = readCursor(cursor, position);
  const at = (ms: number) => sql`to_timestamp(${ms}::float8 / 1000)`;
  // For a single reminder, an equality lets PostgreSQL read the primary key in order instead of sorting.
  const owner = reminderIds.length === 1 ? sql`${only(reminderIds)}` : sql`any(${bigints(reminderIds)})`;
  const rows = await db.query<StoredFiring>(sql`
    select f.reminder_id as "reminderId", r.key, f.user_id as "userId", f.outcome, f.lead, f.snoozed, f.count,
      ${wholeMs(sql`f.planned_at`)} as "plannedAt", ${wholeMs(sql`f.occurs_at`)} as "occursAt",
      f.recorded_at as "recordedAt", f.event_id as "eventId", f.trace_id as "traceId"
    from reminder_firings f join reminders r on r.id = f.reminder_id
    where f.reminder_id = ${owner} ${outcome ? sql`and f.outcome = ${outcome}` : sql``}
      ${after ? sql`and (f.planned_at, f.occurs_at, f.user_id, f.reminder_id) < (${at(after[0])}, ${at(after[1])}, ${after[2]}, ${after[3]})` : sql``}
    order by f.planned_at desc, f.occurs_at desc, f.user_id desc, f.reminder_id desc limit ${limit + 1}`);
  return toPage(
    rows,
    limit,
    (row) => [row.plannedAt, row.occursAt, row.userId, row.reminderId],
    firingViewOf,
  );
}

/** Deletes up to `limit` entries recorded before the time, oldest first, and gives their number. */
export async function pruneFirings(db: Db, before: Date, limit: number): Promise<number> {
  const rows = await db.query<{ count: number }>(sql`
    with pruned as (
      delete from reminder_firings where ctid = any(array(
        select ctid from reminder_firings where recorded_at < ${before}
        order by recorded_at limit ${limit} for update skip locked))
      returning 1)
    select count(*) from pruned`);
  return only(rows).count;
}
