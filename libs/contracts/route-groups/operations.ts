import type { RouteGroups } from '../route.js';

export const operationRoutes: RouteGroups = {};
