import { setImmediate } from 'node:timers/promises';
import ICAL from 'ical.js';
import { durationMs } from '#libs/contracts/durations';
import { invalidField, Problem } from '#libs/contracts/problem';
import { calendarDate } from '#libs/contracts/schedules';
import { errorMessage } from '#libs/runtime/errors';
import { compileSchedule } from '#libs/schedule/compile';
import { DAY_MS, parseDay } from '#libs/schedule/wall-time';
import { quoted } from '#libs/tabular/problems';
import { type CalendarFile, DayCollector } from './calendar-file.js';

type Event = InstanceType<typeof ICAL.Component>;

/** How far ahead a repeating holiday is written out. */
const REPEATS_AHEAD_MS = durationMs('3660d');
const MAX_REPEATS = 2000;
const MAX_REPEATING_EVENTS = 200;
const WORKDAY_TITLE =
  /补班|補班|補行上班|上班|[(（[【]班[)）\]】]|(?<!non-)\b(work(ing)? ?day|make-?up (work ?)?day)\b/i;
// Apple's and Google's holiday feeds also list days that are merely observed.
const APPLE_KIND = 'x-apple-special-day';
const OBSERVANCE = /^(observance|节庆|節慶)/i;

/** As written, because the library's own dates roll 30 February over into March. */
const valuesOf = (event: Event, name: string) =>
  event.getAllProperties(name).flatMap((property) => (property.toJSON() as unknown[]).slice(3).map(String));
const valueOf = (event: Event, name: string) => valuesOf(event, name)[0] ?? '';
const datePart = (value: string) => value.slice(0, 10);
const timePart = (value: string) => /T(\d\d:\d\d)/.exec(value)?.[1] ?? '00:00';

function eventsIn(text: string): Event[] {
  try {
    const parsed = ICAL.parse(text) as unknown[];
    const calendars = typeof parsed[0] === 'string' ? [parsed] : (parsed as unknown[][]);
    return calendars.flatMap((calendar) => new ICAL.Component(calendar).getAllSubcomponents('vevent'));
  } catch (error) {
    // The library trips over some damage, and then its message is about its own code.
    const cause = error instanceof TypeError ? 'a line or a rule in it is malformed' : errorMessage(error);
    throw invalidField('body', `is not whole, valid iCalendar: ${cause.slice(0, 200)}`);
  }
}

/** In days. An end at midnight is not part of the event. */
function lengthOf(event: Event, start: string): number {
  const [end, duration] = [valueOf(event, 'dtend'), valueOf(event, 'duration')];
  if (!end)
    return duration ? Math.ceil((ICAL.Duration.fromString(duration).toSeconds() * 1000) / DAY_MS) || 1 : 1;
  const days = parseDay(datePart(end)) - parseDay(datePart(start));
  return days === 0 ? 1 : days + Number(timePart(end) !== '00:00');
}

function startsOf(event: Event, start: string, now: number): string[] {
  const rule = event.getFirstProperty('rrule')?.toICALString();
  const extra = valuesOf(event, 'rdate').map(datePart);
  if (!rule) return [start, ...extra];
  const timetable = compileSchedule(
    { rrule: rule.replace(/\r\n /g, ''), start, timezone: 'UTC' },
    { path: [] },
  );
  if (timetable instanceof Problem) throw timetable;
  const through = new Date(now + REPEATS_AHEAD_MS);
  const repeats = timetable.between(new Date(parseDay(start) * DAY_MS - 1), through, MAX_REPEATS + 1);
  if (repeats.length > MAX_REPEATS) throw new Error(`repeats more than ${MAX_REPEATS} times`);
  return [start, ...repeats.map(({ local }) => datePart(local)), ...extra];
}

/** Each whole-day event is a day off, unless its title or its feed's own mark says that it is a workday. */
export async function readIcalendar(text: string, now: number): Promise<CalendarFile> {
  const events = eventsIn(text);
  if (events.filter((event) => event.hasProperty('rrule')).length > MAX_REPEATING_EVENTS)
    throw invalidField('body', `has more than ${MAX_REPEATING_EVENTS} repeating events`);
  const marksKinds = events.some((event) => event.hasProperty(APPLE_KIND));
  const moved = new Set(
    events.map((event) => `${valueOf(event, 'uid')} ${datePart(valueOf(event, 'recurrence-id'))}`),
  );
  const collector = new DayCollector();
  let passedOver = 0;
  for (const [index, event] of events.entries()) {
    const name = valueOf(event, 'summary');
    const place = `event ${index + 1} (${quoted(name)})`;
    const [start, end, kind] = [
      valueOf(event, 'dtstart'),
      valueOf(event, 'dtend'),
      valueOf(event, APPLE_KIND),
    ];
    const isOffDay = kind ? kind !== 'ALTERNATE-WORKDAY' : !WORKDAY_TITLE.test(name);
    const isWholeDay = timePart(start) === '00:00' && ['00:00', '23:59'].includes(timePart(end));
    const isObserved = marksKinds ? !kind : OBSERVANCE.test(valueOf(event, 'description'));
    if (/^cancelled$/i.test(valueOf(event, 'status')) || (isOffDay && (isObserved || !isWholeDay))) {
      passedOver++;
      continue;
    }
    const dates = [start, ...(end ? [end] : []), ...valuesOf(event, 'rdate')].map(datePart);
    const unreal = dates.find((date) => !calendarDate.safeParse(date).success);
    if (unreal !== undefined) {
      collector.refuse(place, unreal ? `${quoted(unreal)} is not a date that exists` : 'has no DTSTART');
      continue;
    }
    let starts: string[], length: number;
    try {
      [starts, length] = [startsOf(event, datePart(start), now), lengthOf(event, start)];
    } catch (error) {
      collector.refuse(place, errorMessage(error));
      continue;
    }
    const excepted = new Set(valuesOf(event, 'exdate').map(datePart));
    const isMoved = (date: string) =>
      !event.hasProperty('recurrence-id') && moved.has(`${valueOf(event, 'uid')} ${date}`);
    for (const date of new Set(starts))
      if (!excepted.has(date) && !isMoved(date)) collector.add(place, { date, isOffDay, name }, length);
    if (starts.length > 1) await setImmediate();
  }
  const warnings =
    passedOver > 0 ? [`Events left out as cancelled, merely observed or not whole days: ${passedOver}.`] : [];
  return { format: 'icalendar', days: collector.finish(), warnings };
}
