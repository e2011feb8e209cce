import { z } from 'zod';
import { destinationTest } from '#libs/pipeline/destinations/routes';
import { ACKNOWLEDGED_EVENT_TYPE } from '#libs/pipeline/escalation/routes';
import { ALERT_EVENT_TYPES } from '#libs/pipeline/monitoring/alerts';
import { TRACKED_FACTS } from '#libs/pipeline/monitoring/stats-routes';
import {
  durationBetween,
  httpUrl,
  idParams,
  pageOf,
  pageQuery,
  utcInstant,
} from '#libs/platform/contracts/primitives';
import { defineRoute } from '#libs/platform/contracts/route';
import { DEFAULT_OVERLAP } from './default-overlap.js';

/** A delivery that reaches one of these states makes the event `delivery.<state>`. */
export const ANNOUNCED_STATES = ['sent', 'delivered', 'bounced', 'failed', 'dead'] as const;

export const PREFERENCES_CHANGED = 'preferences.changed';

const ownEventPattern = z.enum([
  ...[...ANNOUNCED_STATES, ...TRACKED_FACTS].map((state) => `delivery.${state}`),
  ...Object.values(ALERT_EVENT_TYPES),
  ACKNOWLEDGED_EVENT_TYPE,
  'delivery.*',
  'belfry.alert.*',
  PREFERENCES_CHANGED,
  '*',
]);

const signingSecret = z
  .string()
  .regex(/^whsec_[A-Za-z0-9+/]{32,88}={0,2}$/, 'must be whsec_ followed by 24 to 64 bytes in base64');

export const endpointInput = z.strictObject({
  url: httpUrl.refine(
    (url) => !/^[^/]*\/\/[^/?#]*@/.test(url),
    'must not hold a user name or password; requests are signed instead',
  ),
  secret: signingSecret
    .optional()
    .describe(
      `Generated for a new endpoint, and kept for an existing one, when left out. A secret that it replaces goes on signing for ${DEFAULT_OVERLAP}.`,
    ),
  events: z.array(ownEventPattern).max(50).default([]).describe("Belfry's own events that it is sent."),
});
export type EndpointInput = z.output<typeof endpointInput>;

const rotation = z.strictObject({
  secret: signingSecret.optional().describe('Generated when left out.'),
  overlap: durationBetween('0s', '30d')
    .optional()
    .describe(
      `How long the earlier secrets go on signing at most. When left out, the replaced one signs for ${DEFAULT_OVERLAP}.`,
    ),
});
export type Rotation = z.output<typeof rotation>;

export const endpointView = z
  .object({
    id: z.string(),
    url: z.string().describe('With the values in its query hidden. Saving it in that form keeps them.'),
    events: z.array(z.string()),
    disabled: z.boolean().describe('It answered 410. Saving it again, or enabling its provider, enables it.'),
    oldSecretsExpireAt: utcInstant
      .nullable()
      .describe('Until then, requests are also signed with a replaced secret.'),
    updatedAt: utcInstant,
  })
  .meta({ id: 'Endpoint' });
export type EndpointView = z.infer<typeof endpointView>;

const endpoint = {
  service: 'ingest',
  access: ['admin'],
  path: '/v1/endpoints/{id}',
  params: idParams,
  versioned: { ignoring: ['secret', 'disabled', 'oldSecretsExpireAt'] },
} as const;

export const endpointRoutes = {
  putEndpoint: defineRoute({
    ...endpoint,
    method: 'PUT',
    summary: 'Register a webhook receiver; this answer shows its secret',
    body: endpointInput,
    response: endpointView.extend({ secret: z.string() }),
  }),
  rotateEndpointSecret: defineRoute({
    ...endpoint,
    method: 'POST',
    path: '/v1/endpoints/{id}/rotate-secret',
    summary: 'Give an endpoint a new secret; the old one also signs for a while',
    body: rotation,
    response: endpointView.extend({ secret: z.string() }),
  }),
  testEndpoint: defineRoute({
    ...endpoint,
    versioned: undefined,
    idempotent: true,
    method: 'POST',
    path: '/v1/endpoints/{id}/test',
    summary: 'Post one signed request of the type belfry.test to an endpoint now, and give the outcome',
    body: z.strictObject({ text: z.string().min(1).max(2000).default('A test from Belfry.') }),
    response: destinationTest,
  }),
  getEndpoint: defineRoute({
    ...endpoint,
    method: 'GET',
    summary: 'Get an endpoint',
    response: endpointView,
  }),
  deleteEndpoint: defineRoute({ ...endpoint, method: 'DELETE', summary: 'Remove an endpoint' }),
  listEndpoints: defineRoute({
    service: 'ingest',
    access: ['admin'],
    method: 'GET',
    path: '/v1/endpoints',
    summary: 'List endpoints in id order',
    query: z.strictObject(pageQuery),
    response: pageOf(endpointView),
  }),
};
