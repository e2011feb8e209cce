import { type SQL, sql } from 'drizzle-orm';
import type { Schedule } from '#libs/platform/contracts/schedules';
import { columnRows } from '#libs/platform/db/column-rows';
import { bigints, type Db, epochMs } from '#libs/platform/db/database';
import { rearmTimers } from '#libs/platform/queue/timers';
import { fromStoredSchedule, toStoredSchedule } from './stored-schedules.js';

export const REMINDER_TIMERS = 'reminders';

/** The `userId` of the timer for everyone who has no override. */
export const SHARED = '';

/** The state of one schedule of a reminder: what has fired, and what fires next. Times are epoch milliseconds. */
export interface Timer {
  reminderId: number;
  userId: string;
  /** The reminder's schedule, with this user's override applied. */
  schedule: Schedule;
  /** The recipient's zone that the times below were worked out in, if the schedule names none. */
  zone: string | null;
  /** The user whose time zone the timer follows, if any. */
  zoneUserId: string | null;
  /** Set when that user's zone has changed and the times have not been moved yet. */
  newZone: string | null;
  paused: boolean;
  /** The length of the reminder's definition as JSON. It limits how many reminders one batch loads into memory. */
  weight: number;
  /** When a scheduler must next look at it. Null if it is paused or has nothing left. */
  dueAt: number | null;
  /** The next firing, and the occurrence that it is for. */
  fireAt: number | null;
  occursAt: number | null;
  /** The last firing that went out, not counting the end of a snooze. */
  lastAt: number | null;
  lastOccursAt: number | null;
  /** Occurrences up to and including this one are skipped. */
  skippedThrough: number | null;
  snoozedUntil: number | null;
}

export const wholeMs = (time: SQL) => sql`round(${epochMs(time)})`;

/** The columns of a `Timer`, from `reminder_timers t`. */
export const timerColumns = sql`t.reminder_id as "reminderId", t.user_id as "userId", t.schedule, t.zone,
  t.zone_user_id as "zoneUserId", t.new_zone as "newZone", t.paused, t.weight,
  ${wholeMs(sql`t.due_at`)} as "dueAt", ${wholeMs(sql`t.fire_at`)} as "fireAt",
  ${wholeMs(sql`t.occurs_at`)} as "occursAt", ${wholeMs(sql`t.last_at`)} as "lastAt",
  ${wholeMs(sql`t.last_occurs_at`)} as "lastOccursAt", ${wholeMs(sql`t.skipped_through`)} as "skippedThrough",
  ${wholeMs(sql`t.snoozed_until`)} as "snoozedUntil"`;

/** Runs a query that selects `timerColumns`. */
export async function queryTimers(db: Db, query: SQL): Promise<Timer[]> {
  const timers = await db.query<Timer>(query);
  for (const timer of timers) timer.schedule = fromStoredSchedule(timer.schedule);
  return timers;
}

const timersOf = (reminderIds: number[]) => sql`
  select ${timerColumns} from reminder_timers t where reminder_id = any(${bigints(reminderIds)})
  order by reminder_id, user_id`;

export const readTimers = (db: Db, reminderIds: number[]) => queryTimers(db, timersOf(reminderIds));

/**
 * Locks the reminders' timers, which waits for a firing in progress and blocks the next. Every change to a reminder
 * starts with this.
 */
export const lockTimers = (tx: Db, reminderIds: number[]) =>
  queryTimers(tx, sql`${timersOf(reminderIds)} for no key update`);

const PROGRESS = {
  reminder_id: ['bigint', (timer: Timer) => timer.reminderId],
  user_id: ['text', (timer: Timer) => timer.userId],
  zone: ['text', (timer: Timer) => timer.zone],
  new_zone: ['text', (timer: Timer) => timer.newZone],
  paused: ['boolean', (timer: Timer) => timer.paused],
  due_ms: ['float8', (timer: Timer) => timer.dueAt],
  fire_ms: ['float8', (timer: Timer) => timer.fireAt],
  occurs_ms: ['float8', (timer: Timer) => timer.occursAt],
  last_ms: ['float8', (timer: Timer) => timer.lastAt],
  last_occurs_ms: ['float8', (timer: Timer) => timer.lastOccursAt],
  skipped_through_ms: ['float8', (timer: Timer) => timer.skippedThrough],
  snoozed_until_ms: ['float8', (timer: Timer) => timer.snoozedUntil],
} as const;
const progressRows = columnRows<Timer>(PROGRESS);
const wholeTimerRows = columnRows<Timer>({
  ...PROGRESS,
  schedule: ['json', (timer) => toStoredSchedule(timer.schedule)],
  calendar: ['text', (timer) => timer.schedule.calendar],
  zone_user_id: ['text', (timer) => timer.zoneUserId],
  weight: ['int', (timer) => timer.weight],
});

const PROGRESS_COLUMNS = sql`zone, new_zone, paused, due_at, fire_at, occurs_at, last_at, last_occurs_at,
  skipped_through, snoozed_until`;
const PROGRESS_VALUES = sql`given.zone, given.new_zone, given.paused, to_timestamp(due_ms / 1000),
  to_timestamp(fire_ms / 1000), to_timestamp(occurs_ms / 1000), to_timestamp(last_ms / 1000),
  to_timestamp(last_occurs_ms / 1000), to_timestamp(skipped_through_ms / 1000), to_timestamp(snoozed_until_ms / 1000)`;

/**
 * Stores new times for timers that the transaction has locked.
 * @param windowEnd Due times after this get no delayed job yet, so the schedulers are not woken for them.
 */
export async function updateTimers(tx: Db, timers: Timer[], windowEnd = Infinity): Promise<void> {
  if (timers.length === 0) return;
  await tx.execute(sql`
    update reminder_timers t set (${PROGRESS_COLUMNS}) = (${PROGRESS_VALUES})
    from ${progressRows(timers)} given
    where t.reminder_id = given.reminder_id and t.user_id = given.user_id`);
  if (timers.some(({ dueAt }) => dueAt !== null && dueAt <= windowEnd)) rearmTimers(tx, REMINDER_TIMERS);
}

/** Replaces the timers `old`, which the transaction has locked, with `timers`. */
export async function replaceTimers(tx: Db, old: Timer[], timers: Timer[]): Promise<void> {
  const keyOf = ({ reminderId, userId }: Timer) => `${reminderId} ${userId}`;
  const kept = new Set(timers.map(keyOf));
  const dropped = old.filter((timer) => !kept.has(keyOf(timer)));
  if (dropped.length > 0) {
    await tx.query(sql`
      delete from reminder_timers t using ${progressRows(dropped)} given
      where t.reminder_id = given.reminder_id and t.user_id = given.user_id`);
  }
  // Rows are updated instead of deleted and inserted again. A transaction that waits for the lock of a deleted row
  // would not see the row that replaced it.
  await tx.query(sql`
    insert into reminder_timers (reminder_id, user_id, schedule, calendar, zone_user_id, weight, ${PROGRESS_COLUMNS})
    select reminder_id, user_id, schedule, calendar, zone_user_id, weight, ${PROGRESS_VALUES}
    from ${wholeTimerRows(timers)} given
    on conflict (reminder_id, user_id) do update set schedule = excluded.schedule, calendar = excluded.calendar,
      zone_user_id = excluded.zone_user_id, weight = excluded.weight, zone = excluded.zone, new_zone = excluded.new_zone,
      paused = excluded.paused, due_at = excluded.due_at, fire_at = excluded.fire_at, occurs_at = excluded.occurs_at,
      last_at = excluded.last_at, last_occurs_at = excluded.last_occurs_at, skipped_through = excluded.skipped_through,
      snoozed_until = excluded.snoozed_until`);
  rearmTimers(tx, REMINDER_TIMERS);
}
