import { durationMs } from '#libs/contracts/durations';
import { startLoop, type Task } from '#libs/runtime/loop';
import type { Context } from '#libs/service/service';
import { ageOutItems, forgetRemovals } from './feed/retention.js';
import { ageOutNotices, deleteEndedNotice, forgetAbsences } from './notices/lifecycle.js';

const PAGE = 500;

/** Deletes what is past its time, a page to a transaction. Any number of replicas may do so at once. */
export function startAgeing({ db, clock, log, settings }: Context): Task {
  const keepMs = durationMs(settings.config.inbox.keep);
  const resumeMs = durationMs(settings.config.inbox.resumeWindow);
  const ago = (ms: number) => new Date(clock.now() - ms);
  const sweeps = [
    () => ageOutItems(db, ago(keepMs), PAGE),
    () => forgetRemovals(db, ago(resumeMs), PAGE),
    () => ageOutNotices(db, ago(keepMs), PAGE),
    () => deleteEndedNotice(db, ago(Math.max(keepMs, resumeMs)), PAGE),
    () => forgetAbsences(db, PAGE),
  ];
  return startLoop({
    name: 'Ageing out inbox items',
    everyMs: Math.min(60_000, keepMs / 4, resumeMs / 4),
    log,
    async runOnce(stopping) {
      for (const sweep of sweeps) while (!stopping.aborted && (await sweep()) === PAGE);
    },
  });
}
