// How the API shows a stored event.
import { z } from 'zod';
import { IF_PASSED } from '#libs/channels/common/event-payload';
import { acknowledgementView } from '#libs/pipeline/escalation/routes';
import { jsonObject, utcInstant } from '#libs/platform/contracts/primitives';

const ROUTING_OUTCOMES = [
  'routed',
  'no_workflow',
  'condition_false',
  'no_recipients',
  'cancelled',
  'cancel_on',
  'error',
] as const;
export type RoutingOutcome = (typeof ROUTING_OUTCOMES)[number];

export const FAN_OUT_STATUSES = ['waiting', 'running', 'paused', 'done', 'cancelled', 'expired'] as const;

const fanOutView = z
  .object({
    status: z.enum(FAN_OUT_STATUSES),
    total: z
      .int()
      .nullable()
      .describe('The size of the audience: as counted at the start, and exact once done.'),
    reached: z.int().describe('Users for whom deliveries have been made.'),
    startedAt: utcInstant.nullable(),
    endedAt: utcInstant.nullable(),
  })
  .meta({ id: 'FanOut' });
export type FanOutView = z.infer<typeof fanOutView>;

export const eventView = z
  .object({
    id: z.string(),
    type: z.string(),
    source: z.string().nullable(),
    tenant: z.string().optional().describe('Present if it has one.'),
    idempotencyKey: z.string().nullable(),
    recipients: z.array(z.unknown()).nullable(),
    audience: jsonObject.nullable(),
    fanOut: fanOutView.nullable().describe('Only a broadcast has one.'),
    actor: jsonObject.nullable(),
    subject: jsonObject.nullable(),
    data: z.unknown(),
    attachments: z.array(z.string()),
    reminder: z
      .object({
        id: z.string(),
        occursAt: utcInstant,
        occursAtLocal: z.string().optional(),
        lead: z.string().nullable(),
        repeats: z.boolean(),
      })
      .optional()
      .describe('The firing that emitted it, if one did.'),
    expirable: z
      .object({
        kind: z.string(),
        id: z.string(),
        group: z.string().nullable(),
        expiresAt: utcInstant.nullable(),
        lead: z.string().nullable(),
      })
      .optional()
      .describe('The item that it warns or tells of, if it does.'),
    sendAt: utcInstant.nullable(),
    localTime: z
      .object({ local: z.string(), ifPassed: z.enum(IF_PASSED), defaultZone: z.string() })
      .optional()
      .describe(
        "If it goes at a wall time in each recipient's zone. `sendAt` is then that time in the earliest zone.",
      ),
    expiresAt: utcInstant.nullable(),
    cancelKey: z.string().nullable(),
    cancelledAt: utcInstant.nullable(),
    pausedAt: utcInstant.nullable(),
    acknowledgement: acknowledgementView.optional().describe('Present once it is acknowledged.'),
    traceId: z.string(),
    createdAt: utcInstant,
  })
  .meta({ id: 'Event' });
export type EventView = z.infer<typeof eventView>;

export const eventReport = eventView
  .extend({
    status: z.enum(['scheduled', 'accepted', 'sending', 'paused', 'done', 'cancelled']),
    routing: z.array(
      z.object({
        workflow: z.string().nullable(),
        version: z.int().nullable(),
        outcome: z.enum(ROUTING_OUTCOMES),
        detail: z.string().nullable(),
      }),
    ),
    progress: z.object({ total: z.int(), finished: z.int() }),
    counts: z.record(z.string(), z.int()).describe('Deliveries by state. A state with none is left out.'),
  })
  .meta({ id: 'EventReport' });
export type EventReport = z.infer<typeof eventReport>;
