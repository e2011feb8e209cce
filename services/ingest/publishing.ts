import type { Request } from 'express';
import { eventInput, eventRoutes } from '#libs/contracts/events';
import { MAX_BATCH_BYTES, MAX_EVENT_BYTES, shortText } from '#libs/contracts/primitives';
import { invalidField, Problem } from '#libs/contracts/problem';
import { validate } from '#libs/contracts/validation';
import { parseJson, readBytes, validated, validateEach } from '#libs/http/body';
import { answerEach, handle, handleBatch, type Handler } from '#libs/http/handler';
import { only } from '#libs/runtime/collections';
import type { Context } from '#libs/service/service';
import { cloudEvent, cloudEventMode, fromBinaryMode, withDecodedData } from './cloud-events.js';
import { Intake, type Publication } from './intake.js';

const KEY_HEADER = 'Idempotency-Key';

function headerKey(request: Request): string | undefined {
  const header = request.get(KEY_HEADER);
  const key =
    header === undefined ? undefined : validate(shortText, header.replace(/^"(.*)"$/, '$1'), [KEY_HEADER]);
  if (key instanceof Problem) throw key;
  return key;
}

function withHeaderKey(event: Publication, request: Request): Publication {
  const key = headerKey(request);
  if (key === undefined) return event;
  if ((event.idempotencyKey ?? key) !== key)
    throw invalidField('idempotencyKey', `differs from the ${KEY_HEADER} header`);
  return { ...event, idempotencyKey: key };
}

const sizeOf = (request: Request) => (Buffer.isBuffer(request.body) ? request.body.length : 0);

export function publishingHandlers(context: Context): Handler[] {
  const intake = new Intake(context);
  return [
    handle(eventRoutes.publishEvent, async ({ request, response, traceId }) => {
      const mode = cloudEventMode(request.headers);
      const bytes = await readBytes(request, response, mode === 'batch' ? MAX_BATCH_BYTES : MAX_EVENT_BYTES);
      const accept = (events: Publication[]) => intake.accept(events, traceId, bytes.length);
      const body = mode === 'binary' ? fromBinaryMode(request.headers, bytes) : parseJson(bytes);
      if (mode === 'batch') {
        if (!Array.isArray(body)) throw invalidField('body', 'must be a list of CloudEvents');
        response.status(200);
        return answerEach(validateEach(cloudEvent, body.map(withDecodedData), 'body'), accept);
      }
      const event = mode
        ? validated(cloudEvent, withDecodedData(body))
        : withHeaderKey(validated(eventInput, body), request);
      const receipt = only(await accept([event]));
      if (receipt instanceof Problem) throw receipt;
      return receipt;
    }),
    handleBatch(eventRoutes.publishEvents, (events, { request, traceId }) => {
      if (headerKey(request) !== undefined)
        throw invalidField(KEY_HEADER, 'names one event; in a batch, give each its own idempotencyKey');
      return intake.accept(events, traceId, sizeOf(request));
    }),
  ];
}
