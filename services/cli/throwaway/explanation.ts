import type { DeliveryView } from '#libs/pipeline/deliveries/routes';
import type { EventView, EventReport } from '#libs/pipeline/events/view-schemas';
import type { Server } from '../api.js';

const EVENTS_SHOWN = 10;
const DELIVERIES_SHOWN = 20;

type Page<Item> = { items: Item[]; nextCursor: string | null };

const withDetail = (text: string, detail: string | null) => (detail ? `${text}: ${detail}` : text);

function describeDelivery(delivery: DeliveryView): string {
  const { workflow, step, userId, to, state, reason, detail, nextAttemptAt, waitsFor } = delivery;
  const person = userId && to && userId !== to ? `${userId} (${to})` : (userId ?? to ?? 'nobody');
  const cause = reason ?? waitsFor?.cause;
  const until = nextAttemptAt && !waitsFor ? ` until ${nextAttemptAt}` : '';
  return withDetail(
    `${workflow}/${step} to ${person}: ${state}${cause ? ` (${cause})` : ''}${until}`,
    detail,
  );
}

async function describeEvent(server: Server, id: string): Promise<string> {
  const { type, status, sendAt, routing } = await server.call<EventReport>('GET', `/v1/events/${id}`);
  const { items, nextCursor } = await server.call<Page<DeliveryView>>(
    'GET',
    `/v1/deliveries?eventId=${id}&limit=${DELIVERIES_SHOWN}`,
  );
  const lines = [
    ...(status === 'scheduled' && sendAt ? [`scheduled until ${sendAt}`] : []),
    ...routing
      .filter(({ outcome }) => outcome !== 'routed')
      .map(({ workflow, outcome, detail }) =>
        withDetail(workflow ? `${workflow}: ${outcome}` : `${outcome} for this event`, detail),
      ),
    ...items.toReversed().map(describeDelivery),
    ...(nextCursor ? ['and earlier deliveries'] : []),
  ];
  return [`${id} ${type}`, ...lines].join('\n  ');
}

/** What became of the latest events, or of one, in the words of their traces. */
export async function whatHappened(server: Server, eventId: string | undefined): Promise<string> {
  if (eventId) return describeEvent(server, eventId);
  const { items, nextCursor } = await server.call<Page<EventView>>('GET', `/v1/events?limit=${EVENTS_SHOWN}`);
  if (items.length === 0) return `No event has been published. Does your program publish to ${server.url}?`;
  const events = await Promise.all(items.toReversed().map(({ id }) => describeEvent(server, id)));
  return [...(nextCursor ? [`These are the latest ${EVENTS_SHOWN} events.`] : []), ...events].join('\n');
}
