import { startTimerSource } from '#libs/queue/timers';
import { serviceOf, type StartService } from '#libs/service/service';
import { startCalendars } from './calendars/start.js';
import { reminderHandlers } from './reminder-handlers.js';
import { startTasks } from './tasks/start.js';
import { reminderTimerSource } from './timer-source.js';
import { SchedulerWatch } from './watch.js';

const startFiring: StartService = async (context) => {
  const watch = new SchedulerWatch(context);
  await watch.logStart();
  return {
    handlers: reminderHandlers(context),
    tasks: startTimerSource(context, reminderTimerSource(context, watch)),
  };
};

export const startReminders = serviceOf(startCalendars, startFiring, startTasks);
