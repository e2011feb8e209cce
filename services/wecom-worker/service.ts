import { configuredOutlets } from '#libs/sender/configured-outlets';
import { startSender } from '#libs/sender/sender';
import type { StartService } from '#libs/service/service';
import { providerTypes } from './providers.js';

export const start: StartService = async (context) => {
  const outlets = await configuredOutlets(context, 'wecom', providerTypes);
  return { tasks: [await startSender(context, 'wecom', { outlets })] };
};
