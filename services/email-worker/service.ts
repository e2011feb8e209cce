import { configuredOutlets } from '#libs/sender/configured-outlets';
import { startSender } from '#libs/sender/sender';
import type { StartService } from '#libs/service/service';
import { smtp } from './smtp.js';

export const start: StartService = async (context) => {
  const outlets = await configuredOutlets(context, 'email', [smtp]);
  return { tasks: [await startSender(context, 'email', { outlets })] };
};
