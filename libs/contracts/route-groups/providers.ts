import type { RouteGroups } from '../route.js';

export const providerRoutes: RouteGroups = {};
