import { z } from 'zod';
import { idParams, pageOf, pageQuery, prefixedId, shortText, utcInstant } from './primitives.js';
import { defineRoute, SCOPES } from './route.js';

export const keyIds = prefixedId('key');

export const keyView = z
  .object({
    id: z.string(),
    name: z.string(),
    scopes: z.array(z.enum(SCOPES)),
    createdAt: utcInstant,
    revokedAt: utcInstant.nullable(),
  })
  .meta({ id: 'Key' });
export type KeyView = z.infer<typeof keyView>;

const admin = { service: 'console', access: ['admin'] } as const;

export const keyRoutes = {
  createKey: defineRoute({
    ...admin,
    method: 'POST',
    path: '/v1/keys',
    summary: 'Create a key; only this answer shows it',
    body: z.strictObject({ name: shortText, scopes: z.array(z.enum(SCOPES)).min(1).max(SCOPES.length) }),
    response: keyView.extend({ key: z.string() }),
    status: 201,
  }),
  listKeys: defineRoute({
    ...admin,
    method: 'GET',
    path: '/v1/keys',
    summary: 'List keys, newest first',
    query: z.strictObject(pageQuery),
    response: pageOf(keyView),
  }),
  getKey: defineRoute({
    ...admin,
    method: 'GET',
    path: '/v1/keys/{id}',
    summary: 'Get a key',
    params: idParams,
    response: keyView,
  }),
  revokeKey: defineRoute({
    ...admin,
    method: 'DELETE',
    path: '/v1/keys/{id}',
    summary: 'Revoke a key',
    params: idParams,
  }),
};
