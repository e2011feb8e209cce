import { z } from 'zod';
import { yearOf } from '#libs/calendars/calendars';
import { calendarDay, type CalendarImportOptions } from '#libs/contracts/calendars';
import { invalidField, Problem } from '#libs/contracts/problem';
import { parseJson, validated } from '#libs/http/body';
import { UploadDecoder } from '#libs/tabular/upload-decoder';
import { type CalendarFile, DayCollector } from './calendar-file.js';
import { readCsvDays } from './read-csv-days.js';

const MAX_DAYS_IN_YEAR_FILE = 400;

const yearFile = z.looseObject({
  year: z.int().min(1900).max(9999),
  days: z.array(z.looseObject(calendarDay.shape)).max(MAX_DAYS_IN_YEAR_FILE),
});

function readYearFile(text: string): CalendarFile {
  const { year, days } = validated(yearFile, parseJson(Buffer.from(text)));
  const collector = new DayCollector();
  days.forEach((day, index) => {
    // The New Year holiday can start in the December before.
    if (yearOf(day.date) === year || day.date.startsWith(`${year - 1}-12`))
      collector.add(`days.${index}`, day);
    else collector.refuse(`days.${index}.date`, `is not in ${year}`);
  });
  return { format: 'holiday-cn', year, days: collector.finish(), warnings: [] };
}

async function readByContent(
  bytes: Buffer,
  options: CalendarImportOptions,
  now: number,
): Promise<CalendarFile> {
  const decoder = new UploadDecoder(options.encoding);
  const text = (decoder.write(bytes) + decoder.end().text).trim();
  if (text === '') return { format: 'csv', days: [], warnings: [] };
  if (/^[{[]/.test(text)) return readYearFile(text);
  if (text.startsWith('<')) throw invalidField('body', 'is a web page or XML, not a calendar');
  if (!/^BEGIN:VCALENDAR/i.test(text)) return readCsvDays(bytes, options);
  if (/[\0\ufffd]/.test(text))
    throw invalidField('body', 'is not valid text; save it as UTF-8, or set encoding');
  const { readIcalendar } = await import('./read-icalendar.js');
  const lines = text.split(/\r\n?|\n/);
  // A space before a fold is part of the value. Any other at a line's end was left by an editor.
  const tidied = lines.map((line, index) => (/^[ \t]/.test(lines[index + 1] ?? '') ? line : line.trimEnd()));
  return readIcalendar(tidied.join('\n'), now);
}

/** The format is told from the content, since mirrors and tools label these files in every way. */
export async function readCalendarFile(bytes: Buffer, options: CalendarImportOptions, now: number) {
  const file = await readByContent(bytes, options, now);
  if (file.days.length > 0) return file;
  const detail =
    file.year === undefined
      ? 'The file lists no days.'
      : `The file lists no days, so the holidays of ${file.year} had not been announced when it was made.`;
  throw new Problem(400, 'empty_calendar', [detail, ...file.warnings].join(' '));
}
