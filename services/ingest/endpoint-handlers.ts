import {
  deleteEndpoint,
  endpointViewOf,
  findEndpoint,
  listEndpoints,
  putEndpoint,
  rotateSecret,
} from '#libs/pipeline/endpoints/endpoints';
import { endpointRoutes } from '#libs/pipeline/endpoints/routes';
import type { Db } from '#libs/platform/db/database';
import { found, handle, type Handler } from '#libs/platform/http/handler';
import { ifUnchanged } from '#libs/platform/http/versions';
import type { Context } from '#libs/platform/service/service';
import { testEndpoint } from './endpoint-testing.js';

export function endpointHandlers(context: Context): Handler[] {
  const { db } = context;
  const view = (id: string) => async (tx: Db) => {
    const endpoint = await findEndpoint(tx, id);
    return endpoint && endpointViewOf(context, endpoint);
  };
  return [
    handle(endpointRoutes.putEndpoint, ({ params: { id }, body, ...call }) =>
      ifUnchanged(db, call, view(id), (tx) => putEndpoint({ ...context, db: tx }, id, body)),
    ),
    handle(endpointRoutes.rotateEndpointSecret, async ({ params: { id }, body, ...call }) =>
      found(
        await ifUnchanged(db, call, view(id), (tx) => rotateSecret({ ...context, db: tx }, id, body)),
        'endpoint',
        id,
      ),
    ),
    handle(endpointRoutes.testEndpoint, async ({ params: { id }, body }) =>
      testEndpoint(context, found(await findEndpoint(db, id), 'endpoint', id), body.text),
    ),
    handle(endpointRoutes.getEndpoint, async ({ params: { id } }) =>
      found(await view(id)(db), 'endpoint', id),
    ),
    handle(endpointRoutes.deleteEndpoint, async ({ params: { id }, ...call }) => {
      found(await ifUnchanged(db, call, view(id), (tx) => deleteEndpoint(tx, id)), 'endpoint', id);
    }),
    handle(endpointRoutes.listEndpoints, ({ query }) => listEndpoints(context, query)),
  ];
}
