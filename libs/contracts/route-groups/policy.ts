import { categoryRoutes, categorySettingRoutes } from '../categories.js';
import { preferenceRoutes } from '../preferences.js';
import type { RouteGroups } from '../route.js';
import { expandUserRoutes } from '../user-routes.js';

export const policyRoutes: RouteGroups = {
  Preferences: expandUserRoutes({ ...preferenceRoutes, ...categorySettingRoutes }),
  Categories: categoryRoutes,
};
