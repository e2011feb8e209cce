import type { StartService } from '#libs/service/service';
import { deviceHandlers } from './device-handlers.js';
import { userHandlers } from './user-handlers.js';

export const start: StartService = (context) => ({
  handlers: [...userHandlers(context), ...deviceHandlers(context)],
});
