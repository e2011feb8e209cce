import { backlogTimer } from '#libs/queue/backlog';
import { startTimers } from '#libs/queue/timers';
import type { StartService } from '#libs/service/service';

export const start: StartService = (context) => ({
  tasks: startTimers(context, [backlogTimer(context.urgentDb)]),
});
