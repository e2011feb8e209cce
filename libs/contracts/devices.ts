import { z } from 'zod';
import { idParams, pageOf, shortText, utcInstant } from './primitives.js';
import { defineRoute } from './route.js';

export const MAX_DEVICES_PER_USER = 100;

export const deviceInput = z.strictObject({
  provider: z.enum(['fcm']),
  token: z.string().regex(/^[!-~]{1,2048}$/, 'must be 1 to 2,048 printable ASCII characters, without spaces'),
});
export type DeviceInput = z.output<typeof deviceInput>;

export const deviceView = z
  .object({
    id: z.string(),
    userId: z.string(),
    provider: z.string(),
    token: z.string(),
    registeredAt: utcInstant,
  })
  .meta({ id: 'Device' });
export type DeviceView = z.infer<typeof deviceView>;

const device = {
  service: 'directory',
  access: ['users'],
  path: '/v1/users/{id}/devices/{deviceId}',
  params: idParams.extend({ deviceId: shortText }),
} as const;

export const deviceRoutes = {
  putDevice: defineRoute({
    ...device,
    method: 'PUT',
    summary: 'Register a device; its token leaves whoever had it before',
    body: deviceInput,
    response: deviceView,
  }),
  getDevice: defineRoute({ ...device, method: 'GET', summary: 'Get a device', response: deviceView }),
  deleteDevice: defineRoute({ ...device, method: 'DELETE', summary: 'Remove a device' }),
  listDevices: defineRoute({
    service: 'directory',
    access: ['users', 'operate'],
    method: 'GET',
    path: '/v1/users/{id}/devices',
    summary: "List a user's devices",
    params: idParams,
    response: pageOf(deviceView),
  }),
};
