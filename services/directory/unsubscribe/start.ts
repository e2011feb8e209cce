import type { StartService } from '#libs/service/service';
import { pageHandlers } from './page-handlers.js';
import { suppressionHandlers } from './suppression-handlers.js';

export const startUnsubscribe: StartService = (context) => ({
  handlers: [...pageHandlers(context), ...suppressionHandlers(context.db)],
});
