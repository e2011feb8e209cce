import { z } from 'zod';
import {
  changeManyMembers,
  changeMembers,
  lookUpMembers,
  memberRemoval,
} from '#libs/pipeline/users/membership-schemas';
import { idParams, pageOf, pageQuery, shortText, utcInstant } from '#libs/platform/contracts/primitives';
import { defineRoute } from '#libs/platform/contracts/route';
import { tenantParams } from './routes.js';

const member = z
  .object({ tenant: z.string(), userId: z.string(), joinedAt: utcInstant })
  .meta({ id: 'TenantMember' });
export type TenantMember = z.infer<typeof member>;

const lookUp = { ...lookUpMembers, tenantKeys: 'own' } as const;
const membership = {
  path: '/v1/tenants/{id}/members/{userId}',
  params: tenantParams.extend({ userId: shortText }),
} as const;
const page = z.strictObject(pageQuery);

/** A tenant's key may send to its members, so it may take members out but never add any. */
export const memberRoutes = {
  addTenantMembers: defineRoute({
    ...changeManyMembers,
    path: '/v1/tenants/{id}/members/batch',
    summary: 'Add many users to a tenant',
    params: tenantParams,
    response: member,
  }),
  removeTenantMembers: defineRoute({
    ...changeManyMembers,
    tenantKeys: 'own',
    path: '/v1/tenants/{id}/members/batch-delete',
    summary: 'Take many users out of a tenant',
    params: tenantParams,
    response: memberRemoval,
  }),
  putTenantMember: defineRoute({
    ...changeMembers,
    ...membership,
    method: 'PUT',
    summary: 'Add a user to a tenant; an unknown id creates a bare user or tenant',
    body: z.strictObject({}),
    response: member,
  }),
  getTenantMember: defineRoute({ ...lookUp, ...membership, summary: 'Get a membership', response: member }),
  deleteTenantMember: defineRoute({
    ...changeMembers,
    ...membership,
    tenantKeys: 'own',
    method: 'DELETE',
    summary: 'Take a user out of a tenant, and end their tokens for it',
  }),
  listTenantMembers: defineRoute({
    ...lookUp,
    path: '/v1/tenants/{id}/members',
    summary: "List a tenant's members in id order",
    params: tenantParams,
    query: page,
    response: pageOf(member),
  }),
  listUserTenants: defineRoute({
    ...lookUp,
    tenantKeys: 'narrowed',
    path: '/v1/users/{id}/tenants',
    summary: "List a user's tenants in id order",
    params: idParams,
    query: page,
    response: pageOf(member),
  }),
};
