import { deliveryRoutes } from './deliveries.js';
import { deviceRoutes } from './devices.js';
import { endpointRoutes } from './endpoints.js';
import { eventRoutes } from './events.js';
import { keyRoutes } from './keys.js';
import { queueRoutes } from './queues.js';
import type { Route } from './route.js';
import { userRoutes } from './users.js';
import { workflowRoutes } from './workflows.js';

/** Every route, by its heading in the reference and then by its operation id. */
export const ROUTE_GROUPS: Record<string, Record<string, Route>> = {
  Events: eventRoutes,
  Workflows: workflowRoutes,
  Endpoints: endpointRoutes,
  Users: { ...userRoutes, ...deviceRoutes },
  Deliveries: deliveryRoutes,
  Operations: { ...queueRoutes, ...keyRoutes },
};
