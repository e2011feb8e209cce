import { ColumnIndex, type Columns } from './columns.js';
import { delimiterNamed, findHeader, type Header, HEADER_SEARCH_LINES } from './csv-header.js';
import { cleanCell, type CsvRecord, endsInQuote, RecordScanner } from './csv-records.js';
import { type ByteSource, type Line, readLines } from './lines.js';
import { cutOff } from './problems.js';
import {
  type Batch,
  type Emit,
  type LineParser,
  parseInBatches,
  type ReadOptions,
  type Rejection,
  type Row,
} from './rows.js';

export interface CsvOptions extends ReadOptions {
  /** One character, or comma, semicolon, tab or pipe. Told from the header when not given. */
  delimiter?: string | undefined;
}

function rowOf<Name extends string>(
  record: CsvRecord,
  { columns }: Header<Name>,
  required: Name[],
): Row<Name, string> | Rejection | undefined {
  const { line, damage } = record;
  if (endsInQuote(record)) throw cutOff(`a quoted cell on line ${line}`);
  if (damage) return { line, message: damage };
  const cells = record.cells.map(cleanCell);
  const filled = cells.findLastIndex(Boolean) + 1;
  if (filled === 0) return undefined;
  if (filled > columns.length) {
    const counts = `has ${filled} cells, but the header has ${columns.length}`;
    return { line, message: `${counts}; put quotes round a value that contains the delimiter` };
  }
  // Some programs leave out a row's last empty cells, so a short row is refused only if it may be a fragment.
  if (cells.length < columns.length) {
    if (!record.terminated) throw cutOff(`line ${line}, after ${cells.length} of ${columns.length} cells`);
    // A footer, or a row with another delimiter, must not become an id.
    if (cells.length === 1) return { line, message: `has 1 cell, but the header has ${columns.length}` };
    if (record.suspect)
      return { line, message: 'has too few cells, and follows a quote that is never closed' };
  }
  // Files that were joined repeat their header.
  if (columns.every(({ title }, index) => title === cells[index])) return undefined;

  const row: Row<Name, string> = { line, values: {}, extra: {} };
  columns.forEach(({ title, name }, index) => {
    const cell = cells[index] ?? '';
    if (name) row.values[name] = cell;
    else if (title) row.extra[title] = cell;
    else if (cell) row.extra[`column ${index + 1}`] = cell;
  });
  const empty = required.find((name) => row.values[name] === '');
  return empty ? { line, message: `${empty}: is required` } : row;
}

function csvParser<Name extends string>(
  wanted: ColumnIndex<Name>,
  delimiter: string | undefined,
  emit: Emit<Name, string>,
): LineParser {
  const top: Line[] = [];
  let body: RecordScanner | undefined;

  function startBody(): RecordScanner {
    const header = findHeader(top, wanted, delimiter);
    const scanner = new RecordScanner(header.delimiter, (record) => {
      const outcome = rowOf(record, header, wanted.required);
      if (outcome) emit(outcome);
    });
    for (const line of top.splice(0)) if (line.number > header.lastLine) scanner.push(line);
    return scanner;
  }

  return {
    push(line) {
      if (body) body.push(line);
      else if (top.push(line) === HEADER_SEARCH_LINES) body = startBody();
    },
    end: () => (body ?? startBody()).end(),
  };
}

/**
 * Streams a CSV upload as batches of rows and rejections. A fault of the whole file throws a Problem; one of
 * encoding, or an upload that is cut off, can come after some batches.
 */
export function readCsv<Name extends string>(
  source: ByteSource,
  columns: Columns<Name>,
  options: CsvOptions = {},
): AsyncGenerator<Batch<Name, string>> {
  const createParser = (emit: Emit<Name, string>) => {
    const delimiter = options.delimiter === undefined ? undefined : delimiterNamed(options.delimiter);
    return csvParser(new ColumnIndex(columns), delimiter, emit);
  };
  return parseInBatches(readLines(source, options.encoding), createParser, options.batchSize);
}
