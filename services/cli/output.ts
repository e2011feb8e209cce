import type { Command } from 'commander';
import { type ServerOptions, withServerOptions } from './api.js';

export interface OutputOptions {
  json?: boolean;
}
export type Options = ServerOptions & OutputOptions;
type Cell = string | number | null | undefined;

export const withJson = (command: Command) => command.option('--json', 'print JSON, for scripts');
export const serverCommand = (parent: Command, name: string, isDefault = false) =>
  withJson(withServerOptions(parent.command(name, { isDefault })));

/** Names and providers' answers come from outside, and must not move the cursor or recolour the terminal. */
export const plain = (text: Cell) => String(text ?? '-').replace(/\p{Cc}+/gu, ' ');

// Chinese, Japanese and Korean characters take two columns.
const widthOf = (text: string) =>
  text.length + (text.match(/[\u2e80-\ua4cf\uac00-\ud7a3\uff01-\uff60]/g)?.length ?? 0);

export function table<Row>(rows: Row[], columns: Record<string, (row: Row) => Cell>): string {
  const headings = Object.keys(columns).map((heading) => heading.toUpperCase());
  const lines = [headings, ...rows.map((row) => Object.values(columns).map((cell) => plain(cell(row))))];
  const widths = headings.map((_, index) =>
    lines.reduce((most, line) => Math.max(most, widthOf(line[index] ?? '')), 0),
  );
  return lines
    .map((line) =>
      line
        .map((cell, index) => cell + ' '.repeat((widths[index] ?? 0) - widthOf(cell)))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

/** Prints the value as JSON if that was asked for, and else the text. */
export function print({ json }: OutputOptions, value: unknown, text: () => string): void {
  console.log(json ? JSON.stringify(value, null, 2) : text());
}

/** A query string of the fields that have a value. */
export const queryOf = (fields: Record<string, string | undefined>) =>
  new URLSearchParams(
    Object.entries(fields).filter((entry): entry is [string, string] => entry[1] !== undefined),
  ).toString();
