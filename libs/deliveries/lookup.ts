import { and, desc, eq, lt, type SQL, sql } from 'drizzle-orm';
import type { z } from 'zod';
import { PRIORITIES } from '#libs/contracts/channels';
import {
  type deliveryFilter,
  deliveryIds,
  type DeliveryState,
  type DeliveryView,
} from '#libs/contracts/deliveries';
import { eventIds } from '#libs/contracts/events';
import type { Db } from '#libs/db/database';
import { given, rowCursor, toPage } from '#libs/db/paging';
import { deliveries } from '#libs/db/schema/deliveries';

export const deliveryViewOf = (row: typeof deliveries.$inferSelect): DeliveryView => ({
  id: deliveryIds.format(row.id),
  eventId: eventIds.format(row.eventId),
  userId: row.userId,
  workflow: row.workflow,
  workflowVersion: row.workflowVersion,
  step: row.step,
  channel: row.channel,
  priority: PRIORITIES[row.priority],
  to: row.address,
  provider: row.provider,
  providerMessageId: row.providerMessageId,
  state: row.state,
  reason: row.reason,
  detail: row.detail,
  carriedBy: row.carriedBy && row.carriedBy !== row.id ? deliveryIds.format(row.carriedBy) : null,
  attempts: row.attempts ?? [],
  nextAttemptAt:
    row.state === 'retrying' || (row.state === 'scheduled' && row.reason !== 'paused')
      ? row.dueAt.toISOString()
      : null,
  createdAt: row.createdAt.toISOString(),
  updatedAt: row.updatedAt.toISOString(),
});

export async function findDelivery(db: Db, id: number): Promise<DeliveryView | undefined> {
  return (await db.orm.select().from(deliveries).where(eq(deliveries.id, id))).map(deliveryViewOf)[0];
}

/** `state` has no index of its own, so a search by it is narrowed through something that has. */
function shortcutTo(state: DeliveryState): SQL | undefined {
  if (state === 'sent' || state === 'delivered') return undefined;
  if (state === 'queued' || state === 'sending') {
    const waiting =
      state === 'queued'
        ? sql`union all select unnest(item_ids) from backlog where queue <> 'events'`
        : sql``;
    return sql`${deliveries.id} in (select unnest(item_ids) from batches where queue <> 'events' ${waiting})`;
  }
  return sql`reason is not null`;
}

export async function listDeliveries(db: Db, query: z.output<typeof deliveryFilter>) {
  const { limit, eventId, userId, state } = query;
  const filter = and(
    given(rowCursor(query.cursor), (id) => lt(deliveries.id, id)),
    given(eventId, (id) => eq(deliveries.eventId, id)),
    given(userId, (id) => eq(deliveries.userId, id)),
    given(query.channel, (channel) => eq(deliveries.channel, channel)),
    given(query.reason, (reason) => eq(deliveries.reason, reason)),
    given(query.workflow, (workflow) => eq(deliveries.workflow, workflow)),
    given(state, (state) => eq(deliveries.state, state)),
    eventId === undefined && userId === undefined ? given(state, shortcutTo) : undefined,
  );
  const rows = await db.orm
    .select()
    .from(deliveries)
    .where(filter)
    .orderBy(desc(deliveries.id))
    .limit(limit + 1);
  return toPage(rows, limit, ({ id }) => id, deliveryViewOf);
}
