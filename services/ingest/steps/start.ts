import { digestTimer } from '#libs/deliveries/digest-sealing';
import { releaseStragglers } from '#libs/deliveries/holds';
import { sweepThrottles } from '#libs/deliveries/throttles';
import { startTimerSource } from '#libs/queue/timers';
import { startLoop } from '#libs/runtime/loop';
import type { StartService } from '#libs/service/service';
import { saveDefaultZone } from '#libs/users/default-zone';
import { pauseHandlers } from './pause-handlers.js';

const SWEEP_THROTTLES_MS = 60_000;

export const startSteps: StartService = async (context) => {
  const { db, log, settings } = context;
  await saveDefaultZone(db, settings.config.defaultTimezone);
  return {
    handlers: pauseHandlers(context),
    tasks: [
      ...startTimerSource(context, digestTimer(db)),
      startLoop({
        name: 'Releasing what ended pauses held',
        everyMs: settings.pollMs * 2,
        log,
        runOnce: () => releaseStragglers(db),
      }),
      startLoop({
        name: 'Forgetting spent throttles',
        everyMs: SWEEP_THROTTLES_MS,
        log,
        runOnce: (stopping) => sweepThrottles(db, stopping),
      }),
    ],
  };
};
