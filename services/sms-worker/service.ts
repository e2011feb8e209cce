import { configuredOutlets } from '#libs/sender/configured-outlets';
import { startSender } from '#libs/sender/sender';
import type { StartService } from '#libs/service/service';
import { twilio } from './twilio.js';

export const start: StartService = async (context) => {
  const outlets = await configuredOutlets(context, 'sms', [twilio]);
  return { tasks: [await startSender(context, 'sms', { outlets })] };
};
