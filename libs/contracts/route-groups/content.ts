import { attachmentRoutes } from '../attachments.js';
import { layoutRoutes } from '../layouts.js';
import { previewRoutes } from '../previews.js';
import type { RouteGroups } from '../route.js';
import { suppressionRoutes } from '../suppressions.js';
import { unsubscribeRoutes } from '../unsubscribe.js';

export const contentRoutes: RouteGroups = {
  'Layouts and previews': { ...layoutRoutes, ...previewRoutes },
  Attachments: attachmentRoutes,
  'Suppressions and unsubscribing': { ...suppressionRoutes, ...unsubscribeRoutes },
};
