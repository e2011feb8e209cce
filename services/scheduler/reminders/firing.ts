import { sql } from 'drizzle-orm';
import type { LocalTime } from '#libs/channels/common/event-payload';
import { takeDue } from '#libs/features/reminders/catch-up';
import { recipientNamed, sharingRecipients } from '#libs/features/reminders/definitions';
import { dueAtOf, type NewFiring, recordFirings } from '#libs/features/reminders/history';
import { withNextFiring, catchUpOf, replanned } from '#libs/features/reminders/planning';
import { REMINDER_SOURCE, type ReminderInput } from '#libs/features/reminders/routes';
import {
  queryTimers,
  SHARED,
  type Timer,
  timerColumns,
  updateTimers,
  wholeMs,
} from '#libs/features/reminders/timers';
import { calendarsOf, timetableOf } from '#libs/features/reminders/timetables';
import type { EventWriter, NewEvent } from '#libs/pipeline/events/event-writer';
import { EARLIEST_OFFSET_MS } from '#libs/pipeline/events/local-times';
import { audienceFilter, type TenantAudience } from '#libs/pipeline/users/audience';
import { loadDefaultZone } from '#libs/pipeline/users/default-zone';
import { Problem } from '#libs/platform/contracts/problem';
import { bigints, type Db, epochMs, texts } from '#libs/platform/db/database';
import { TIMER_WINDOW_MS } from '#libs/platform/queue/timers';
import { groupBy, only } from '#libs/platform/runtime/collections';
import { isoTime } from '#libs/platform/runtime/iso-time';
import type { Logger } from '#libs/platform/runtime/logger';
import { formatWall } from '#libs/platform/schedule/wall-time';

const MAX_BATCH_WEIGHT = 8_000_000;
const MAX_BATCH_ENTRIES = 20_000;

interface FiringReminder {
  id: number;
  name: string;
  definition: ReminderInput;
  /** The firings that the history already has from the earliest due time on, in the form that `identityOf` gives. */
  recorded: string[] | null;
}

interface DueFiring extends NewFiring {
  timer: Timer;
  source: FiringReminder;
}

export interface FiringTools {
  writer: EventWriter;
  log: Logger;
  traceId: string;
}

export const identityOf = ({ timer, entry }: NewFiring) =>
  `${entry.plannedAt} ${entry.occursAt} ${timer.userId}`;

/** Locks the timers that have been due longest, and skips those that another scheduler or an edit has locked. */
export async function claimDue(tx: Db, limit: number): Promise<Timer[]> {
  // This forces an index scan. Statistics cannot foresee a burst, and going by them the planner may fetch and sort all
  // due timers for every batch.
  await tx.execute(
    sql`select set_config('enable_bitmapscan', 'off', true), set_config('enable_seqscan', 'off', true)`,
  );
  return queryTimers(
    tx,
    sql`
    select ${timerColumns} from (
      select * from reminder_timers where due_at <= now() order by due_at limit ${limit} for no key update skip locked) t`,
  );
}

function withinWeight(timers: Timer[]): Timer[] {
  let weight = 0;
  const over = timers.findIndex((timer) => (weight += timer.weight) > MAX_BATCH_WEIGHT);
  return over < 1 ? timers : timers.slice(0, over);
}

/**
 * Loads the claimed timers' reminders. Only a separate statement is sure to see an edit that committed just before the
 * claim.
 */
async function loadReminders(tx: Db, timers: Timer[]): Promise<Map<number, FiringReminder>> {
  const since = new Map<number, number>();
  for (const { reminderId, fireAt, dueAt } of timers)
    since.set(reminderId, Math.min(since.get(reminderId) ?? Infinity, fireAt ?? Infinity, dueAt ?? Infinity));
  const sources = await tx.query<FiringReminder>(sql`
    select id, name, definition, (
      select json_agg(concat_ws(' ', ${wholeMs(sql`planned_at`)}::bigint, ${wholeMs(sql`occurs_at`)}::bigint, user_id))
      from reminder_firings where reminder_id = id and planned_at >= to_timestamp(since / 1000::float8)) as recorded
    from unnest(${bigints([...since.keys()])}, ${bigints([...since.values()])}) as claimed(id, since),
      lateral (select name, definition from reminders where id = claimed.id offset 0) reminder`);
  return new Map(sources.map((source) => [source.id, source]));
}

/** Those of the users who are in the audience at present. */
export async function membersAmong(
  db: Db,
  userIds: string[],
  audience: TenantAudience,
  now: number,
): Promise<Set<string>> {
  const members = await db.query<{ id: string }>(sql`
    select users.id from users
    where users.id = any(${texts(userIds)}) and (${audienceFilter(audience, new Date(now))})`);
  return new Set(members.map(({ id }) => id));
}

/** Marks the firing of an override as skipped if its user is not in the reminder's audience at present. */
async function skipNonMembers(tx: Db, firings: DueFiring[], now: number): Promise<void> {
  const personal = firings.filter(
    ({ timer, source, entry }) =>
      source.definition.audience && timer.userId !== SHARED && entry.outcome === 'fired',
  );
  for (const [{ audience, tenant }, group] of groupBy(personal, ({ source }) => source.definition)) {
    if (!audience) continue;
    const userIds = group.map(({ timer }) => timer.userId);
    const ids = await membersAmong(tx, userIds, { ...audience, tenant }, now);
    for (const { timer, entry } of group) if (!ids.has(timer.userId)) entry.outcome = 'skipped';
  }
}

function reachOf(definition: ReminderInput, userId: string): Pick<NewEvent, 'recipients' | 'audience'> {
  const { audience, overrides } = definition;
  if (userId !== SHARED) return { recipients: [recipientNamed(definition, userId) ?? userId] };
  if (!audience) return { recipients: sharingRecipients(definition) };
  const except = [...(audience.except ?? []), ...Object.keys(overrides ?? {})];
  return { audience: except.length > 0 ? { ...audience, except } : audience };
}

const isInLocalTime = ({ source, timer }: DueFiring) =>
  source.definition.localTime && timer.userId === SHARED;
const earliestWall = (instant: number) => formatWall(instant + EARLIEST_OFFSET_MS);

/** The end of a snooze is one instant for everybody, so it has no local time. */
function localTimeOf(due: DueFiring, defaultZone: string): LocalTime | undefined {
  if (!isInLocalTime(due) || due.entry.snoozed) return undefined;
  const { timezone = defaultZone } = due.source.definition.schedule;
  return { local: earliestWall(due.entry.plannedAt), ifPassed: 'send', defaultZone: timezone };
}

function eventOf(due: DueFiring, traceId: string, defaultZone: string): NewEvent {
  const { name, definition } = due.source;
  const reminder = {
    id: name,
    occursAt: isoTime(due.entry.occursAt),
    ...(isInLocalTime(due) && { occursAtLocal: earliestWall(due.entry.occursAt) }),
    lead: due.entry.lead,
    repeats: due.timer.schedule.at === undefined,
  };
  return {
    type: definition.type,
    traceId,
    source: REMINDER_SOURCE,
    tenant: definition.tenant,
    // The audit finds duplicate firings by looking for events with the same fingerprint.
    fingerprint: `${due.source.id} ${identityOf(due)}`,
    payload: {
      subject: definition.subject ?? undefined,
      data: definition.data ?? undefined,
      variables: { reminder },
      localTime: localTimeOf(due, defaultZone),
    },
    ...reachOf(definition, due.timer.userId),
  };
}

/**
 * Writes the events of claimed timers, records the firings and advances the timers, all in the caller's transaction.
 */
export async function fireClaimed(tx: Db, claimed: Timer[], { writer, log, traceId }: FiringTools) {
  const timers = withinWeight(claimed);
  const [times, sources, calendars] = await Promise.all([
    tx.query<{ now: number }>(sql`select ceil(${epochMs(sql`now()`)}) as now`),
    loadReminders(tx, timers),
    calendarsOf(tx, timers),
  ]);
  const { now } = only(times);
  const moved: Timer[] = [];
  const firings: DueFiring[] = [];
  for (const stored of timers) {
    if (firings.length >= MAX_BATCH_ENTRIES) break;
    const source = sources.get(stored.reminderId);
    if (!source) throw new Error('A timer has no reminder.');
    const timetable = timetableOf(stored, calendars);
    if (timetable instanceof Problem) {
      log.error(
        { reminder: source.name, cause: timetable.message },
        'Ended a reminder that can no longer fire',
      );
      moved.push(withNextFiring({ ...stored, snoozedUntil: null }, undefined, now));
      continue;
    }
    const timer = stored.newZone === null ? stored : replanned(stored, timetable, now);
    const taken = takeDue(timer, timetable, catchUpOf(source.definition, timer), now);
    moved.push(taken.timer);
    for (const entry of taken.entries) {
      const due = { timer, entry, source };
      // A one-off can be moved and then moved back to a time at which it has already fired. It must not fire twice.
      if (!source.recorded?.includes(identityOf(due))) firings.push(due);
    }
  }

  await skipNonMembers(tx, firings, now);
  const fired = firings.filter(({ entry }) => entry.outcome === 'fired');
  const defaultZone = fired.some(isInLocalTime) ? await loadDefaultZone(tx) : 'UTC';
  const written = await writer.write(
    tx,
    fired.map((due) => eventOf(due, traceId, defaultZone)),
  );
  fired.forEach((due, index) => (due.eventId = written[index]?.id));
  await recordFirings(tx, firings, traceId);
  await updateTimers(tx, moved, now + TIMER_WINDOW_MS);
  return firings.map((firing) => ({ entry: firing.entry, dueAt: dueAtOf(firing) }));
}
