import { openApiDocument } from '#libs/contracts/openapi';
import { serviceOf, type StartService } from '#libs/service/service';
import { VERSION } from '#libs/service/version';
import { registerBacklogGauges } from './backlog-gauges.js';
import { deliveryHandlers } from './delivery-handlers.js';
import { keyHandlers } from './key-handlers.js';
import { BOARD_PATH, queueBoard } from './queue-board.js';
import { queueHandlers } from './queue-handlers.js';
import { signInPages } from './sign-in.js';
import { startAudit } from './audit/start.js';
import { startProviders } from './providers/start.js';

const startOperations: StartService = (context) => {
  registerBacklogGauges(context);
  let document: object | undefined;
  return {
    handlers: [deliveryHandlers, queueHandlers, keyHandlers].flatMap((handlers) => handlers(context)),
    mount(app) {
      app.get(
        '/openapi.json',
        (_request, response) => void response.json((document ??= openApiDocument(VERSION))),
      );
      app.use(BOARD_PATH, queueBoard(context));
      app.use(signInPages(context));
    },
  };
};

export const start = serviceOf(startOperations, startAudit, startProviders);
