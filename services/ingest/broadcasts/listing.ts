import { and, desc, eq, lt, type SQL, sql } from 'drizzle-orm';
import type { z } from 'zod';
import type { broadcastFilter } from '#libs/features/broadcasts/routes';
import { broadcasts } from '#libs/features/broadcasts/tables';
import { isWithin, type Reach } from '#libs/pipeline/events/reach';
import { events } from '#libs/pipeline/events/tables';
import type { FanOutView } from '#libs/pipeline/events/view-schemas';
import type { Db } from '#libs/platform/db/database';
import { given, rowCursor } from '#libs/platform/db/paging';
import { pageOfEvents } from '../event-lookup.js';

function withFanOutStatus(status: FanOutView['status']): SQL {
  if (status === 'paused') return sql`ended_at is null and paused_at is not null`;
  if (status !== 'waiting' && status !== 'running') return eq(broadcasts.ending, status);
  return sql`ended_at is null and paused_at is null and (started_at is not null) = ${status === 'running'}`;
}

export async function listBroadcasts(db: Db, query: z.output<typeof broadcastFilter>, reach?: Reach) {
  const filter = and(
    lt(broadcasts.eventId, rowCursor(query.cursor) ?? Number.MAX_SAFE_INTEGER),
    isWithin('events', reach),
    given(query.status, withFanOutStatus),
    given(query.type, (type) => eq(events.type, type)),
  );
  const found = await db.orm
    .select({ id: events.id })
    .from(broadcasts)
    .innerJoin(events, eq(events.id, broadcasts.eventId))
    .where(filter)
    .orderBy(desc(broadcasts.eventId))
    .limit(query.limit + 1);
  return pageOfEvents(db, found, query.limit);
}
