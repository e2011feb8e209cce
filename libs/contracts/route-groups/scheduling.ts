import { auditRoutes } from '../audit.js';
import { calendarRoutes } from '../calendars.js';
import { reminderRoutes } from '../reminders.js';
import type { RouteGroups } from '../route.js';
import { taskRoutes, userTaskRoutes } from '../tasks.js';
import { expandUserRoutes } from '../user-routes.js';

export const schedulingRoutes: RouteGroups = {
  Reminders: reminderRoutes,
  Tasks: { ...taskRoutes, ...expandUserRoutes(userTaskRoutes) },
  Calendars: calendarRoutes,
  Audit: auditRoutes,
};
