import type { WecomContent } from '#libs/channels/wecom';
import { configuredOutlets } from '#libs/sender/configured-outlets';
import { startSender } from '#libs/sender/sender';
import type { StartService } from '#libs/service/service';

export const start: StartService = async (context) => {
  const outlets = await configuredOutlets<WecomContent>(context, 'wecom', []);
  return { tasks: [await startSender(context, 'wecom', { outlets })] };
};
