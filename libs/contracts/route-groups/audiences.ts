import type { RouteGroups } from '../route.js';

export const audienceRoutes: RouteGroups = {};
