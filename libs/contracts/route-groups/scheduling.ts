import type { RouteGroups } from '../route.js';

export const schedulingRoutes: RouteGroups = {};
