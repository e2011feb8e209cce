// What the routes for a topic's members have in common with those for a tenant's.
import { z } from 'zod';
import { externalId } from '#libs/platform/contracts/primitives';

export const changeMembers = { service: 'directory', access: ['users'] } as const;

export const changeManyMembers = {
  ...changeMembers,
  method: 'POST',
  batch: { field: 'userIds', entry: externalId },
  repeatable: 'always',
} as const;

export const lookUpMembers = {
  service: 'directory',
  access: ['users', 'broadcast', 'operate'],
  method: 'GET',
} as const;

export const memberRemoval = z.object({ userId: z.string(), removed: z.boolean() });
