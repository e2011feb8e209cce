import { sql } from 'drizzle-orm';
import { lockTimers, REMINDER_TIMERS, type Timer, updateTimers } from '#libs/features/reminders/timers';
import { EventWriter } from '#libs/pipeline/events/event-writer';
import type { Db } from '#libs/platform/db/database';
import { isOutage, tookTooLong } from '#libs/platform/db/faults';
import type { TimerSource } from '#libs/platform/queue/timers';
import { only } from '#libs/platform/runtime/collections';
import { newTraceId } from '#libs/platform/runtime/tracing';
import type { Context } from '#libs/platform/service/service';
import { claimDue, fireClaimed } from './firing.js';
import type { SchedulerMonitor } from './monitor.js';

/** Larger batches fire no faster, and their first messages leave later. */
const BATCH_SIZE = 1000;
/** How many transactions fire at once in a burst, so that this process and PostgreSQL are not idle in turn. */
const CONCURRENT_TRANSACTIONS = 3;
const RETRY_AFTER_MS = 60_000;

/** Fires what is due, batch by batch. Any number of schedulers may do so at once. */
export function reminderTimerSource(context: Context, monitor: SchedulerMonitor): TimerSource {
  const { db, urgentDb, clock, log, vault } = context;
  const writer = new EventWriter(vault);

  async function retryLater({ reminderId, userId, dueAt }: Timer, err: unknown): Promise<void> {
    log.error(
      { err, reminderRow: reminderId },
      'A reminder failed to fire, and will be tried again in a minute',
    );
    await db.transaction(async (tx) => {
      const timers = await lockTimers(tx, [reminderId]);
      const untouched = timers.filter((timer) => timer.userId === userId && timer.dueAt === dueAt);
      await updateTimers(
        tx,
        untouched.map((timer) => ({ ...timer, dueAt: clock.now() + RETRY_AFTER_MS })),
      );
    });
  }

  /**
   * Fires batches until nothing is due. A batch that fails is halved until the faulty timer is alone and blocks no
   * other.
   */
  async function drain(through: Db, stopping: AbortSignal, onBurst?: () => void): Promise<void> {
    for (let size = BATCH_SIZE; !stopping.aborted;) {
      const traceId = newTraceId();
      let claimed: Timer[] = [];
      try {
        const firings = await through.transaction(async (tx) => {
          claimed = await claimDue(tx, size);
          if (claimed.length === BATCH_SIZE) onBurst?.();
          return claimed.length > 0 ? fireClaimed(tx, claimed, { writer, log, traceId }) : undefined;
        });
        if (!firings) return;
        await monitor.batchFired(firings, traceId);
        size = Math.min(BATCH_SIZE, size * 2);
      } catch (error) {
        if ((isOutage(error) && !tookTooLong(error)) || claimed.length === 0) throw error;
        if (claimed.length === 1) await retryLater(only(claimed), error);
        size = Math.ceil(claimed.length / 2);
      }
    }
  }

  async function drainAll(stopping: AbortSignal): Promise<void> {
    let helpers: Promise<PromiseSettledResult<void>[]> | undefined;
    const addTransactions = () => {
      helpers ??= Promise.allSettled(
        Array.from({ length: CONCURRENT_TRANSACTIONS - 1 }, () => drain(db, stopping)),
      );
    };
    await drain(urgentDb, stopping, addTransactions).finally(() => helpers);
    for (const helper of (await helpers) ?? []) if (helper.status === 'rejected') throw helper.reason;
  }

  return {
    name: REMINDER_TIMERS,
    // After a burst the statistics expect no later time, and for `min` the planner would then read every later timer.
    firstDueAfter: (time) =>
      sql`select due_at from reminder_timers where due_at > ${time} order by due_at limit 1`,
    async fire(stopping) {
      const [first] = await urgentDb.query<{ due: boolean | null }>(
        sql`select min(due_at) <= now() as due from reminder_timers`,
      );
      if (first?.due) await drainAll(stopping);
      await monitor.sendHeartbeat();
    },
  };
}
