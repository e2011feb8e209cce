import { ADDRESS_FIELDS } from '#libs/pipeline/users/address-fields';
import { z } from 'zod';
import { actor, IF_PASSED, subject } from '#libs/channels/common/event-payload';
import { audience } from '#libs/pipeline/users/audience-schema';
import { profileFields } from '#libs/pipeline/users/routes';
import { fits, upToSampledFault } from '#libs/platform/contracts/long-lists';
import {
  externalId,
  idParams,
  instant,
  jsonObject,
  pageOf,
  pageQuery,
  prefixedId,
  shortText,
  tenantId,
} from '#libs/platform/contracts/primitives';
import { resultsOf } from '#libs/platform/contracts/problem';
import { defineRoute } from '#libs/platform/contracts/route';
import { wallTime } from '#libs/platform/contracts/schedules';
import { routingTimeOf } from './local-times.js';
import { eventReport, eventView } from './view-schemas.js';

export const eventIds = prefixedId('evt');
export const MAX_RECIPIENTS = 1000;
const MAX_ATTACHMENTS = 20;

export const eventType = shortText.regex(/^[^\s*]+$/, 'must not contain spaces or *');

/** A pattern is a type, or a prefix such as `order.*`. */
export const matchesType = (pattern: string, type: string) =>
  pattern.endsWith('*') ? type.startsWith(pattern.slice(0, -1)) : pattern === type;

const inlineRecipient = z.strictObject({ id: externalId.optional(), ...profileFields }).refine(
  (given) =>
    given.id !== undefined ||
    ADDRESS_FIELDS.some(({ field }) => given[field]) ||
    Object.values(given.addresses ?? {}).some(Boolean),
  `needs an id, ${ADDRESS_FIELDS.map(({ field }) => field)
    .join(', ')
    .replace(/, (?=\w+$)/, ' or ')}, or an entry in addresses`,
);

export const recipient = z
  .union([externalId, inlineRecipient], {
    error: 'must be a user id of 1 to 255 characters, or an object with an id or an address',
  })
  .meta({ id: 'Recipient' });
export type Recipient = z.output<typeof recipient>;

// The length is checked first, so that a huge list is refused without reading its entries.
export const recipients = z.preprocess((list, context) => {
  if (!Array.isArray(list)) return list;
  if (list.length <= MAX_RECIPIENTS) return upToSampledFault<unknown>(list, fits(recipient));
  context.addIssue(`must have at most ${MAX_RECIPIENTS} entries`);
  return z.NEVER;
}, z.array(recipient).max(MAX_RECIPIENTS));

const localSendAt = z
  .strictObject({
    local: wallTime.describe("A wall time, read in each recipient's own zone."),
    ifPassed: z
      .enum(IF_PASSED)
      .default('send')
      .describe('For zones where it has passed: send now, skip, or wait for that time of day to come again.'),
  })
  .meta({ id: 'LocalSendAt' });

export const eventInput = z
  .strictObject({
    type: eventType,
    source: shortText.nullish(),
    tenant: tenantId
      .nullish()
      .describe('The customer of yours whose event it is. An unknown one is created.'),
    idempotencyKey: externalId.nullish(),
    recipients: recipients.nullish(),
    audience: audience.nullish().describe('In place of `recipients`. Needs the `broadcast` scope.'),
    actor: actor.nullish(),
    subject: subject.nullish(),
    data: jsonObject.nullish(),
    secrets: jsonObject
      .nullish()
      .describe('Reaches templates only. Stored encrypted, and erased when the event is done.'),
    attachments: z
      .array(shortText)
      .max(MAX_ATTACHMENTS)
      .nullish()
      .describe('Ids from `POST /v1/attachments`, for email.'),
    sendAt: z
      .union([instant, localSendAt], {
        error:
          'must be an RFC 3339 time with an offset, such as 2027-03-01T09:00:00Z, or {"local": "2027-03-01T09:00"}',
      })
      .nullish(),
    expiresAt: instant.nullish(),
    cancelKey: externalId.nullish(),
  })
  .check(({ value, issues }) => {
    const refuse = (field: string, message: string) =>
      issues.push({ code: 'custom', path: [field], message, input: value });
    // A `sendAt` that is itself invalid may be anything.
    if (
      issues.length === 0 &&
      value.sendAt &&
      value.expiresAt &&
      routingTimeOf(value.sendAt) >= value.expiresAt
    )
      refuse('expiresAt', 'must be after sendAt');
    if (value.audience && value.recipients?.length)
      refuse('audience', 'goes in place of recipients; give one of the two');
  })
  .meta({ id: 'EventInput' });
export type EventInput = z.output<typeof eventInput>;

export const eventReceipt = z
  .object({ id: z.string(), duplicate: z.boolean(), warnings: z.array(z.string()) })
  .meta({ id: 'EventReceipt' });
export type EventReceipt = z.infer<typeof eventReceipt>;

export const eventFilter = z.strictObject({
  ...pageQuery,
  recipient: shortText.optional(),
  subjectId: shortText.optional(),
  type: shortText.optional(),
  source: shortText.optional(),
  idempotencyKey: shortText.optional(),
  traceId: shortText.optional(),
  tenant: tenantId.optional(),
});

export const cancelRequest = z
  .strictObject({
    id: eventIds.schema.optional(),
    cancelKey: externalId.optional(),
    source: shortText.optional(),
    tenant: tenantId
      .optional()
      .describe("Only this tenant's events. Without it, a `cancelKey` matches only events of no tenant."),
    workflow: externalId
      .optional()
      .describe('Needs the `operate` scope. Other workflows of the same events go on.'),
    version: z.int32().min(1).optional(),
    withdraw: z.boolean().default(false).describe('Also takes what was delivered out of inboxes.'),
  })
  .refine(
    ({ id, cancelKey, workflow }) =>
      [id, cancelKey, workflow].filter((given) => given !== undefined).length === 1,
    'give one of id, cancelKey and workflow',
  )
  .refine(({ source, cancelKey }) => !source || cancelKey, {
    path: ['source'],
    error: 'goes only with cancelKey',
  })
  .refine(({ version, workflow }) => !version || workflow, {
    path: ['version'],
    error: 'goes only with workflow',
  });
export type CancelRequest = z.output<typeof cancelRequest>;

const publishing = { service: 'ingest', access: ['publish', 'broadcast'], method: 'POST' } as const;
const lookUp = { service: 'ingest', access: ['operate'], method: 'GET' } as const;

export const eventRoutes = {
  publishEvent: defineRoute({
    ...publishing,
    path: '/v1/events',
    tenantKeys: 'narrowed',
    summary: 'Publish an event, as JSON or as CloudEvents (structured, binary or batch)',
    body: eventInput,
    reads: ['application/json', 'application/cloudevents+json', 'application/cloudevents-batch+json'],
    headers: { 'Idempotency-Key': 'In place of `idempotencyKey`.' },
    response: eventReceipt,
    otherResponses: { 200: resultsOf(eventReceipt).describe('To a batch of CloudEvents.') },
    status: 202,
    repeatable: { key: 'idempotencyKey' },
  }),
  publishEvents: defineRoute({
    ...publishing,
    path: '/v1/events/batch',
    tenantKeys: 'narrowed',
    summary: 'Publish many events',
    batch: { field: 'events', entry: eventInput },
    response: eventReceipt,
    repeatable: { key: 'idempotencyKey' },
  }),
  cancelEvents: defineRoute({
    ...publishing,
    access: ['publish', 'broadcast', 'operate'],
    path: '/v1/events/cancel',
    tenantKeys: 'narrowed',
    summary: 'Stop all that is unsent',
    body: cancelRequest,
    response: z.object({
      events: z.int(),
      deliveries: z.int(),
      withdrawn: z.int().optional().describe('Inbox items removed or changed, with `withdraw`.'),
    }),
    repeatable: 'always',
  }),
  listEvents: defineRoute({
    ...lookUp,
    path: '/v1/events',
    tenantKeys: 'narrowed',
    summary: 'Find events, newest first',
    query: eventFilter,
    response: pageOf(eventView),
  }),
  getEvent: defineRoute({
    ...lookUp,
    path: '/v1/events/{id}',
    tenantKeys: 'narrowed',
    summary: 'Get an event, its routing and its progress',
    params: idParams,
    response: eventReport,
  }),
};
