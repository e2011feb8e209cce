import { z } from 'zod';
import { eventView, FAN_OUT_STATUSES } from './events.js';
import { idParams, pageOf, pageQuery, shortText } from './primitives.js';
import { defineRoute } from './route.js';

export const broadcastFilter = z.strictObject({
  ...pageQuery,
  status: z.enum(FAN_OUT_STATUSES).optional().describe('Of the fan-out.'),
  type: shortText.optional(),
});

const broadcasting = { service: 'ingest', access: ['broadcast', 'operate'], method: 'POST' } as const;

export const broadcastRoutes = {
  listBroadcasts: defineRoute({
    ...broadcasting,
    method: 'GET',
    path: '/v1/broadcasts',
    summary: 'List the events that go to an audience, newest first',
    query: broadcastFilter,
    response: pageOf(eventView),
  }),
  pauseEvent: defineRoute({
    ...broadcasting,
    path: '/v1/events/{id}/pause',
    summary: "Hold an event's fan-out and its unsent deliveries",
    params: idParams,
    response: eventView,
  }),
  resumeEvent: defineRoute({
    ...broadcasting,
    path: '/v1/events/{id}/resume',
    summary: 'Let a paused event go on from where it stopped',
    params: idParams,
    response: eventView,
  }),
};
