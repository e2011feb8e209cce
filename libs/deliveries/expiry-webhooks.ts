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

interface Delivery {
  workflowVersion: number;
  event: EventFacts;
}

const carriesItems = ({ workflowVersion, event }: Delivery) =>
  workflowVersion === DIRECT_WEBHOOK.version && event.type === EXPIRED_WEBHOOK;

/** How many of these to send together: a batch leaves once it is read, and does not wait for the next one's items. */
export const upToFirstBatch = (deliveries: Delivery[]) =>
  deliveries.findIndex(carriesItems) + 1 || deliveries.length;

async function loadItems(tx: Db, event: EventFacts): Promise<void> {
  const { kind, batch: id } = event.data as BatchReference;
  await walkByIndex(tx);
  const [batch] = await findBatches(tx, [id]);
  if (!batch) throw new Error(`The expiry batch ${id} is gone.`);
  event.data = new ReadyJson(`{"kind":${JSON.stringify(kind)},"items":${await itemsAsJson(tx, batch)}}`);
}

/**
 * Gives a function that puts the items into the expiry webhooks among some deliveries, just before they are sent.
 * It reads one batch at a time, so that a sweep takes one of the database's cores and leaves the rest to redeems.
 */
export function expiredItemsLoader(): (db: Db, deliveries: Delivery[]) => Promise<void> {
  let turn: Promise<unknown> = Promise.resolve();
  return async (db, deliveries) => {
    for (const { event } of deliveries.filter(carriesItems)) {
      const loading = turn.then(() => db.transaction((tx) => loadItems(tx, event)));
      turn = loading.catch(() => undefined);
      await loading;
    }
  };
}
