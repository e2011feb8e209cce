import { smsReceiptRoutes } from '#libs/contracts/callbacks';
import { configuredOutlets } from '#libs/sender/configured-outlets';
import { receiptHandler } from '#libs/sender/receipt-handler';
import { startSender } from '#libs/sender/sender';
import type { StartService } from '#libs/service/service';
import { providerTypes } from './providers.js';

export const start: StartService = async (context) => {
  const outlets = await configuredOutlets(context, 'sms', providerTypes);
  return {
    tasks: [await startSender(context, 'sms', { outlets })],
    handlers: [
      receiptHandler(context, 'sms', outlets, smsReceiptRoutes.postTwilioReceipt, '<Response/>'),
      receiptHandler(context, 'sms', outlets, smsReceiptRoutes.postAliyunReceipt, '{"code":0,"msg":"ok"}'),
    ],
  };
};
