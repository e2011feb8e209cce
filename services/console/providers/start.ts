import type { StartService } from '#libs/service/service';
import { mailReceiptHandlers } from './mail-receipts.js';
import { providerHandlers } from './provider-handlers.js';

export const startProviders: StartService = (context) => ({
  handlers: [...providerHandlers(context), ...mailReceiptHandlers(context)],
});
