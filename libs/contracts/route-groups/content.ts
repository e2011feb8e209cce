import type { RouteGroups } from '../route.js';

export const contentRoutes: RouteGroups = {};
