import { eventIds, eventRoutes } from '#libs/contracts/events';
import { notFound } from '#libs/contracts/problem';
import { cancelEvents } from '#libs/deliveries/cancellation';
import { found, handle, type Handler } from '#libs/http/handler';
import type { Context } from '#libs/service/service';
import { listEvents, reportOnEvent } from './event-lookup.js';

export const eventHandlers = ({ db, clock }: Context): Handler[] => [
  handle(eventRoutes.cancelEvents, async ({ body: { id, cancelKey = '', source } }) => {
    const cancelled = await cancelEvents(
      db,
      id === undefined ? { cancelKeys: [cancelKey], source } : { ids: [id] },
    );
    if (id !== undefined && cancelled.eventIds.length === 0) throw notFound('event', eventIds.format(id));
    return { events: cancelled.eventIds.length, deliveries: cancelled.deliveries };
  }),
  handle(eventRoutes.listEvents, ({ query }) => listEvents(db, query)),
  handle(eventRoutes.getEvent, async ({ params: { id } }) =>
    found(await reportOnEvent(db, eventIds.parse(id) ?? 0, clock.now()), 'event', id),
  ),
];
