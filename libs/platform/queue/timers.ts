import { type SQL, sql } from 'drizzle-orm';
import { type Db, epochMs } from '#libs/platform/db/database';
import { startLoop, type Task } from '#libs/platform/runtime/loop';
import { sleep } from '#libs/platform/runtime/waiting';
import type { QueueContext } from './context.js';

export const TIMER_QUEUE = 'timers';
export const TIMER_WINDOW_MS = 5 * 60_000;
const MAX_INSTANTS_LOADED = 25;
/**
 * A delayed job can come late: BullMQ rounds its waits up to whole seconds unless it has asked for Redis's version, and
 * an idle Redis checks its timeouts only ten times a second. A timer's job is therefore scheduled this much early, and
 * the worker sleeps for the time that remains.
 */
const EARLY_WAKE_MS = 1120;
/** More than all sources' timers together, so that a new one never waits behind jobs that are sleeping. */
const JOBS_AT_ONCE = 1000;
/** Due times are rounded up to a multiple of this, so that close ones share a job and none fires early. */
const GRAIN = sql`interval '10 milliseconds'`;

/**
 * Something with due times in a table, such as the backlog. BullMQ's delayed jobs only wake the source and hold no
 * state, so changing a due time never requires finding a job.
 */
export interface TimerSource {
  name: string;
  /** A query for the earliest due time after the given one, or null. */
  firstDueAfter(time: SQL): SQL;
  /** Does all that is due by the database's clock. It runs in every scheduler at once, and also on a poll. */
  fire(stopping: AbortSignal): Promise<unknown>;
}

interface TimerJob {
  source: string;
  at: number;
}

/** Call this after adding a due time to a source, so that its timer is set at once and not at the next poll. */
export const rearmTimers = (tx: Db, source: string) => tx.announce(`rearm:${source}`);

async function upcomingInstants(db: Db, source: TimerSource): Promise<number[]> {
  const after = (time: SQL) =>
    sql`date_bin(${GRAIN}, (${source.firstDueAfter(time)}) + ${GRAIN} - interval '1 microsecond', 'epoch')`;
  const rows = await db.query<{ at: number }>(sql`
    with recursive instants(instant) as (
      select ${after(sql`now()`)}
      union all
      select ${after(sql`instants.instant`)} from instants where instant is not null)
    select ${epochMs(sql`instant`)} as at from (select instant from instants limit ${MAX_INSTANTS_LOADED}) nearest
    where instant <= now() + make_interval(secs => ${TIMER_WINDOW_MS / 1000})`);
  return rows.map(({ at }) => Math.round(at));
}

/** Keeps a delayed BullMQ job for each of a source's next few due times, and fires the source when one arrives. */
export function startTimerSource(
  { urgentDb, clock, broker, signals, log, settings }: QueueContext,
  source: TimerSource,
): Task[] {
  const everyMs = settings.pollMs;
  const firing = startLoop({
    name: `Firing the ${source.name} timers`,
    // The loading loop below wakes this one on every pass. It polls only in case that loop hangs on Redis.
    everyMs: settings.leaseMs / 2,
    log,
    runOnce: async (stopping) => {
      await source.fire(stopping);
    },
  });

  let armed = new Set<number>();
  let trustedUntil = 0;
  const loading = startLoop({
    name: `Loading the ${source.name} timers`,
    everyMs,
    log,
    async runOnce() {
      const instants = await upcomingInstants(urgentDb, source);
      // The query finds only future times, so whatever came due before it is fired now.
      firing.wake();
      if (!broker.isReady()) return;
      // What was added is forgotten from time to time, so that the jobs are added again. That is harmless, and restores
      // the timers if Redis has lost them.
      if (performance.now() > trustedUntil)
        [armed, trustedUntil] = [new Set<number>(), performance.now() + everyMs / 2];
      const jobs = instants
        .filter((at) => !armed.has(at))
        .map((at) => ({
          name: source.name,
          data: { source: source.name, at } satisfies TimerJob,
          opts: { jobId: `${source.name}-${at}`, delay: Math.max(0, at - clock.now() - EARLY_WAKE_MS) },
        }));
      if (jobs.length > 0) await broker.call(TIMER_QUEUE, (queue) => queue.addBulk(jobs));
      armed = new Set(instants);
    },
  });
  signals.subscribe(`rearm:${source.name}`, loading.wake);
  signals.subscribe(`fire:${source.name}`, () => {
    firing.wake();
    loading.wake();
  });
  return [loading, firing];
}

/** Takes the delayed jobs of every source, and passes each on to all schedulers as a signal. */
export function startTimerWorker({ broker, clock, signals }: QueueContext): Task {
  return broker.work(TIMER_QUEUE, JOBS_AT_ONCE, async (job) => {
    const { source, at } = job.data as TimerJob;
    // Node's own timers can also be a millisecond early.
    while (clock.now() <= at) await sleep(at - clock.now() + 1);
    signals.publish(`fire:${source}`);
  });
}
