import { userRoutes } from '#libs/contracts/users';
import { found, handle, handleBatch, type Handler } from '#libs/http/handler';
import { only } from '#libs/runtime/collections';
import type { Context } from '#libs/service/service';
import { findUser, listUsers, patchUsers, userViewOf } from '#libs/users/users';

export function userHandlers({ db, clock }: Context): Handler[] {
  const save = async (patches: Parameters<typeof patchUsers>[1]) =>
    (await patchUsers(db, patches, new Date(clock.now()))).map(userViewOf);
  return [
    handleBatch(userRoutes.putUsers, save),
    handle(userRoutes.putUser, async ({ params, body }) => only(await save([{ ...body, id: params.id }]))),
    handle(userRoutes.getUser, async ({ params: { id } }) =>
      userViewOf(found(await findUser(db, id), 'user', id)),
    ),
    handle(userRoutes.listUsers, ({ query }) => listUsers(db, query)),
  ];
}
