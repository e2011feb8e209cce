import { MAX_COLUMNS } from './columns.js';
import { type Line, MAX_ROW_CHARS } from './lines.js';

const UNCLOSED_QUOTE = 'has a quote that is never closed';
const STRAY_QUOTE = 'has a stray quote; put the cell in quotes and double each quote inside it';
const TOO_WIDE = `has more than ${MAX_COLUMNS} cells`;

export interface CsvRecord {
  line: number;
  lastLine: number;
  cells: string[];
  damage: string | undefined;
  terminated: boolean;
  /** It follows a quote that was never closed, so it may be a piece of that cell instead of a row. */
  suspect: boolean;
}

/**
 * Joins lines into records. When a quote swallows later lines and then proves stray, only its own line is
 * given up and the others are read again. csv-parse cannot go back, and loses those rows.
 */
export class RecordScanner {
  private cells: string[] = [];
  private openCell: string | undefined;
  private lines: Line[] = [];
  private chars = 0;
  private suspectThrough = 0;
  /** Lines to read again, the next one last. */
  private readonly again: Line[] = [];

  constructor(
    private readonly delimiter: string,
    private readonly emit: (record: CsvRecord) => void,
  ) {}

  push(line: Line): void {
    this.take(line);
    this.drain();
  }

  end(): void {
    while (this.lines.length > 0) {
      this.abandon(UNCLOSED_QUOTE);
      this.drain();
    }
  }

  private drain(): void {
    for (let line = this.again.pop(); line; line = this.again.pop()) this.take(line);
  }

  private take(line: Line): void {
    const continues = this.lines.length > 0;
    if (!continues && !line.text.includes('"')) {
      this.finish(line, line, line.text.split(this.delimiter), line.damage);
      return;
    }
    this.lines.push(line);
    this.chars += line.text.length + 1;
    const fault = this.scan(line.text);
    if (fault) return this.abandon(continues ? UNCLOSED_QUOTE : fault);
    if (continues && this.chars > MAX_ROW_CHARS) {
      return this.abandon(`has a quote that is not closed within ${MAX_ROW_CHARS} characters`);
    }
    if (this.openCell !== undefined) return;
    this.finish(this.lines[0] ?? line, line, this.cells, this.lines.find(({ damage }) => damage)?.damage);
    this.reset();
  }

  /** Adds a line's cells to the record, and gives the fault that stopped it, if any. */
  private scan(text: string): string | undefined {
    for (let at = 0; this.cells.length <= MAX_COLUMNS;) {
      if (this.openCell === undefined) {
        const end = this.cellEnd(text, at);
        const cell = text.slice(at, end);
        const quote = cell.indexOf('"');
        if (quote < 0 || !/^\s*=?$/.test(cell.slice(0, quote))) {
          // Paired quotes inside a bare cell, as in Robert "Bob" Lee, are only text.
          if (quote >= 0 && cell.split('"').length % 2 === 0) return STRAY_QUOTE;
          this.cells.push(cell);
          if (end === text.length) return undefined;
          at = end + 1;
          continue;
        }
        this.openCell = '';
        at += quote + 1;
      }
      let close = text.indexOf('"', at);
      while (close >= 0 && text[close + 1] === '"') close = text.indexOf('"', close + 2);
      this.openCell += text.slice(at, close < 0 ? undefined : close).replaceAll('""', '"');
      if (close < 0) {
        this.openCell += '\n';
        return undefined;
      }
      const end = this.cellEnd(text, close + 1);
      if (text.slice(close + 1, end).trim() !== '') return STRAY_QUOTE;
      this.cells.push(this.openCell);
      this.openCell = undefined;
      if (end === text.length) return undefined;
      at = end + 1;
    }
    // Spreadsheets pad rows with empty cells, which cost nothing to ignore.
    const isPadded = this.openCell === undefined && this.lines.length === 1 && this.cells.at(-1) === '';
    return isPadded && text.split(this.delimiter).slice(MAX_COLUMNS).join('') === '' ? undefined : TOO_WIDE;
  }

  private cellEnd(text: string, from: number): number {
    const end = text.indexOf(this.delimiter, from);
    return end < 0 ? text.length : end;
  }

  private abandon(fault: string): void {
    const [first, ...swallowed] = this.lines;
    this.reset();
    if (!first) return;
    this.finish(first, first, [], first.damage ?? fault);
    this.suspectThrough = Math.max(this.suspectThrough, swallowed.at(-1)?.number ?? 0);
    for (const line of swallowed.reverse()) this.again.push(line);
  }

  private finish(first: Line, last: Line, cells: string[], damage: string | undefined): void {
    const { number: lastLine, terminated } = last;
    const suspect = first.number <= this.suspectThrough;
    this.emit({ line: first.number, lastLine, cells, damage, terminated, suspect });
  }

  private reset(): void {
    this.cells = [];
    this.openCell = undefined;
    this.lines = [];
    this.chars = 0;
  }
}

/** Whether the upload stops inside a quoted cell. */
export const endsInQuote = ({ terminated, damage }: CsvRecord) => !terminated && damage === UNCLOSED_QUOTE;

/** A cell without the spaces round it, and without the wrappers that keep a spreadsheet from changing it. */
export function cleanCell(raw: string): string {
  const cell = raw.trim();
  if (cell.startsWith('=')) return /^="([^"]*)"$/.exec(cell)?.[1]?.trim() ?? cell;
  return cell.startsWith("'") && /^'+\s*[=+\-@＝＋－＠]/.test(cell) ? cell.slice(1).trim() : cell;
}
