import type { RouteGroups } from '../route.js';

export const expiryRoutes: RouteGroups = {};
