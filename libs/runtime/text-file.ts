import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { errorCode, errorMessage, UsageError } from './errors.js';

function decode(bytes: Buffer): string | undefined {
  if (bytes[0] === 0xff || bytes[1] === 0) return new TextDecoder('utf-16le').decode(bytes);
  if (bytes[0] === 0xfe || bytes[0] === 0) return new TextDecoder('utf-16be').decode(bytes);
  return isUtf8(bytes) ? new TextDecoder().decode(bytes) : undefined;
}

/** Reads a file as editors and shells save it: UTF-8 or UTF-16, with or without a BOM, and any line ends. */
export function readTextFile(path: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new UsageError(
      `${path}: ${errorCode(error) === 'ENOENT' ? 'there is no such file' : errorMessage(error)}`,
    );
  }
  const text = decode(bytes);
  if (text === undefined) {
    const line =
      bytes
        .toString()
        .split('\n')
        .findIndex((text) => text.includes('\uFFFD')) + 1;
    throw new UsageError(`${path}:${line}: this is not UTF-8 text; save the file as UTF-8`);
  }
  return text.replace(/\r\n?/g, '\n');
}
