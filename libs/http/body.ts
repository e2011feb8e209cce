import { isUtf8 } from 'node:buffer';
import { raw, type Request, type Response } from 'express';
import { z } from 'zod';
import { MAX_BATCH_ENTRIES, MAX_EVENT_BYTES } from '#libs/contracts/primitives';
import { Problem, tooLarge } from '#libs/contracts/problem';
import { validate } from '#libs/contracts/validation';
import { errorMessage } from '#libs/runtime/errors';
import { Admission, overloaded } from './admission.js';

const readers = new Map<number, ReturnType<typeof raw>>();
const overLimit = (path: string, limit: number) => tooLarge(path, `is over the limit of ${limit} bytes`);

/** An upload that has taken this long gives up its room if others need it. */
const SLOW_UPLOAD_MS = 3000;

function receive(request: Request, response: Response, limit: number, admission: Admission): Promise<Buffer> {
  const read = readers.get(limit) ?? raw({ type: () => true, limit });
  readers.set(limit, read);
  return new Promise((resolve, reject) => {
    const yieldRoom = () => {
      if (!admission.keepsOthersOut) return;
      clearInterval(watch);
      // Only closing the connection stops the reading.
      response.setHeader('connection', 'close');
      reject(overloaded('The body is arriving too slowly while others wait.'));
    };
    const watch = request.complete ? undefined : setInterval(yieldRoom, SLOW_UPLOAD_MS).unref();
    read(request, response, (error?: { status?: number }) => {
      clearInterval(watch);
      if (!error) resolve(Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0));
      else if (error.status === 413) reject(overLimit('body', limit));
      else reject(new Problem(error.status ?? 400, 'unreadable_body', errorMessage(error)));
    });
  });
}

export async function readBytes(request: Request, response: Response, limit: number): Promise<Buffer> {
  const { headers } = request;
  const stated = Number(headers['content-length'] ?? 0);
  // Answered at once; the body parser would first read all that it refuses.
  if (stated > limit) throw overLimit('body', limit);
  const admission = Admission.of(request);
  await admission.roomForBody(headers['transfer-encoding'] || headers['content-encoding'] ? limit : stated);
  // The body parser would take the body of a caller who has left for an empty one.
  if (!request.socket.readable) throw new Problem(400, 'unreadable_body', 'The connection was closed.');
  const bytes = await receive(request, response, limit, admission);
  admission.keepOnly(bytes.length);
  return bytes;
}

const invalidJson = (message: string) =>
  new Problem(400, 'invalid_json', `The body ${message}.`, [{ path: 'body', message }]);

/** A body is read as JSON whatever its stated type, so that a bare `curl -d` works. An empty one is `{}`. */
export function parseJson(bytes: Buffer): unknown {
  const utf16 =
    bytes[0] === 0xff && bytes[1] === 0xfe
      ? 'utf-16le'
      : bytes[0] === 0xfe && bytes[1] === 0xff
        ? 'utf-16be'
        : undefined;
  if (!utf16 && !isUtf8(bytes)) throw invalidJson('is not UTF-8 text');
  const text = utf16 ? new TextDecoder(utf16).decode(bytes) : bytes.toString().replace(/^\uFEFF/, '');
  try {
    return text === '' ? {} : JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the body, which may hold a secret.
    const position = /position (\d+)/.exec(errorMessage(error))?.[1];
    throw invalidJson(`is not valid JSON${position ? ` (at character ${position})` : ''}`);
  }
}

export function validated<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const parsed = validate(schema, value);
  if (parsed instanceof Problem) throw parsed;
  return parsed;
}

/** The list in `{<field>: [...]}`, with its entries not yet looked at. */
export function batchEntries(body: unknown, field: string): unknown[] {
  const entries = (body as Record<string, unknown> | null)?.[field];
  if (!Array.isArray(entries) || Object.keys(body as object).length > 1) {
    validated(z.strictObject({ [field]: z.array(z.unknown()) }), body);
  }
  return entries as unknown[];
}

/** Each entry parsed, or the problem that it would have had by itself. */
export function validateEach<Schema extends z.ZodType>(
  schema: Schema,
  entries: unknown[],
  field: string,
): (z.output<Schema> | Problem)[] {
  if (entries.length > MAX_BATCH_ENTRIES)
    throw tooLarge(field, `a batch takes at most ${MAX_BATCH_ENTRIES} entries`);
  return entries.map((entry) => {
    const parsed = validate(schema, entry);
    if (parsed instanceof Problem) return parsed;
    const text = JSON.stringify(entry);
    return text.length * 3 > MAX_EVENT_BYTES && Buffer.byteLength(text) > MAX_EVENT_BYTES
      ? overLimit('entry', MAX_EVENT_BYTES)
      : parsed;
  });
}
