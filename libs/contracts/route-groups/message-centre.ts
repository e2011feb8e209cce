import type { RouteGroups } from '../route.js';

export const messageCentreRoutes: RouteGroups = {};
