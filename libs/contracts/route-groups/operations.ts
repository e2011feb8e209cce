import { actionRoutes } from '../actions.js';
import { alertRoutes } from '../alerts.js';
import { deadLetterReportRoutes } from '../dead-letter-reports.js';
import { processRoutes } from '../processes.js';
import type { RouteGroups } from '../route.js';
import { searchRoutes } from '../search.js';
import { sessionRoutes } from '../sessions.js';
import { statsRoutes } from '../stats.js';

export const operationRoutes: RouteGroups = {
  Monitoring: { ...statsRoutes, ...alertRoutes, ...processRoutes },
  Support: { ...searchRoutes, ...deadLetterReportRoutes },
  Console: { ...sessionRoutes, ...actionRoutes },
};
