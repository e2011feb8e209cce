import { sql } from 'drizzle-orm';
import { deletionIds } from '#libs/features/tenants/operation-routes';
import { noteTenantChange } from '#libs/features/tenants/records';
import { ensureTenants } from '#libs/features/tenants/tenants';
import type { DeletionStep, TenantData } from '#libs/pipeline/tenant-data';
import type { Db } from '#libs/platform/db/database';
import { revokeKeysOfTenant } from '#libs/platform/http/api-keys';
import type { Task } from '#libs/platform/runtime/loop';
import type { Context } from '#libs/platform/service/service';
import { startJobRunner } from '../stored-jobs.js';
import { claimDeletion, type Deletion, DELETIONS_TOPIC, updateClaimed } from './deletions.js';

/** Every step runs a second time, for what was being written during the first. */
const stepsOf = (holders: TenantData[]): DeletionStep[] => {
  const steps = [...holders.flatMap(({ stop = [] }) => stop), ...holders.flatMap(({ erase = [] }) => erase)];
  return [...steps, ...steps.map(({ name, run }) => ({ name: `${name}, again`, run }))];
};

function finish(db: Db, job: Deletion): Promise<boolean> {
  return db.transaction(async (tx) => {
    if (!(await updateClaimed(tx, job, { step: null, finishedAt: sql`now()` }))) return false;
    await revokeKeysOfTenant(tx, job.tenant);
    await tx.execute(sql`delete from tenants where id = ${job.tenant}`);
    // An event that arrived after the last step belongs to a new, bare tenant, as it would have a moment later.
    const late = await tx.query(sql`select from events where tenant = ${job.tenant} limit 1`);
    if (late.length > 0) await ensureTenants(tx, [job.tenant]);
    await noteTenantChange(tx);
    return true;
  });
}

/** Goes on from the step that the job had reached. Gives false if it was stopped, or lost the job to another process. */
async function runSteps(
  db: Db,
  job: Deletion,
  steps: DeletionStep[],
  stopping: AbortSignal,
): Promise<boolean> {
  const reached = Math.max(
    0,
    steps.findIndex(({ name }) => name === job.step),
  );
  for (const { name, run } of steps.slice(reached)) {
    const pages = run(db, job.tenant)[Symbol.asyncIterator]();
    // The claim is checked before each page. Otherwise a process that had stalled could delete the rows of a new
    // tenant with the same id, long after another process had finished the job.
    do {
      if (stopping.aborted || !(await updateClaimed(db, job, { step: name }))) return false;
    } while (!(await pages.next()).done);
  }
  return finish(db, job);
}

export function startDeletionRunner(context: Context, holders: TenantData[]): Task {
  const { db, log } = context;
  const steps = stepsOf(holders);
  return startJobRunner<Deletion>(context, {
    loopNames: { running: 'Deleting tenants', renewing: "Renewing the lease of a tenant's deletion" },
    topic: DELETIONS_TOPIC,
    claim: claimDeletion,
    updateClaimed,
    run: (job, stopping) => runSteps(db, job, steps, stopping),
    logFailure: ({ id }, err) =>
      log.error(
        { err, deletion: deletionIds.format(id) },
        "A tenant's deletion failed and will be tried again",
      ),
  });
}
