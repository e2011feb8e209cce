import { plainContent } from '#libs/channels/messenger/channel';
import { sendTestMessage } from '#libs/pipeline/accounts/test-message';
import {
  deleteDestination,
  type Destination,
  destinationViewOf,
  findDestination,
  listDestinations,
  putDestination,
} from '#libs/pipeline/destinations/destinations';
import { openRoom } from '#libs/pipeline/destinations/room-provider';
import { destinationRoutes } from '#libs/pipeline/destinations/routes';
import { found, handle, type Handler } from '#libs/platform/http/handler';
import { ifUnchanged } from '#libs/platform/http/versions';
import type { Context } from '#libs/platform/service/service';
import { loadRoomTypes } from '#libs/product/provider-lists';

const testDestination = (context: Context, destination: Destination, text: string) =>
  sendTestMessage(async () => openRoom(context, await loadRoomTypes(), destination), plainContent(text));

export function destinationHandlers(context: Context): Handler[] {
  const { db, vault } = context;
  const saved = async (key: string) => found(await findDestination(db, key), 'destination', key);
  return [
    handle(destinationRoutes.putDestination, ({ params: { key }, body, ...call }) =>
      ifUnchanged(
        db,
        call,
        (tx) => findDestination(tx, key).then((stored) => stored && destinationViewOf(stored)),
        (tx) => putDestination(tx, vault, key, body),
      ),
    ),
    handle(destinationRoutes.getDestination, async ({ params }) =>
      destinationViewOf(await saved(params.key)),
    ),
    handle(
      destinationRoutes.deleteDestination,
      async ({ params: { key } }) => void found(await deleteDestination(db, key), 'destination', key),
    ),
    handle(destinationRoutes.listDestinations, ({ query }) => listDestinations(db, query)),
    handle(destinationRoutes.testDestination, async ({ params, body }) =>
      testDestination(context, await saved(params.key), body.text),
    ),
  ];
}
