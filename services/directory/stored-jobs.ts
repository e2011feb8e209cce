// Erasures of users and deletions of tenants are both stored jobs, which go on after a crash or an error.
import { type SQL, sql } from 'drizzle-orm';
import type { Db } from '#libs/platform/db/database';
import { startLoop, type Task } from '#libs/platform/runtime/loop';
import type { Context } from '#libs/platform/service/service';

const MAX_PAUSE_MS = 60_000;

export const msFromNow = (ms: number) => sql`now() + ${ms}::float8 * interval '1 millisecond'`;

interface JobKind<Job> {
  /** What the log calls the loop that runs the jobs, and the loop that renews a lease. */
  loopNames: { running: string; renewing: string };
  /** The signal that a job has been stored. */
  topic: string;
  /** Takes the next job that nobody holds. */
  claim(db: Db, leaseMs: number): Promise<Job | undefined>;
  /** Changes nothing if another process has taken the job over. */
  updateClaimed(db: Db, job: Job, changes: { heldUntil: SQL; failures?: SQL }): Promise<unknown>;
  /** Gives whether the job has finished. */
  run(job: Job, stopping: AbortSignal): Promise<boolean>;
  logFailure(job: Job, err: unknown): void;
  /** Is called once a run has been recorded, whether it finished, was stopped or failed. */
  afterRun?(): void;
}

/** Runs the jobs of one kind, one at a time. Each is held under a lease, so any replica takes over from one that died. */
export function startJobRunner<Job extends { failures: number }>(
  { db, urgentDb, log, signals, settings: { leaseMs } }: Context,
  kind: JobKind<Job>,
): Task {
  async function run(job: Job, stopping: AbortSignal): Promise<void> {
    // The lease is renewed beside the work, so that one slow statement does not lose it.
    const renewal = startLoop({
      name: kind.loopNames.renewing,
      everyMs: leaseMs / 3,
      log,
      runOnce: () => kind.updateClaimed(urgentDb, job, { heldUntil: msFromNow(leaseMs) }),
    });
    try {
      const finished = await kind.run(job, stopping).finally(() => renewal.stop());
      if (!finished) await kind.updateClaimed(db, job, { heldUntil: msFromNow(0) });
    } catch (err) {
      kind.logFailure(job, err);
      // The pause lets the jobs behind this one go first.
      const pauseMs = Math.min(MAX_PAUSE_MS, 1000 * 2 ** job.failures);
      await kind.updateClaimed(db, job, { failures: sql`failures + 1`, heldUntil: msFromNow(pauseMs) });
    }
    kind.afterRun?.();
  }

  const loop = startLoop({
    name: kind.loopNames.running,
    everyMs: leaseMs / 3,
    log,
    async runOnce(stopping) {
      while (!stopping.aborted) {
        const job = await kind.claim(db, leaseMs);
        if (!job) return;
        await run(job, stopping);
      }
    },
  });
  const unsubscribe = signals.subscribe(kind.topic, loop.wake);
  return {
    stop() {
      unsubscribe();
      return loop.stop();
    },
  };
}
