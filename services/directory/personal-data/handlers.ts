import { pipeline } from 'node:stream/promises';
import { userExportRoutes } from '#libs/contracts/user-export';
import { userRoutes } from '#libs/contracts/users';
import { found, handle, type Handler } from '#libs/http/handler';
import type { Context } from '#libs/service/service';
import { findUser } from '#libs/users/users';
import { erasePerson } from './erasure.js';
import { exportPerson } from './export.js';

export const personalDataHandlers = ({ db, clock }: Context): Handler[] => [
  handle(userRoutes.eraseUser, ({ params }) => erasePerson(db, params.id)),
  handle(userExportRoutes.exportUser, async ({ params: { id }, response }) => {
    const user = found(await findUser(db, id), 'user', id);
    response.type('json').set({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    await pipeline(exportPerson(db, user, new Date(clock.now())), response);
  }),
];
