import { searchRoutes } from '#libs/pipeline/deliveries/search-routes';
import { actionRoutes } from '#libs/pipeline/monitoring/action-routes';
import { slicePage } from '#libs/platform/db/paging';
import { handle, type Handler } from '#libs/platform/http/handler';
import { redirectTarget } from '#libs/platform/http/own-links';
import { runningProcesses } from '#libs/platform/service/heartbeat';
import { type Context, serviceOf, type StartService } from '#libs/platform/service/service';
import { auditRoutes } from '#libs/product/audit-routes';
import { processRoutes } from '#libs/product/process-routes';
import { startAccess } from './access/start.js';
import { listActions } from './action-listing.js';
import { startAlerts } from './alerts/start.js';
import { audit } from './audit/audit.js';
import { startUnfinishedLists } from './audit/unfinished-lists.js';
import { registerBacklogGauges } from './backlog-gauges.js';
import { deadLetterReportHandlers } from './dead-letter-reports.js';
import { deliveryHandlers } from './delivery-handlers.js';
import { mailReceiptHandlers } from './providers/mail-receipts.js';
import { providerHandlers } from './providers/provider-handlers.js';
import { startProviderReceipts } from './providers/provider-receipts.js';
import { BOARD_PATH, queueBoard } from './queue-board.js';
import { queueHandlers } from './queue-handlers.js';
import { referencePages } from './reference/pages.js';
import { startResealing } from './resealing.js';
import { resendHandlers } from './resending/resend.js';
import { startRetention } from './retention/start.js';
import { search } from './search.js';
import { pageHeaders, SITE_PATH, siteFiles } from './site-files.js';
import { startStats } from './stats/start.js';
import { addWaitsFor } from './waiting.js';

const searchHandlers = (context: Context): Handler[] => [
  handle(searchRoutes.search, async ({ query, caller }) => {
    const answer = await search(await context.readingDb(), query, caller);
    await addWaitsFor(
      context,
      answer.items.flatMap(({ deliveries }) => deliveries),
    );
    return answer;
  }),
];

const lookUpHandlers = ({ db, readingDb, clock, settings }: Context): Handler[] => [
  handle(auditRoutes.getAudit, async ({ query }) => audit(await readingDb(), query, clock.now())),
  handle(actionRoutes.listActions, async ({ query }) => listActions(await readingDb(), query)),
  handle(processRoutes.listProcesses, async ({ query }) =>
    slicePage(await runningProcesses(db, settings.leaseMs), query),
  ),
];

const startOperations: StartService = (context) => {
  registerBacklogGauges(context);
  const { publicUrl } = context.settings;
  return {
    handlers: [
      deliveryHandlers,
      resendHandlers,
      deadLetterReportHandlers,
      queueHandlers,
      providerHandlers,
      mailReceiptHandlers,
      searchHandlers,
      lookUpHandlers,
    ].flatMap((handlers) => handlers(context)),
    mount(app) {
      app.get('/', (request, response) => response.redirect(redirectTarget(request, SITE_PATH, publicUrl)));
      app.use(referencePages(publicUrl));
      app.use(BOARD_PATH, pageHeaders, queueBoard(context));
      app.use(SITE_PATH, pageHeaders, siteFiles());
    },
  };
};

export const start = serviceOf(
  // Its pages come before the site, which answers every other path under its own.
  startAccess,
  startOperations,
  startProviderReceipts,
  startStats,
  startUnfinishedLists,
  startAlerts,
  startRetention,
  startResealing,
);
