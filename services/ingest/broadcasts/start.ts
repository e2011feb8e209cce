import { broadcastRoutes } from '#libs/contracts/broadcasts';
import { eventIds } from '#libs/contracts/events';
import type { Db } from '#libs/db/database';
import { found, handle } from '#libs/http/handler';
import { startWorkQueue } from '#libs/queue/work-queue';
import type { StartService } from '#libs/service/service';
import { findEvent, listBroadcasts } from '../event-lookup.js';
import { broadcastQueue } from './broadcast-queue.js';
import { sizeUpAudience } from './members.js';
import { pauseEvent, resumeEvent } from './pausing.js';

export const startBroadcasts: StartService = (context) => {
  const { db, clock } = context;
  async function change(given: string, action: (db: Db, id: number) => Promise<void>) {
    const id = found(eventIds.parse(given), 'event', given);
    await action(db, id);
    return found(await findEvent(db, id), 'event', given);
  }
  return {
    handlers: [
      handle(broadcastRoutes.countAudience, ({ body }) =>
        sizeUpAudience(db, body.audience, new Date(clock.now())),
      ),
      handle(broadcastRoutes.listBroadcasts, ({ query }) => listBroadcasts(db, query)),
      handle(broadcastRoutes.pauseEvent, ({ params }) => change(params.id, pauseEvent)),
      handle(broadcastRoutes.resumeEvent, ({ params }) => change(params.id, resumeEvent)),
    ],
    tasks: [startWorkQueue(context, broadcastQueue(context))],
  };
};
