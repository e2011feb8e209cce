import { expandUserRoutes } from './user-routes.js';
import { operationRoutes } from './route-groups/operations.js';
import { providerRoutes } from './route-groups/providers.js';
import { expiryRoutes } from './route-groups/expiry.js';
import { audienceRoutes } from './route-groups/audiences.js';
import { contentRoutes } from './route-groups/content.js';
import { policyRoutes } from './route-groups/policy.js';
import { messageCentreRoutes } from './route-groups/message-centre.js';
import { schedulingRoutes } from './route-groups/scheduling.js';
import { deliveryRoutes } from './deliveries.js';
import { deviceRoutes } from './devices.js';
import { endpointRoutes } from './endpoints.js';
import { eventRoutes } from './events.js';
import { keyRoutes } from './keys.js';
import { queueRoutes } from './queues.js';
import type { RouteGroups } from './route.js';
import { userRoutes } from './users.js';
import { workflowRoutes } from './workflows.js';

export const ROUTE_GROUPS: RouteGroups = {
  Events: eventRoutes,
  Workflows: workflowRoutes,
  Endpoints: endpointRoutes,
  Users: { ...userRoutes, ...expandUserRoutes(deviceRoutes) },
  Deliveries: deliveryRoutes,
  Operations: { ...queueRoutes, ...keyRoutes },
  ...schedulingRoutes,
  ...messageCentreRoutes,
  ...policyRoutes,
  ...contentRoutes,
  ...audienceRoutes,
  ...expiryRoutes,
  ...providerRoutes,
  ...operationRoutes,
};
