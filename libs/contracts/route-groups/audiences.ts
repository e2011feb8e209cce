import { broadcastRoutes } from '../broadcasts.js';
import type { RouteGroups } from '../route.js';

export const audienceRoutes: RouteGroups = { Broadcasts: broadcastRoutes };
