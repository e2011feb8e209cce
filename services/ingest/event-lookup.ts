import { and, desc, eq, inArray, lt, sql } from 'drizzle-orm';
import type { z } from 'zod';
import { eventsReaching } from '#libs/pipeline/deliveries/lookup';
import { isPending } from '#libs/pipeline/deliveries/states';
import { acknowledgementOf } from '#libs/pipeline/escalation/acknowledgement';
import { audienceHook, type FanOut, type StateCount } from '#libs/pipeline/events/audience-hook';
import { eventSize } from '#libs/pipeline/events/event-sizes';
import { givenKeyOf, hasGivenKey } from '#libs/pipeline/events/idempotency-keys';
import { isWithin, type Reach } from '#libs/pipeline/events/reach';
import { type eventFilter, eventIds } from '#libs/pipeline/events/routes';
import { events, routingNotes } from '#libs/pipeline/events/tables';
import type { FanOutView, EventView, EventReport } from '#libs/pipeline/events/view-schemas';
import { DRAFT_TEST } from '#libs/pipeline/workflows/test-versions';
import type { Db } from '#libs/platform/db/database';
import { given, rowCursor } from '#libs/platform/db/paging';
import { pageWithin } from '#libs/platform/db/stored-sizes';
import { groupBy } from '#libs/platform/runtime/collections';

interface Row {
  event: typeof events.$inferSelect;
  fanOut: FanOut | null;
}

function fanOutViewOf({ event, fanOut }: Row): FanOutView | null {
  if (!fanOut) return null;
  const { ending, total, reached, startedAt, endedAt } = fanOut;
  return {
    status: ending ?? (event.pausedAt ? 'paused' : startedAt ? 'running' : 'waiting'),
    total,
    reached,
    startedAt: startedAt && new Date(startedAt).toISOString(),
    endedAt: endedAt && new Date(endedAt).toISOString(),
  };
}

const selectEvents = (db: Db) =>
  db.orm
    .select({ event: events, fanOut: sql<FanOut | null>`${audienceHook().fanOutOf(sql`events.id`)}` })
    .from(events);

const eventViewOf = ({ event, fanOut }: Row): EventView => ({
  id: eventIds.format(event.id),
  type: event.type,
  source: event.source || null,
  ...(event.tenant !== null && { tenant: event.tenant }),
  idempotencyKey: givenKeyOf(event),
  recipients: event.recipients,
  audience: fanOut?.audience ?? null,
  fanOut: fanOutViewOf({ event, fanOut }),
  actor: event.payload.actor ?? null,
  subject: event.payload.subject ?? null,
  data: event.payload.data ?? null,
  attachments: event.payload.attachments ?? [],
  // The variables of a test are named by its author, so they are no fields of an event.
  ...(event.source !== DRAFT_TEST && event.payload.variables),
  sendAt: event.sendAt?.toISOString() ?? null,
  localTime: event.payload.localTime,
  expiresAt: event.expiresAt?.toISOString() ?? null,
  cancelKey: event.cancelKey,
  cancelledAt: event.cancelledAt?.toISOString() ?? null,
  pausedAt: event.pausedAt?.toISOString() ?? null,
  acknowledgement: acknowledgementOf(event),
  traceId: event.traceId,
  createdAt: event.createdAt.toISOString(),
});

function statusOf(
  { event, fanOut }: Row,
  routed: boolean,
  pending: number,
  now: number,
): EventReport['status'] {
  if (event.cancelledAt) return 'cancelled';
  if ((fanOut ? fanOut.endedAt : routed) && pending === 0) return 'done';
  if (event.pausedAt) return 'paused';
  if (routed || fanOut?.startedAt) return 'sending';
  return event.sendAt && event.sendAt.getTime() > now ? 'scheduled' : 'accepted';
}

const countDeliveries = (db: Db, eventId: number) =>
  db.query<StateCount>(sql`
    select workflow, workflow_version as version, state, count(*) from deliveries where event_id = ${eventId}
    group by 1, 2, 3 order by 1, 2, 3`);

export async function reportOnEvent(
  db: Db,
  id: number,
  now: number,
  reach?: Reach,
): Promise<EventReport | undefined> {
  const [row] = await selectEvents(db).where(and(eq(events.id, id), isWithin('events', reach)));
  if (!row) return undefined;
  // The fan-out and the notes are committed together with the deliveries. Reading them before the deliveries means that
  // an event can never look routed while its deliveries are unseen, which would be reported as done.
  const notes = await db.orm.select().from(routingNotes).where(eq(routingNotes.eventId, id));
  const tallies = await (row.fanOut ? audienceHook().readCounts(db, id) : countDeliveries(db, id));

  const sum = (some: typeof tallies) => some.reduce((total, { count }) => total + count, 0);
  const routing: EventReport['routing'] = [
    ...[...groupBy(tallies, ({ workflow }) => workflow)].map(([workflow, some]) => ({
      workflow,
      version: Math.max(...some.map(({ version }) => version)),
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
    ...eventViewOf(row),
    status: statusOf(row, routing.length > 0, pending, now),
    routing,
    progress: { total: sum(tallies), finished: sum(tallies) - pending },
    counts: Object.fromEntries(
      [...groupBy(tallies, ({ state }) => state)].map(([state, some]) => [state, sum(some)]),
    ),
  };
}

export const pageOfEvents = (db: Db, found: { id: number }[], limit: number) =>
  pageWithin(db, found, limit, eventSize, async (ids) =>
    (await selectEvents(db).where(inArray(events.id, ids)).orderBy(desc(events.id))).map(eventViewOf),
  );

export async function listEvents(db: Db, query: z.output<typeof eventFilter>, reach?: Reach) {
  const before = rowCursor(query.cursor) ?? Number.MAX_SAFE_INTEGER;
  // With a further filter, the matches may lie behind any number of the user's events, so all of those are read.
  const isNarrowed = [
    query.subjectId,
    query.type,
    query.source,
    query.idempotencyKey,
    query.traceId,
    reach,
  ].some((value) => value !== undefined);
  const reaching = (userId: string) =>
    sql`${events.id} = any(array(${eventsReaching([userId], before, isNarrowed ? undefined : query.limit + 1)}))`;
  const filter = and(
    lt(events.id, before),
    isWithin('events', reach),
    given(query.recipient, reaching),
    given(query.subjectId, (id) => eq(events.subjectId, id)),
    given(query.type, (type) => eq(events.type, type)),
    given(query.source, (source) => eq(events.source, source)),
    given(query.idempotencyKey, (key) => hasGivenKey(events.idempotencyKey, key)),
    given(query.traceId, (id) => eq(events.traceId, id)),
  );
  const found = await db.orm
    .select({ id: events.id })
    .from(events)
    .where(filter)
    .orderBy(desc(events.id))
    .limit(query.limit + 1);
  return pageOfEvents(db, found, query.limit);
}

export async function findEvent(db: Db, id: number): Promise<EventView | undefined> {
  return (await selectEvents(db).where(eq(events.id, id))).map(eventViewOf)[0];
}
