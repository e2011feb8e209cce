import { chatRoutes } from '../chats.js';
import { inboxRoutes, ticketRoutes } from '../inbox.js';
import { noticeRoutes } from '../notices.js';
import type { RouteGroups } from '../route.js';
import { tokenRoutes } from '../tokens.js';
import { topicRoutes } from '../topics.js';
import { expandUserRoutes } from '../user-routes.js';

export const messageCentreRoutes: RouteGroups = {
  Tokens: { ...tokenRoutes, ...ticketRoutes },
  Topics: topicRoutes,
  Inbox: expandUserRoutes(inboxRoutes),
  Notices: noticeRoutes,
  Chat: expandUserRoutes(chatRoutes),
};
