import { configuredOutlets } from '#libs/sender/configured-outlets';
import { startSender } from '#libs/sender/sender';
import type { StartService } from '#libs/service/service';
import { removeDeadToken } from '#libs/users/devices';
import { fcm } from './fcm.js';

export const start: StartService = async (context) => {
  const sender = await startSender(context, 'push', {
    outlets: await configuredOutlets(context, 'push', [fcm]),
    onDeadAddress: (tx, { delivery, to, since }) => removeDeadToken(tx, delivery.userId ?? '', to, since),
  });
  return { tasks: [sender] };
};
