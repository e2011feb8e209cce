import { alertRoutes } from '#libs/contracts/alerts';
import { handle } from '#libs/http/handler';
import type { StartService } from '#libs/service/service';
import { listAlerts } from './alerts.js';

export const startAlerts: StartService = ({ db }) => ({
  handlers: [handle(alertRoutes.listAlerts, ({ query }) => listAlerts(db, query))],
});
