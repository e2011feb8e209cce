import { deviceRoutes } from '#libs/contracts/devices';
import { found, handle, type Handler } from '#libs/http/handler';
import type { Context } from '#libs/service/service';
import { deleteDevice, findDevice, listDevices, putDevice } from '#libs/users/devices';
import { findUser } from '#libs/users/users';

export const deviceHandlers = ({ db }: Context): Handler[] => [
  handle(deviceRoutes.putDevice, ({ params: { id, deviceId }, body }) => putDevice(db, id, deviceId, body)),
  handle(deviceRoutes.getDevice, async ({ params: { id, deviceId } }) =>
    found(await findDevice(db, id, deviceId), 'device', deviceId),
  ),
  handle(
    deviceRoutes.deleteDevice,
    async ({ params: { id, deviceId } }) =>
      void found(await deleteDevice(db, id, deviceId), 'device', deviceId),
  ),
  handle(deviceRoutes.listDevices, async ({ params: { id } }) => {
    found(await findUser(db, id), 'user', id);
    return { items: await listDevices(db, id), nextCursor: null };
  }),
];
