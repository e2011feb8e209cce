import { deliveryIds, type DeliveryView } from '#libs/contracts/deliveries';
import type { Stack } from './stack.js';
import { eventually } from './waiting.js';

/** Waits until each of the events has a delivery with this reason, and gives those deliveries. */
export async function heldFor(stack: Stack, reason: string, ...eventIds: string[]): Promise<DeliveryView[]> {
  const held: DeliveryView[] = [];
  for (const id of eventIds) {
    await eventually(async () => {
      const found = await stack.api.list<DeliveryView>(`/v1/deliveries?eventId=${id}&reason=${reason}`);
      return found.length > 0 && held.push(...found);
    });
  }
  return held;
}

/** Ends the deliveries' wait, as if its time had come: a delay, a digest's window, quiet hours or a backoff. */
export async function fastForward(stack: Stack, deliveries: DeliveryView[]): Promise<void> {
  await stack.sql(
    `with due as (update deliveries set due_at = now() where id = any($1::bigint[]) returning digest_id),
      closed as (update digests set closes_at = now(), sends_at = now() where id in (select digest_id from due))
    update backlog set due_at = now() where queue = any($2) and item_ids && $1::bigint[]`,
    [deliveries.map(({ id }) => deliveryIds.parse(id)), deliveries.map(({ channel }) => channel)],
  );
}
