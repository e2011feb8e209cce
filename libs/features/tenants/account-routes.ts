import { z } from 'zod';
import { destinationInput, TEST_TEXT } from '#libs/pipeline/destinations/routes';
import { endpointInput } from '#libs/pipeline/endpoints/routes';
import { rateLimit } from '#libs/pipeline/settings';
import { tenantLimits } from '#libs/pipeline/tenant-limits/schema';
import { emailAddress } from '#libs/platform/contracts/email-addresses';
import {
  jsonObject,
  pageOf,
  settingName,
  shortListQuery,
  utcInstant,
} from '#libs/platform/contracts/primitives';
import { defineRoute } from '#libs/platform/contracts/route';
import { jsonBytes } from '#libs/platform/runtime/collections';
import { tenantParams } from './routes.js';

const MAX_OPTIONS_BYTES = 16 * 1024;

const mailProviderInput = z.strictObject({
  type: z.enum(['smtp', 'ses', 'sendgrid', 'postmark', 'mailgun', 'resend']),
  options: jsonObject
    .refine(
      (options) => jsonBytes(options) <= MAX_OPTIONS_BYTES,
      `must be at most ${MAX_OPTIONS_BYTES} bytes of JSON`,
    )
    .describe('The fields that this type has in the configuration file, such as `url` and `from`.'),
  concurrency: z.int().min(1).max(20).optional().describe('Sends at once in each worker. By default, 3.'),
  rateLimit: rateLimit.optional(),
});

export const accountView = z
  .object({
    channel: z.enum(['email', 'messenger', 'webhook']),
    key: z.string(),
    type: z.string(),
    host: z.string().nullable().describe('Null for a mail service at its usual address.'),
    state: z
      .enum(['working', 'failing', 'disabled'])
      .describe('The messages of a failing account wait. An endpoint that answers 410 is disabled.'),
    lastError: z.string().nullable().describe('Kept until it is saved again.'),
    lastErrorAt: utcInstant.nullable(),
    updatedAt: utcInstant,
  })
  .meta({ id: 'TenantAccount' });
export type AccountView = z.infer<typeof accountView>;

const accountTest = z
  .object({
    sent: z.boolean(),
    outcome: z.enum(['sent', 'retry', 'uncertain', 'rejected', 'unavailable', 'throttled', 'misconfigured']),
    detail: z.string().nullable().describe("The provider's answer."),
  })
  .meta({ id: 'TenantAccountTest' });
export type AccountTest = z.infer<typeof accountTest>;

const limitsView = z
  .object({
    rate: z.object({ limit: z.int(), per: z.string(), burst: z.int().optional() }).nullable(),
    dailyQuota: z.int().nullable(),
    timezone: z.string().nullable(),
    channels: z.array(z.string()).nullable(),
    sentToday: z.int().describe('Counted only while it has a limit.'),
    dayEndsAt: utcInstant,
  })
  .meta({ id: 'TenantLimits' });
export type LimitsView = z.infer<typeof limitsView>;

const own = { service: 'directory', access: ['users'], tenantKeys: 'own', params: tenantParams } as const;
const keyed = { ...own, params: tenantParams.extend({ key: settingName }) } as const;
const reading = { ...own, method: 'GET', access: ['users', 'operate'] } as const;
const text = z.string().min(1).max(2000).default(TEST_TEXT);

export const accountRoutes = {
  listTenantAccounts: defineRoute({
    ...reading,
    path: '/v1/tenants/{id}/accounts',
    summary: "List a tenant's mail provider, destinations and endpoints, with their states",
    query: z.strictObject(shortListQuery),
    response: pageOf(accountView),
  }),
  putTenantMailProvider: defineRoute({
    ...own,
    method: 'PUT',
    path: '/v1/tenants/{id}/mail-provider',
    summary: "Send a tenant's mail through its own provider; the options are encrypted and never shown again",
    body: mailProviderInput,
    response: accountView,
  }),
  testTenantMailProvider: defineRoute({
    ...own,
    method: 'POST',
    path: '/v1/tenants/{id}/mail-provider/test',
    summary: "Send one mail through a tenant's provider now, and give the outcome",
    body: z.strictObject({ to: emailAddress, text }),
    response: accountTest,
  }),
  deleteTenantMailProvider: defineRoute({
    ...own,
    method: 'DELETE',
    path: '/v1/tenants/{id}/mail-provider',
    summary: "Remove a tenant's mail provider, so that its mail goes through yours",
  }),
  putTenantDestination: defineRoute({
    ...keyed,
    method: 'PUT',
    path: '/v1/tenants/{id}/destinations/{key}',
    summary: "Save a tenant's own room in a messenger; its address is encrypted and never shown again",
    body: destinationInput,
    response: accountView,
  }),
  testTenantDestination: defineRoute({
    ...keyed,
    method: 'POST',
    path: '/v1/tenants/{id}/destinations/{key}/test',
    summary: "Post one message to a tenant's destination now, and give the outcome",
    body: z.strictObject({ text }),
    response: accountTest,
  }),
  deleteTenantDestination: defineRoute({
    ...keyed,
    method: 'DELETE',
    path: '/v1/tenants/{id}/destinations/{key}',
    summary: "Remove a tenant's destination",
  }),
  putTenantEndpoint: defineRoute({
    ...keyed,
    method: 'PUT',
    path: '/v1/tenants/{id}/endpoints/{key}',
    summary: "Save a tenant's own webhook receiver; this answer shows its secret",
    body: endpointInput.omit({ events: true }),
    response: accountView.extend({ secret: z.string() }),
  }),
  testTenantEndpoint: defineRoute({
    ...keyed,
    method: 'POST',
    path: '/v1/tenants/{id}/endpoints/{key}/test',
    summary: "Post one signed request to a tenant's endpoint now, and give the outcome",
    body: z.strictObject({ text }),
    response: accountTest,
  }),
  deleteTenantEndpoint: defineRoute({
    ...keyed,
    method: 'DELETE',
    path: '/v1/tenants/{id}/endpoints/{key}',
    summary: "Remove a tenant's endpoint",
  }),
  postTenantMailReceipt: defineRoute({
    service: 'directory',
    access: 'public',
    method: 'POST',
    path: '/callbacks/tenants/{id}/mail',
    summary: "Receipts from a tenant's own mail service, in that service's format",
    params: tenantParams,
    reads: ['application/json', 'application/x-www-form-urlencoded', 'text/plain'],
    response: z.looseObject({}),
    writes: 'application/json',
  }),
  getTenantLimits: defineRoute({
    ...reading,
    versioned: { ignoring: ['sentToday', 'dayEndsAt'] },
    path: '/v1/tenants/{id}/limits',
    summary: "Get a tenant's rate and daily quota, and what it has sent today",
    response: limitsView,
  }),
  putTenantLimits: defineRoute({
    versioned: { ignoring: ['sentToday', 'dayEndsAt'] },
    service: 'directory',
    access: ['operate'],
    method: 'PUT',
    path: '/v1/tenants/{id}/limits',
    summary: "Replace a tenant's rate and daily quota; an empty object removes them",
    params: tenantParams,
    body: tenantLimits,
    response: limitsView,
  }),
};
