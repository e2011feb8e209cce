import type { CalendarDayInput } from '#libs/contracts/calendars';
import { MAX_CALENDAR_DAYS } from '#libs/contracts/calendars';
import { type FieldError, invalidInput, tooLarge } from '#libs/contracts/problem';
import { DAY_MS, formatWall, parseDay } from '#libs/schedule/wall-time';

const MAX_REPORTED_FAULTS = 20;
const MAX_SPAN_DAYS = 366;
const MAX_NAME_LENGTH = 255;

export interface CalendarFile {
  format: 'holiday-cn' | 'icalendar' | 'csv';
  /** Set when the file is all there is to say about one year. */
  year?: number;
  days: CalendarDayInput[];
  warnings: string[];
}

const dateOf = (day: number) => formatWall(day * DAY_MS).slice(0, 10);

/** Gathers a file's days, and its faults with where they are. Any fault refuses the whole file. */
export class DayCollector {
  private readonly days = new Map<string, { day: CalendarDayInput; place: string }>();
  private readonly faults: FieldError[] = [];
  private added = 0;

  refuse(place: string, message: string): void {
    if (this.faults.push({ path: place, message }) >= MAX_REPORTED_FAULTS) throw invalidInput(this.faults);
  }

  add(place: string, { date, isOffDay, name }: CalendarDayInput, length = 1): void {
    if (length < 1) return this.refuse(place, 'ends before it starts');
    if (length > MAX_SPAN_DAYS) return this.refuse(place, `lasts more than ${MAX_SPAN_DAYS} days`);
    if ((this.added += length) > MAX_CALENDAR_DAYS)
      throw tooLarge('body', `has more than ${MAX_CALENDAR_DAYS} days`);
    const label = name?.trim().slice(0, MAX_NAME_LENGTH).toWellFormed() || null;
    for (let offset = 0; offset < length; offset++) {
      const day = { date: dateOf(parseDay(date) + offset), isOffDay, name: label };
      const earlier = this.days.get(day.date);
      if (!earlier) this.days.set(day.date, { day, place });
      else if (earlier.day.isOffDay !== isOffDay)
        this.refuse(
          place,
          `makes ${day.date} ${isOffDay ? 'a day off' : 'a workday'}, but ${earlier.place} says otherwise`,
        );
    }
  }

  finish(): CalendarDayInput[] {
    if (this.faults.length > 0) throw invalidInput(this.faults);
    return [...this.days.values()].map(({ day }) => day);
  }
}
