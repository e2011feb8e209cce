import { type SQL, sql } from 'drizzle-orm';
import { bigints, type Db, texts } from '#libs/db/database';
import { eraseSpentSecrets } from '#libs/events/secrets';
import { lockDeliveries } from './refs.js';
import { applyTransitions } from './transitions.js';

const PAGE = 2000;

export type EventChoice = { ids: number[] } | { cancelKeys: string[]; source?: string | undefined };

function matching(choice: EventChoice): SQL {
  if ('ids' in choice) return sql`id = any(${bigints(choice.ids)})`;
  return sql`cancel_key = any(${texts(choice.cancelKeys)}) ${choice.source === undefined ? sql`` : sql`and source = ${choice.source}`}`;
}

/**
 * Stops all that is unsent, dead letters included. The mark on the event is what counts: it is checked at every
 * claim, and so also catches deliveries that are being made, or being tried, at this moment.
 */
export async function cancelEvents(
  db: Db,
  choice: EventChoice,
): Promise<{ eventIds: number[]; deliveries: number }> {
  const marked = await db.query<{ id: number }>(sql`
    update events set cancelled_at = coalesce(cancelled_at, now()) where ${matching(choice)} returning id`);
  const eventIds = marked.map(({ id }) => id);
  const unsent = sql`d.event_id = any(${bigints(eventIds)}) and d.state in ('scheduled', 'queued', 'retrying', 'dead')`;
  let deliveries = 0;
  for (let more = eventIds.length > 0; more;) {
    const count = await db.transaction(async (tx) => {
      const page = await lockDeliveries(tx, unsent, PAGE);
      await applyTransitions(
        tx,
        page.map((delivery) => ({ delivery, state: 'cancelled', reason: 'cancelled' })),
      );
      return page.length;
    });
    deliveries += count;
    more = count === PAGE;
  }
  await eraseSpentSecrets(db, eventIds);
  return { eventIds, deliveries };
}
