import { CHANNELS_NEEDING_CONTACT } from '#libs/channels/list';
import { z } from 'zod';
import { eventView, FAN_OUT_STATUSES } from '#libs/pipeline/events/view-schemas';
import { audience } from '#libs/pipeline/users/audience-schema';
import { idParams, pageOf, pageQuery, shortText, tenantId } from '#libs/platform/contracts/primitives';
import { defineRoute } from '#libs/platform/contracts/route';

export const broadcastFilter = z.strictObject({
  ...pageQuery,
  status: z.enum(FAN_OUT_STATUSES).optional().describe('Of the fan-out.'),
  type: shortText.optional(),
});

const countByChannel = Object.fromEntries(CHANNELS_NEEDING_CONTACT.map((name) => [name, z.int()])) as Record<
  (typeof CHANNELS_NEEDING_CONTACT)[number],
  z.ZodInt
>;

export const audienceSize = z.object({
  count: z.int(),
  reachable: z
    .object(countByChannel)
    .describe(
      'How many of them have an address or a device. Opt-outs and suppressions apply later, at sending.',
    ),
  warnings: z
    .array(z.string())
    .optional()
    .describe('The names in `where` that no user has, if there are any.'),
});
export type AudienceSize = z.infer<typeof audienceSize>;

const broadcasting = { service: 'ingest', access: ['broadcast', 'operate'], method: 'POST' } as const;

export const broadcastRoutes = {
  countAudience: defineRoute({
    ...broadcasting,
    access: ['broadcast', 'operate', 'users', 'view'],
    path: '/v1/audiences/count',
    summary: 'Count an audience, without sending anything',
    tenantKeys: 'narrowed',
    body: z.strictObject({
      audience,
      tenant: tenantId.nullish().describe("Counts only this tenant's members."),
    }),
    response: audienceSize,
    repeatable: 'always',
  }),
  listBroadcasts: defineRoute({
    ...broadcasting,
    method: 'GET',
    path: '/v1/broadcasts',
    tenantKeys: 'narrowed',
    summary: 'List the events that go to an audience, newest first',
    query: broadcastFilter,
    response: pageOf(eventView),
  }),
  pauseEvent: defineRoute({
    ...broadcasting,
    path: '/v1/events/{id}/pause',
    tenantKeys: 'narrowed',
    summary: "Hold an event's fan-out and its unsent deliveries",
    params: idParams,
    response: eventView,
    repeatable: 'always',
  }),
  resumeEvent: defineRoute({
    ...broadcasting,
    path: '/v1/events/{id}/resume',
    tenantKeys: 'narrowed',
    summary: 'Let a paused event go on from where it stopped',
    params: idParams,
    response: eventView,
    repeatable: 'always',
  }),
};
