import { gunzipSync } from 'node:zlib';
import { parseJson } from '#libs/http/body';
import type { WireRequest } from './malformed-requests.js';

const textsIn = (value: unknown): string[] => {
  const texts: string[] = [];
  // Without recursion, as the value may be nested past the stack's depth.
  for (const parts = [value]; parts.length > 0;) {
    const part = parts.pop();
    if (typeof part === 'string') texts.push(part);
    else if (typeof part === 'object' && part !== null) parts.push(...(Object.values(part) as unknown[]));
  }
  return texts;
};

function readAsBelfryWould({ headers, body = Buffer.alloc(0) }: WireRequest): unknown {
  try {
    return parseJson(headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body);
  } catch {
    return undefined;
  }
}

/** Whether a body names a web address that is not under one of these origins. Such a request is never sent. */
export const namesOutsideAddress = (request: WireRequest, origins: string[]) =>
  textsIn(readAsBelfryWould(request)).some(
    // URL parsers pass over spaces and control characters.
    (text) =>
      /^https?:/i.test(text.replace(/[^!-~]/g, '')) &&
      !origins.some((origin) => text.startsWith(`${origin}/`)),
  );
