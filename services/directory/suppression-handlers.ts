import { suppressionRoutes } from '#libs/contracts/suppressions';
import { found, handle, handleBatch, type Handler } from '#libs/http/handler';
import { only } from '#libs/runtime/collections';
import type { Context } from '#libs/service/service';
import { listSuppressions, putSuppressions, suppressionsOf, unsuppress } from '#libs/users/suppressions';

const KIND = 'suppression of';

export const suppressionHandlers = ({ db }: Context): Handler[] => [
  handle(suppressionRoutes.listSuppressions, ({ query }) => listSuppressions(db, query)),
  handle(suppressionRoutes.putSuppression, async ({ params, body }) =>
    only(await putSuppressions(db, [{ ...params, ...body }])),
  ),
  handleBatch(suppressionRoutes.putSuppressions, (entries) => putSuppressions(db, entries)),
  handle(suppressionRoutes.getSuppression, async ({ params: { channel, address } }) =>
    found((await suppressionsOf(db, channel, address))[0], KIND, address),
  ),
  handle(
    suppressionRoutes.deleteSuppression,
    async ({ params: { channel, address }, query }) =>
      void found(await unsuppress(db, channel, address, query), KIND, address),
  ),
];
