import { mailReceiptRoutes, smsReceiptRoutes } from '../callbacks.js';
import { providerStateRoutes } from '../providers.js';
import type { RouteGroups } from '../route.js';

export const providerRoutes: RouteGroups = {
  Providers: providerStateRoutes,
  Receipts: { ...mailReceiptRoutes, ...smsReceiptRoutes },
};
