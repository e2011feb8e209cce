import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Request, Response } from 'express';
import { z } from 'zod';
import {
  MAX_BATCH_BYTES,
  MAX_BATCH_ENTRIES,
  MAX_EVENT_BYTES,
  MAX_NESTING,
} from '#libs/platform/contracts/primitives';
import { invalidField, Problem, tooLarge } from '#libs/platform/contracts/problem';
import { validate } from '#libs/platform/contracts/validation';
import { jsonBytes } from '#libs/platform/runtime/collections';
import { Admission } from './admission.js';
import { jsonTextOf, nestingProblem, overLimit, parseText, readBytes, validated } from './body.js';
import { Outliner, type Span, withoutSpans } from './json-outline.js';

/** Other requests get a turn after this much work on a batch. */
const TURN_MS = 10;
/** The outline reads this many characters between two looks at the clock, which takes about a millisecond. */
const STRETCH = 100_000;
/** The most brackets and commas allowed outside the entries. It is far more than a full batch needs. */
const MAX_OUTER_MARKS = 10 * MAX_BATCH_ENTRIES;
/**
 * An entry's size is measured as it would be stored, where `1e15` or a control character takes more bytes than were
 * sent. This is the most that one character can grow to.
 */
const MOST_BYTES_PER_CHARACTER = 6;

export interface BatchShape<Schema extends z.ZodType> {
  /** The body is `{<field>: [...]}`. Without a field it is the list itself. */
  field?: string;
  entry: Schema;
  /** What the list should hold, for the error message when a body without a field is not a list. */
  listOf?: string;
  /** Changes an entry before it is validated. */
  prepare?: ((entry: unknown) => unknown) | undefined;
}

function listIn(body: unknown, { field, listOf = 'entries' }: BatchShape<z.ZodType>): unknown[] {
  if (field === undefined) {
    if (!Array.isArray(body)) throw invalidField('body', `must be a list of ${listOf}`);
    return body;
  }
  const list = (body as Record<string, unknown> | null)?.[field];
  if (!Array.isArray(list) || Object.keys(body as object).length > 1)
    validated(z.strictObject({ [field]: z.array(z.unknown()) }), body);
  return list as unknown[];
}

/** An entry that is sure to be refused for its nesting or its size is not parsed at all. */
const isParsed = ({ tooDeepAt, marks }: Span) => tooDeepAt === undefined && marks <= MAX_EVENT_BYTES;

/** Parses and validates the entries one by one, with pauses, so that a large batch does not block other requests. */
export async function parseBatch<Schema extends z.ZodType>(
  bytes: Buffer,
  shape: BatchShape<Schema>,
  waitForRoom?: (marks: number) => Promise<void>,
): Promise<(z.output<Schema> | Problem)[]> {
  const { field, entry: schema, prepare = (entry: unknown) => entry } = shape;
  const tooMany = () => tooLarge(field ?? 'body', `a batch takes at most ${MAX_BATCH_ENTRIES} entries`);
  let turnEndsAt = performance.now() + TURN_MS;
  const isTurnOver = () => performance.now() > turnEndsAt;
  async function pause(): Promise<void> {
    await nextTurn();
    turnEndsAt = performance.now() + TURN_MS;
  }

  const text = jsonTextOf(bytes);
  const outliner = new Outliner(text, field === undefined ? 1 : 2, MAX_NESTING, MAX_OUTER_MARKS);
  do if (isTurnOver()) await pause();
  while (outliner.advance(STRETCH));
  const { spans, outerMarks } = outliner;
  if (outerMarks > MAX_OUTER_MARKS) throw tooMany();
  const outer = listIn(parseText(withoutSpans(text, spans)), shape);
  if (outer.length > MAX_BATCH_ENTRIES) throw tooMany();
  // Of a field that is given twice, the last one counts.
  const own = spans.slice(spans.length - outer.filter(Array.isArray).length);
  await waitForRoom?.(own.reduce((sum, span) => sum + (isParsed(span) ? span.marks : 0), 0));

  function check(value: unknown, length: number): z.output<Schema> | Problem {
    const entry = prepare(value);
    const parsed = validate(schema, entry);
    if (parsed instanceof Problem || length * MOST_BYTES_PER_CHARACTER <= MAX_EVENT_BYTES) return parsed;
    return jsonBytes(entry) > MAX_EVENT_BYTES ? overLimit('entry', MAX_EVENT_BYTES) : parsed;
  }

  function read(span: Span): z.output<Schema> | Problem {
    const { start, end } = span;
    if (isParsed(span)) return check(parseText(text.slice(start, end), start), end - start);
    return nestingProblem(text, span) ?? overLimit('entry', MAX_EVENT_BYTES);
  }

  const entries: (z.output<Schema> | Problem)[] = [];
  let next = 0;
  for (const value of outer) {
    if (isTurnOver()) await pause();
    const span = Array.isArray(value) ? own[next++] : undefined;
    entries.push(span ? read(span) : check(value, String(value).length));
  }
  return entries;
}

/**
 * Reads a batch. For each entry it returns the parsed value, or the problem that the entry would have had if sent
 * alone.
 */
export async function readBatch<Schema extends z.ZodType>(
  request: Request,
  response: Response,
  shape: BatchShape<Schema>,
): Promise<(z.output<Schema> | Problem)[]> {
  const bytes = await readBytes(request, response, MAX_BATCH_BYTES);
  return parseBatch(bytes, shape, (marks) => Admission.of(request).roomToParse(marks));
}
