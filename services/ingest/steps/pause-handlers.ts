import { workflowRoutes } from '#libs/contracts/workflows';
import { releaseHeld } from '#libs/deliveries/holds';
import { moveBroadcasts } from '#libs/events/broadcasts';
import { handle, type Handler } from '#libs/http/handler';
import type { Context } from '#libs/service/service';
import { pauseWorkflow, unpauseWorkflow } from '#libs/workflows/pausing';

export const pauseHandlers = ({ db }: Context): Handler[] => [
  handle(workflowRoutes.pauseWorkflow, async ({ params: { key } }) => {
    await pauseWorkflow(db, key);
    return { key, paused: true };
  }),
  handle(workflowRoutes.resumeWorkflow, async ({ params: { key }, body }) => {
    const movedTo = await db.transaction(async (tx) => {
      const version = await unpauseWorkflow(tx, key, body.version);
      if (version !== undefined) await moveBroadcasts(tx, key, version);
      return version ?? null;
    });
    return { key, paused: false, movedTo, released: await releaseHeld(db, { workflow: key }) };
  }),
];
