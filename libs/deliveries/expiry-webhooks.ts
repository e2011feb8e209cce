import { sql } from 'drizzle-orm';
import type { EventFacts } from '#libs/channels/channel';
import { ReadyJson } from '#libs/channels/ready-json';
import { EXPIRED_WEBHOOK } from '#libs/contracts/expirables';
import type { Db } from '#libs/db/database';
import { type ExpiryBatch, findBatches, itemsOf, walkByIndex } from '#libs/events/expiry-ranges';
import { only } from '#libs/runtime/collections';
import { DIRECT_WEBHOOK } from './direct-webhooks.js';

/** What the event of a batch stores. A copy of the items would cost more to write than the rest of the sweep. */
export interface BatchReference {
  kind: string;
  batch: number;
  itemCount: number;
}

async function itemsAsJson(tx: Db, batch: ExpiryBatch): Promise<string> {
  const rows = await tx.query<{ items: string | null }>(sql`
    select string_agg(concat('{"id":', to_json(i.id), ',"userId":', coalesce(to_json(i.user_id), 'null'),
      ',"group":', coalesce(to_json(i.group_name), 'null'), ',"data":', coalesce(i.data, 'null'), '}'), ',') as items
    from ${itemsOf(batch)}`);
  return `[${only(rows).items ?? ''}]`;
}

/** Puts the items into the expiry webhooks among these deliveries, just before they are sent. */
export async function loadExpiredItems(
  db: Db,
  deliveries: { workflowVersion: number; event: EventFacts }[],
): Promise<void> {
  const waiting = deliveries
    .filter(
      ({ workflowVersion, event }) =>
        workflowVersion === DIRECT_WEBHOOK.version && event.type === EXPIRED_WEBHOOK,
    )
    .map(({ event }) => ({ event, ...(event.data as BatchReference) }));
  if (waiting.length === 0) return;
  await db.transaction(async (tx) => {
    const batches = await findBatches(
      tx,
      waiting.map(({ batch }) => batch),
    );
    await walkByIndex(tx);
    for (const { event, kind, batch: id } of waiting) {
      const batch = batches.find((batch) => batch.id === id);
      if (!batch) throw new Error(`The expiry batch ${id} is gone.`);
      event.data = new ReadyJson(`{"kind":${JSON.stringify(kind)},"items":${await itemsAsJson(tx, batch)}}`);
    }
  });
}
