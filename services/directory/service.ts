import { serviceOf, type StartService } from '#libs/service/service';
import { deviceHandlers } from './device-handlers.js';
import { userHandlers } from './user-handlers.js';
import { startPreferences } from './preferences/start.js';
import { startRecords } from './records/start.js';
import { startTokens } from './tokens/start.js';
import { startUnsubscribe } from './unsubscribe/start.js';

const startUsers: StartService = (context) => ({
  handlers: [...userHandlers(context), ...deviceHandlers(context)],
});

export const start = serviceOf(startUsers, startPreferences, startRecords, startTokens, startUnsubscribe);
