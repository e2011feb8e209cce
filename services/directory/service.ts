import type { StartService } from '#libs/service/service';
import { deviceHandlers } from './device-handlers.js';
import { importHandler } from './import/handler.js';
import { personalDataHandlers } from './personal-data/handlers.js';
import { preferenceHandlers } from './preferences/handlers.js';
import { suppressionHandlers } from './suppression-handlers.js';
import { startTokenSweep, tokenHandlers } from './tokens.js';
import { topicHandlers } from './topic-handlers.js';
import { unsubscribeHandlers } from './unsubscribe/handlers.js';
import { userHandlers } from './user-handlers.js';

export const start: StartService = (context) => ({
  handlers: [
    ...userHandlers(context),
    importHandler(context),
    ...personalDataHandlers(context),
    ...deviceHandlers(context),
    ...preferenceHandlers(context),
    ...tokenHandlers(context),
    ...topicHandlers(context),
    ...unsubscribeHandlers(context),
    ...suppressionHandlers(context),
  ],
  tasks: [startTokenSweep(context)],
});
