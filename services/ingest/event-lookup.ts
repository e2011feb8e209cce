import { and, count, desc, eq, lt, max, sql } from 'drizzle-orm';
import type { z } from 'zod';
import { isPending } from '#libs/contracts/deliveries';
import { type eventFilter, eventIds, type EventReport, type EventView } from '#libs/contracts/events';
import type { Db } from '#libs/db/database';
import { given, rowCursor, toPage } from '#libs/db/paging';
import { deliveries } from '#libs/db/schema/deliveries';
import { events, routingNotes } from '#libs/db/schema/events';
import { groupBy } from '#libs/runtime/collections';

type StoredEvent = typeof events.$inferSelect;

const eventViewOf = (event: StoredEvent): EventView => ({
  id: eventIds.format(event.id),
  type: event.type,
  source: event.source || null,
  idempotencyKey: event.idempotencyKey,
  recipients: event.recipients,
  actor: event.payload.actor ?? null,
  subject: event.payload.subject ?? null,
  data: event.payload.data ?? null,
  ...event.payload.variables,
  sendAt: event.sendAt?.toISOString() ?? null,
  expiresAt: event.expiresAt?.toISOString() ?? null,
  cancelKey: event.cancelKey,
  cancelledAt: event.cancelledAt?.toISOString() ?? null,
  traceId: event.traceId,
  createdAt: event.createdAt.toISOString(),
});

function statusOf(event: StoredEvent, routed: boolean, pending: number, now: number): EventReport['status'] {
  if (event.cancelledAt) return 'cancelled';
  if (routed) return pending > 0 ? 'sending' : 'done';
  return event.sendAt && event.sendAt.getTime() > now ? 'scheduled' : 'accepted';
}

export async function reportOnEvent(db: Db, id: number, now: number): Promise<EventReport | undefined> {
  const [event] = await db.orm.select().from(events).where(eq(events.id, id));
  if (!event) return undefined;
  // Notes first: they commit with the deliveries, so an event never looks done for want of seeing those.
  const notes = await db.orm.select().from(routingNotes).where(eq(routingNotes.eventId, id));
  const tallies = await db.orm
    .select({
      workflow: deliveries.workflow,
      version: max(deliveries.workflowVersion),
      state: deliveries.state,
      count: count(),
    })
    .from(deliveries)
    .where(eq(deliveries.eventId, id))
    .groupBy(deliveries.workflow, deliveries.state);

  const sum = (some: typeof tallies) => some.reduce((total, { count }) => total + count, 0);
  const routing: EventReport['routing'] = [
    ...[...groupBy(tallies, ({ workflow }) => workflow)].map(([workflow, [{ version }]]) => ({
      workflow,
      version,
      outcome: 'routed' as const,
      detail: null,
    })),
    ...notes.map(({ workflow, version, outcome, detail }) => ({
      workflow: workflow || null,
      version,
      outcome,
      detail,
    })),
  ];
  const pending = sum(tallies.filter(({ state }) => isPending(state)));
  return {
    ...eventViewOf(event),
    status: statusOf(event, routing.length > 0, pending, now),
    routing,
    progress: { total: sum(tallies), finished: sum(tallies) - pending },
    counts: Object.fromEntries(
      [...groupBy(tallies, ({ state }) => state)].map(([state, some]) => [state, sum(some)]),
    ),
  };
}

export async function listEvents(db: Db, query: z.output<typeof eventFilter>) {
  const before = rowCursor(query.cursor) ?? Number.MAX_SAFE_INTEGER;
  // An event reaches a user by naming them, or through a workflow that finds them in its data.
  const reaching = (userId: string) => sql`${events.id} = any(array(
    select id from events where recipient_ids @> array[${userId}::text] and recipient_ids is not null and id < ${before}
    union all select event_id from deliveries where user_id = ${userId} and event_id < ${before}))`;
  const filter = and(
    lt(events.id, before),
    given(query.recipient, reaching),
    given(query.subjectId, (id) => eq(events.subjectId, id)),
    given(query.type, (type) => eq(events.type, type)),
    given(query.source, (source) => eq(events.source, source)),
    given(query.idempotencyKey, (key) => eq(events.idempotencyKey, key)),
    given(query.traceId, (id) => eq(events.traceId, id)),
  );
  const rows = await db.orm
    .select()
    .from(events)
    .where(filter)
    .orderBy(desc(events.id))
    .limit(query.limit + 1);
  return toPage(rows, query.limit, ({ id }) => id, eventViewOf);
}
