import { sql } from 'drizzle-orm';
import type { EventPayload } from '#libs/channels/common/event-payload';
import { eventIds } from '#libs/pipeline/events/routes';
import { maskEvent } from '#libs/pipeline/personal-data/masking';
import type { RecentEvent } from '#libs/pipeline/workflows/preview-routes';
import { DRAFT_TEST } from '#libs/pipeline/workflows/test-versions';
import { type Db, epochMs } from '#libs/platform/db/database';
import type { Caller } from '#libs/platform/http/authenticator';

const MOST_LISTED = 10;
/** No index finds the newest events of a prefix, so only this many of the newest events are searched for one. */
const SEARCHED_FOR_PREFIX = 100_000;

interface Row {
  id: number;
  type: string;
  tenant: string | null;
  createdAt: number;
  payload: EventPayload;
}

export async function recentEvents(db: Db, pattern: string, caller: Caller): Promise<RecentEvent[]> {
  const isWanted = pattern.endsWith('*')
    ? sql`starts_with(type, ${pattern.slice(0, -1)}) and id > (select max(id) from events) - ${SEARCHED_FOR_PREFIX}`
    : sql`type = ${pattern}`;
  const rows = await db.query<Row>(sql`
    select id, type, tenant, payload, ${epochMs(sql`created_at`)} as "createdAt" from events
    where ${isWanted} and source <> ${DRAFT_TEST} order by id desc limit ${MOST_LISTED}`);
  return rows.map(({ id, type, tenant, createdAt, payload: { actor, subject, data, variables } }) =>
    maskEvent(caller, {
      ...{ id: eventIds.format(id), type, createdAt: new Date(createdAt).toISOString() },
      ...{ tenant: tenant ?? undefined, actor, subject, data, variables },
    }),
  );
}
