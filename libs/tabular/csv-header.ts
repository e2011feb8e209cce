import { invalidField } from '#libs/contracts/problem';
import { type ColumnIndex, MAX_COLUMNS } from './columns.js';
import { cleanCell, type CsvRecord, RecordScanner } from './csv-records.js';
import type { Line } from './lines.js';
import { badHeader, quoted } from './problems.js';

export const HEADER_SEARCH_LINES = 100;
const DELIMITERS = [',', ';', '\t', '|'];
const DELIMITER_NAMES = new Map(
  Object.entries({ comma: ',', semicolon: ';', tab: '\t', '\\t': '\t', pipe: '|' }),
);

export interface Header<Name extends string> {
  delimiter: string;
  lastLine: number;
  /** One for each cell, up to the last that has a title. */
  columns: { title: string; name: Name | undefined }[];
}

export function delimiterNamed(given: string): string {
  const delimiter = DELIMITER_NAMES.get(given.toLowerCase()) ?? given;
  if (/^[^"\r\n\p{L}\p{N}]$/u.test(delimiter) && delimiter.length === 1) return delimiter;
  throw invalidField('delimiter', 'must be comma, semicolon, tab, pipe or one punctuation character');
}

function declaredDelimiter(lines: Line[]): string | undefined {
  const first = lines.find(({ text }) => text.trim() !== '');
  return /^\s*"?sep=([^"\w])"?[,;\s]*$/i.exec(first?.text ?? '')?.[1];
}

function recordsOf(lines: Line[], delimiter: string): CsvRecord[] {
  const records: CsvRecord[] = [];
  const scanner = new RecordScanner(delimiter, (record) => records.push(record));
  for (const line of lines) scanner.push(line);
  scanner.end();
  return records;
}

function checkTitles<Name extends string>({ columns, lastLine }: Header<Name>): void {
  const refuse = (fault: string) => badHeader('invalid_header', `The header on line ${lastLine} ${fault}.`);
  if (columns.length > MAX_COLUMNS) throw refuse(`has more than ${MAX_COLUMNS} columns; remove some`);
  const seen = new Map<string, string>();
  for (const { title, name } of columns) {
    if (title === '') continue;
    if (title === '__proto__') throw refuse('has a column named __proto__; rename it');
    const earlier = seen.get(name ?? title);
    if (earlier !== undefined) {
      throw refuse(`has one column twice, as ${quoted(earlier)} and ${quoted(title)}; remove or rename one`);
    }
    seen.set(name ?? title, title);
  }
}

/** The row and delimiter that name the most wanted columns. What stands above that row is a title. */
export function findHeader<Name extends string>(
  lines: Line[],
  wanted: ColumnIndex<Name>,
  givenDelimiter: string | undefined,
): Header<Name> {
  const fixed = givenDelimiter ?? declaredDelimiter(lines);
  let best: { header: Header<Name>; score: number; missing: Name[]; damage: string | undefined } | undefined;
  for (const delimiter of fixed ? [fixed] : DELIMITERS) {
    for (const { cells, lastLine, damage } of recordsOf(lines, delimiter)) {
      const titles = cells.map(cleanCell);
      const width = Math.min(titles.findLastIndex(Boolean), MAX_COLUMNS) + 1;
      const columns = titles.slice(0, width).map((title) => ({ title, name: wanted.nameOf(title) }));
      const found = new Set(columns.flatMap(({ name }) => name ?? []));
      const missing = wanted.required.filter((name) => !found.has(name));
      const score = found.size + (missing.length === 0 ? wanted.names.length : 0);
      if (found.size > 0 && score > (best?.score ?? 0)) {
        best = { header: { delimiter, lastLine, columns }, score, missing, damage };
      }
    }
  }
  if (!best) {
    const first = lines.find(({ text, damage }) => text.trim() !== '' || damage);
    const seen = first
      ? `No header was found: line ${first.number} ${first.damage ?? `is ${quoted(first.text)}`}`
      : 'The file is empty';
    throw badHeader(
      'missing_header',
      `${seen}. Start the file with a row of column names, such as ${wanted.names.join(',')}.`,
    );
  }
  const { header, missing, damage } = best;
  if (damage) throw badHeader('invalid_header', `The header on line ${header.lastLine} ${damage}.`);
  if (missing.length > 0) {
    const titles = header.columns.slice(0, 20).map(({ title }) => quoted(title));
    throw badHeader(
      'missing_column',
      `The header on line ${header.lastLine} has no ${missing.join(' or ')} column. Add it, or rename one of ${titles.join(', ')}.`,
    );
  }
  checkTitles(header);
  return header;
}
