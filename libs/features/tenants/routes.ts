import { z } from 'zod';
import { readMailbox } from '#libs/channels/email/mailbox';
import { tenantPreferences } from '#libs/pipeline/users/preference-routes';
import { locale } from '#libs/pipeline/users/routes';
import {
  externalId,
  jsonObject,
  pageOf,
  pageQuery,
  tenantId,
  timeZone,
  utcInstant,
} from '#libs/platform/contracts/primitives';
import { defineRoute } from '#libs/platform/contracts/route';
import { jsonBytes } from '#libs/platform/runtime/collections';

/** A worker reads the tenants of a whole batch at once, so each must be small. */
const MAX_DATA_BYTES = 16 * 1024;

const mailbox = z
  .string()
  .max(1000)
  .refine((text) => readMailbox(text), 'must be one address, such as Acme <hello@acme.example>');

export const tenantPatch = z.strictObject({
  name: z.string().min(1).max(255).nullish(),
  from: mailbox.nullish().describe('The sender of its mail, where a step names none.'),
  replyTo: mailbox.nullish(),
  layout: externalId.nullish().describe("A layout's key, for mail whose step names none."),
  locale: locale.nullish().describe('For recipients who have none of their own.'),
  timezone: timeZone.nullish().describe('For recipients who have none of their own.'),
  data: jsonObject
    .refine((data) => jsonBytes(data) <= MAX_DATA_BYTES, `must be at most ${MAX_DATA_BYTES} bytes of JSON`)
    .nullish()
    .describe('For templates, and replaced as a whole. The built-in layout shows its `logoUrl` and `color`.'),
  preferences: tenantPreferences.nullish().describe('Its defaults and locks, replaced as a whole.'),
});
export type TenantPatch = z.output<typeof tenantPatch>;

export const tenantView = z
  .object({
    id: z.string(),
    name: z.string().nullable(),
    from: z.string().nullable(),
    replyTo: z.string().nullable(),
    layout: z.string().nullable(),
    locale: z.string().nullable(),
    timezone: z.string().nullable(),
    data: jsonObject,
    preferences: tenantPreferences.nullable(),
    pausedAt: utcInstant.nullable(),
    deletingSince: utcInstant.nullable().describe('Set while it is being deleted.'),
    createdAt: utcInstant,
    updatedAt: utcInstant,
  })
  .meta({ id: 'Tenant' });
export type TenantView = z.infer<typeof tenantView>;

export const tenantParams = z.object({ id: tenantId });

const lookUp = { service: 'directory', access: ['users', 'operate'], method: 'GET' } as const;

export const tenantRoutes = {
  putTenant: defineRoute({
    versioned: { ignoring: ['pausedAt', 'updatedAt'] },
    service: 'directory',
    access: ['users'],
    method: 'PUT',
    path: '/v1/tenants/{id}',
    summary: 'Create a tenant, or merge fields into one; null clears a field',
    params: tenantParams,
    body: tenantPatch,
    response: tenantView,
  }),
  getTenant: defineRoute({
    ...lookUp,
    versioned: { ignoring: ['pausedAt', 'updatedAt'] },
    path: '/v1/tenants/{id}',
    tenantKeys: 'own',
    summary: 'Get a tenant',
    params: tenantParams,
    response: tenantView,
  }),
  listTenants: defineRoute({
    ...lookUp,
    path: '/v1/tenants',
    summary: 'List tenants in id order',
    query: z.strictObject(pageQuery),
    response: pageOf(tenantView),
  }),
};
