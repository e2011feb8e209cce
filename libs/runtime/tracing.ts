import { randomUUID } from 'node:crypto';

export const newTraceId = () => randomUUID().replaceAll('-', '');

/** The trace id of a W3C `traceparent` header, or a new one. */
export function traceIdFrom(traceparent: string | undefined): string {
  return (
    /^[\da-f]{2}-(?!0{32})([\da-f]{32})-[\da-f]{16}-[\da-f]{2}/.exec(traceparent ?? '')?.[1] ?? newTraceId()
  );
}
