import type { RouteGroups } from '../route.js';

export const policyRoutes: RouteGroups = {};
