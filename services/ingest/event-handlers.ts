import { eventIds, eventRoutes } from '#libs/contracts/events';
import { requireScope } from '#libs/http/authenticator';
import { found, handle, type Handler } from '#libs/http/handler';
import type { Context } from '#libs/service/service';
import { listEvents, reportOnEvent } from './event-lookup.js';
import { namesBroadcast, takeBack } from './taking-back.js';

export const eventHandlers = ({ db, clock }: Context): Handler[] => [
  handle(eventRoutes.cancelEvents, async ({ body, caller }) => {
    if (body.workflow !== undefined) requireScope(caller, ['operate']);
    else if (await namesBroadcast(db, body)) requireScope(caller, ['broadcast', 'operate']);
    return takeBack(db, body);
  }),
  handle(eventRoutes.listEvents, ({ query }) => listEvents(db, query)),
  handle(eventRoutes.getEvent, async ({ params: { id } }) =>
    found(await reportOnEvent(db, eventIds.parse(id) ?? 0, clock.now()), 'event', id),
  ),
];
