import { sweepSecrets } from '#libs/events/secrets';
import { startWorkQueue } from '#libs/queue/work-queue';
import { startLoop } from '#libs/runtime/loop';
import type { StartService } from '#libs/service/service';
import { seedWorkflow } from '#libs/workflows/workflows';
import { endpointHandlers } from './endpoint-handlers.js';
import { eventHandlers } from './event-handlers.js';
import { publishingHandlers } from './publishing.js';
import { eventRouter } from './router.js';
import { WELCOME_TYPE, welcomeWorkflow } from './welcome-workflow.js';
import { workflowHandlers } from './workflow-handlers.js';

export const start: StartService = async (context) => {
  const { db, log, settings } = context;
  await seedWorkflow(db, WELCOME_TYPE, welcomeWorkflow);
  return {
    handlers: [publishingHandlers, eventHandlers, workflowHandlers, endpointHandlers].flatMap((handlers) =>
      handlers(context),
    ),
    tasks: [
      startWorkQueue(context, eventRouter(context)),
      startLoop({
        name: 'Erasing spent secrets',
        everyMs: settings.pollMs * 3,
        log,
        runOnce: (stopping) => sweepSecrets(db, stopping),
      }),
    ],
  };
};
