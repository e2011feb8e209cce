import type { EventFacts } from '#libs/channels/common/channel';
import { ReadyJson } from '#libs/channels/common/ready-json';
import { DIRECT_WEBHOOK } from '#libs/pipeline/deliveries/direct-webhooks';
import type { SendHook } from '#libs/pipeline/hooks';
import type { Db } from '#libs/platform/db/database';
import type { Signals } from '#libs/platform/queue/signals';
import { itemsAsJson } from './items-json.js';
import { ReadPacer, SLOW_REDEEM_TOPIC } from './pacing.js';
import { findBatches } from './ranges.js';
import { EXPIRED_WEBHOOK } from './schemas.js';

/**
 * The data of a batch's event. It only points to the batch: copying the items would cost more than the rest of the
 * sweep.
 */
export interface BatchReference {
  kind: string;
  batch: number;
  itemCount: number;
}

interface Delivery {
  workflowVersion: number;
  event: EventFacts;
}

const carriesItems = ({ workflowVersion, event }: Delivery) =>
  workflowVersion === DIRECT_WEBHOOK.version && event.type === EXPIRED_WEBHOOK;

const referenceOf = ({ event }: Delivery) => event.data as BatchReference;

/** How many deliveries from the front hold no more than this many expiry batches. */
function countWithin(deliveries: Delivery[], batches: number): number {
  const firstLeftOut = deliveries.filter(carriesItems)[batches];
  return firstLeftOut ? deliveries.indexOf(firstLeftOut) : deliveries.length;
}

async function loadItems(db: Db, deliveries: Delivery[], pacer: ReadPacer): Promise<void> {
  if (deliveries.length === 0) return;
  const batches = await findBatches(
    db,
    deliveries.map((delivery) => referenceOf(delivery).batch),
  );
  await Promise.all(
    deliveries.map(async (delivery) => {
      const { kind, batch: id } = referenceOf(delivery);
      const batch = batches.find((found) => found.id === id);
      if (!batch) throw new Error(`The expiry batch ${id} is gone.`);
      const items = await pacer.run(() => itemsAsJson(db, batch));
      delivery.event.data = new ReadyJson([`{"kind":${JSON.stringify(kind)},"items":[`, ...items, ']}']);
    }),
  );
}

/** Fills in the items of expiry webhooks just before they are sent. */
export function addingExpiredItems(signals: Signals): SendHook {
  const pacer = new ReadPacer();
  signals.subscribe(SLOW_REDEEM_TOPIC, () => pacer.slowDown());
  return {
    groupSize: (group) => countWithin(group, pacer.groupSize),
    prepare: (db, group) => loadItems(db, group.filter(carriesItems), pacer),
  };
}
