import type { CalendarImportOptions } from '#libs/contracts/calendars';
import { parseDay } from '#libs/schedule/wall-time';
import { readBoolean, type Reading, refuse } from '#libs/tabular/cells';
import type { Columns } from '#libs/tabular/columns';
import { readDate } from '#libs/tabular/date-cells';
import { quoted } from '#libs/tabular/problems';
import { readCsv } from '#libs/tabular/read-csv';
import type { Row } from '#libs/tabular/rows';
import { type CalendarFile, DayCollector } from './calendar-file.js';

type Name = 'date' | 'endDate' | 'isOffDay' | 'isWorkday' | 'holiday' | 'name';

const COLUMNS: Columns<Name> = {
  date: { required: true, aliases: ['startDate', 'start', 'from', 'holidayDate', '日期', '开始日期'] },
  endDate: { aliases: ['end', 'to', 'until', '结束日期'] },
  isOffDay: {
    aliases: [
      'offDay',
      'off',
      'dayOff',
      'isDayOff',
      'isHoliday',
      'type',
      'kind',
      '是否放假',
      '是否休息',
      '放假',
      '类型',
    ],
  },
  isWorkday: { aliases: ['workday', 'workingDay', '是否上班', '是否工作日', '上班', '工作日'] },
  // Some files keep the name under this header, and others a yes or no.
  holiday: { aliases: ['节假日'] },
  name: { aliases: ['holidayName', 'title', 'summary', '名称', '节日', '节日名称'] },
};

const OFF_WORDS =
  /^(off|day ?off|off ?day|(public |bank )?holiday|休|休息日?|放假|假期|节假日|法定节?假日)$/i;
const WORK_WORDS = /^(work|work(ing)? ?day|make-?up( (work)?day)?|班|上班|补班|调休上班|工作日)$/i;

/** Whether the cell says that the day is off. `yes` is what a plain yes means in its column. */
function readIsOff(cell: string, yes: boolean): Reading<boolean> {
  if (OFF_WORDS.test(cell)) return { value: true };
  if (WORK_WORDS.test(cell)) return { value: false };
  const { value } = readBoolean(cell);
  if (value !== undefined) return { value: value === yes };
  return refuse(cell, 'does not say whether the day is off; write true or false, or holiday or workday');
}

function meaningOf({ values, extra }: Row<Name, string>): Reading<{ isOffDay: boolean; name?: string }> {
  const { isOffDay, isWorkday, holiday = '' } = values;
  const holidayIsFlag = readBoolean(holiday).value !== undefined;
  const name = values.name || (holidayIsFlag ? undefined : holiday);
  const readings = [
    ...(isOffDay === undefined ? [] : [readIsOff(isOffDay, true)]),
    ...(isWorkday === undefined ? [] : [readIsOff(isWorkday, false)]),
    ...(holidayIsFlag ? [readIsOff(holiday, true)] : []),
  ];
  const cause = readings.find((reading) => reading.cause)?.cause;
  if (cause) return { cause };
  const [first] = readings;
  if (readings.some(({ value }) => value !== first?.value))
    return { cause: 'is both a day off and a workday' };
  if (first) return { value: { isOffDay: first.value === true, name } };
  // A bare list is a list of holidays, unless something in it seems to say otherwise.
  const [header] = Object.entries(extra).find(([, cell]) => readIsOff(cell, true).value === false) ?? [];
  if (header)
    return { cause: `the column ${quoted(header)} seems to say whether the day is off; name it isOffDay` };
  if (/补班|上班/.test(name ?? '')) return { cause: 'seems to be a workday; add a column isOffDay' };
  return { value: { isOffDay: true, name } };
}

export async function readCsvDays(bytes: Buffer, options: CalendarImportOptions): Promise<CalendarFile> {
  const collector = new DayCollector();
  const ignored = new Set<string>();
  for await (const { rows, rejected } of readCsv([bytes], COLUMNS, options)) {
    for (const { line, message } of rejected) collector.refuse(`line ${line}`, message);
    for (const row of rows) {
      const place = `line ${row.line}`;
      for (const header of Object.keys(row.extra)) ignored.add(header);
      const first = readDate(row.values.date ?? '', options.dateOrder);
      const last = row.values.endDate ? readDate(row.values.endDate, options.dateOrder) : first;
      const meaning = meaningOf(row);
      if (first.value && last.value && meaning.value) {
        const length = parseDay(last.value) - parseDay(first.value) + 1;
        collector.add(place, { date: first.value, ...meaning.value }, length);
      } else collector.refuse(place, first.cause ?? last.cause ?? meaning.cause ?? 'cannot be read');
    }
  }
  const warnings =
    ignored.size > 0 ? [`These columns were not used: ${[...ignored].map(quoted).join(', ')}.`] : [];
  return { format: 'csv', days: collector.finish(), warnings };
}
