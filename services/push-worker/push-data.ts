import type { PushContent } from '#libs/channels/push';
import { deliveryIds } from '#libs/contracts/deliveries';
import type { Message } from '#libs/sender/provider';

/** The step's data, and the keys that every push carries. */
export function pushData({
  delivery,
  content,
}: Message<PushContent>): Record<string, string> & { belfryDeliveryId: string } {
  return {
    ...content.data,
    belfryDeliveryId: deliveryIds.format(delivery.id),
    belfryUserId: delivery.userId ?? '',
    ...(content.url && { belfryUrl: content.url }),
  };
}
