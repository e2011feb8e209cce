import { endpointRoutes } from '#libs/contracts/endpoints';
import {
  deleteEndpoint,
  endpointViewOf,
  findEndpoint,
  listEndpoints,
  putEndpoint,
} from '#libs/endpoints/endpoints';
import { found, handle, type Handler } from '#libs/http/handler';
import type { Context } from '#libs/service/service';

export const endpointHandlers = ({ db, vault }: Context): Handler[] => [
  handle(endpointRoutes.putEndpoint, ({ params, body }) => putEndpoint(db, vault, params.id, body)),
  handle(endpointRoutes.getEndpoint, async ({ params: { id } }) =>
    endpointViewOf(found(await findEndpoint(db, id), 'endpoint', id)),
  ),
  handle(
    endpointRoutes.deleteEndpoint,
    async ({ params: { id } }) => void found(await deleteEndpoint(db, id), 'endpoint', id),
  ),
  handle(endpointRoutes.listEndpoints, ({ query }) => listEndpoints(db, query)),
];
