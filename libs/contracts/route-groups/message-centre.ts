import type { RouteGroups } from '../route.js';
import { tokenRoutes } from '../tokens.js';
import { topicRoutes } from '../topics.js';

export const messageCentreRoutes: RouteGroups = {
  Tokens: tokenRoutes,
  Topics: topicRoutes,
};
