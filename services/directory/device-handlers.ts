import { deviceRoutes } from '#libs/contracts/devices';
import { slicePage } from '#libs/db/paging';
import { CREDENTIALS_TOPIC } from '#libs/http/api-keys';
import { found, handleForUser, type Handler } from '#libs/http/handler';
import type { Context } from '#libs/service/service';
import { deleteDevice, findDevice, listDevices, putDevice } from '#libs/users/devices';
import { findUser } from '#libs/users/users';

export const deviceHandlers = ({ db }: Context): Handler[] => [
  ...handleForUser(deviceRoutes.putDevice, (userId, { params, body }) =>
    putDevice(db, userId, params.deviceId, body),
  ),
  ...handleForUser(deviceRoutes.getDevice, async (userId, { params: { deviceId } }) =>
    found(await findDevice(db, userId, deviceId), 'device', deviceId),
  ),
  ...handleForUser(deviceRoutes.deleteDevice, async (userId, { params: { deviceId } }) => {
    found(await deleteDevice(db, userId, deviceId), 'device', deviceId);
    db.announce(CREDENTIALS_TOPIC);
  }),
  ...handleForUser(deviceRoutes.listDevices, async (userId, { query }) => {
    found(await findUser(db, userId), 'user', userId);
    return slicePage(await listDevices(db, userId), query);
  }),
];
