import { hash } from 'node:crypto';
import { eq, sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { type Db, texts } from '#libs/db/database';
import { calendars } from '#libs/db/schema/calendars';
import { distinct } from '#libs/runtime/collections';
import { CHINA_CALENDAR_DATA } from '#libs/schedule/china-calendar';
import { type CalendarDay, WorkdayCalendar } from '#libs/schedule/workday-calendar';

export const CHINA = 'cn';

export type StoredCalendar = typeof calendars.$inferSelect;
export type CalendarContent = Pick<StoredCalendar, 'key' | 'weekend' | 'days' | 'imported' | 'sourceUrls'>;
export type CalendarsByKey = ReadonlyMap<string, WorkdayCalendar>;

export const yearOf = (date: string) => Number(date.slice(0, 4));

/** A New Year holiday can start in late December, which says nothing about the rest of that year. */
function yearsCoveredBy(days: readonly CalendarDay[]): number[] {
  const touched = new Set(days.map(({ date }) => yearOf(date)));
  const leadsIn = (date: string) => date.slice(5) >= '12-28' && touched.has(yearOf(date) + 1);
  return days.filter(({ date }) => !leadsIn(date)).map(({ date }) => yearOf(date));
}

/** Each layer wins over those before: bundled data, whole years in order, uploaded days, the calendar's own days. */
export function layersOf({ key, weekend, days, imported, sourceUrls }: CalendarContent) {
  const bundled = key === CHINA ? CHINA_CALENDAR_DATA : { days: [], knownYears: [] };
  // A bundled day in December belongs to the next year's notice.
  const isReplaced = (date: string) => yearOf(date) + Number(date.slice(5, 7) === '12') in imported.years;
  const layered = [
    ...bundled.days.filter(({ date }) => !isReplaced(date)),
    ...Object.values(imported.years).flat(),
    ...imported.days,
    ...days,
  ];
  // Where the national days come from elsewhere, a company's own day off must not hide that they are missing.
  const ownDaysAreExtra = key === CHINA || sourceUrls.length > 0;
  const years = distinct([
    ...bundled.knownYears,
    ...Object.keys(imported.years).map(Number),
    ...yearsCoveredBy(imported.days),
    ...yearsCoveredBy(
      ownDaysAreExtra ? days.filter(({ date }) => key === CHINA && date.endsWith('-10-01')) : days,
    ),
  ]).sort();
  return {
    weekend,
    days: [...new Map(layered.map((day) => [day.date, day])).values()].sort((a, b) =>
      a.date < b.date ? -1 : 1,
    ),
    knownYears: years.length > 0 || sourceUrls.length > 0 ? years : undefined,
  };
}

export const versionOf = (content: CalendarContent) =>
  hash('sha256', JSON.stringify(layersOf(content)), 'base64url');

export async function findCalendar(db: Db, key: string): Promise<StoredCalendar | undefined> {
  const [stored] = await db.orm.select().from(calendars).where(eq(calendars.key, key));
  return stored;
}

// Compiled schedules are shared by calendar object, so each version is built once.
const built = new LRUCache<string, WorkdayCalendar>({ max: 200 });

/**
 * The calendars as they are now; a key that names none is left out.
 * @param hold Keeps them from changing until the transaction ends, so that a change cannot overlook its timers.
 */
export async function loadCalendars(
  db: Db,
  keys: (string | undefined)[],
  hold = false,
): Promise<CalendarsByKey> {
  const wanted = distinct(keys).filter((key) => key !== undefined);
  const loaded = new Map<string, WorkdayCalendar>();
  if (wanted.length === 0) return loaded;
  const versions = await db.query<{ key: string; version: string }>(
    sql`select key, version from calendars where key = any(${texts(wanted)}) order by key ${hold ? sql`for key share` : sql``}`,
  );
  for (const { key, version } of versions) {
    let calendar = built.get(version);
    if (!calendar) {
      const stored = await findCalendar(db, key);
      if (!stored) continue;
      built.set(stored.version, (calendar = new WorkdayCalendar(layersOf(stored))));
    }
    loaded.set(key, calendar);
  }
  return loaded;
}
