// The rows that record deletions, and who is running each.
import { and, desc, eq, isNull, lt, sql } from 'drizzle-orm';
import type { PgUpdateSetSource } from 'drizzle-orm/pg-core';
import { tenantDeletions } from '#libs/features/tenants/deletion-tables';
import { deletionIds, type DeletionView } from '#libs/features/tenants/operation-routes';
import { noteTenantChange } from '#libs/features/tenants/records';
import { tenants } from '#libs/features/tenants/tables';
import { Problem } from '#libs/platform/contracts/problem';
import type { Db } from '#libs/platform/db/database';
import { given, type PageRequest, rowCursor, toPage } from '#libs/platform/db/paging';
import { revokeKeysOfTenant } from '#libs/platform/http/api-keys';
import { only } from '#libs/platform/runtime/collections';
import { sleep } from '#libs/platform/runtime/waiting';
import { msFromNow } from '../stored-jobs.js';

export type Deletion = typeof tenantDeletions.$inferSelect;

export const DELETIONS_TOPIC = 'tenant-deletions';

const isOpen = isNull(tenantDeletions.finishedAt);

export const deletionViewOf = ({
  id,
  tenant,
  step,
  failures,
  createdAt,
  finishedAt,
}: Deletion): DeletionView => ({
  id: deletionIds.format(id),
  tenant,
  status: finishedAt ? 'done' : step === null ? 'waiting' : 'running',
  step,
  failures,
  createdAt: createdAt.toISOString(),
  finishedAt: finishedAt?.toISOString() ?? null,
});

/**
 * Once this has committed, the tenant's keys are revoked and none of its messages starts to be sent. Asking again gives
 * the same job. Gives nothing if there is no such tenant.
 */
export function requestDeletion(db: Db, tenant: string): Promise<Deletion | undefined> {
  return db.transaction(async (tx) => {
    const marked = await tx.orm
      .update(tenants)
      .set({ deletingSince: sql`coalesce(deleting_since, now())` })
      .where(eq(tenants.id, tenant))
      .returning({ id: tenants.id });
    if (marked.length === 0) return undefined;
    await revokeKeysOfTenant(tx, tenant);
    await tx.orm.insert(tenantDeletions).values({ tenant }).onConflictDoNothing();
    await noteTenantChange(tx);
    tx.announce(DELETIONS_TOPIC);
    return only(
      await tx.orm
        .select()
        .from(tenantDeletions)
        .where(and(eq(tenantDeletions.tenant, tenant), isOpen)),
    );
  });
}

export async function claimDeletion(db: Db, leaseMs: number): Promise<Deletion | undefined> {
  const [claimed] = await db.orm
    .update(tenantDeletions)
    .set({ claim: sql`claim + 1`, heldUntil: msFromNow(leaseMs) })
    .where(
      sql`id = (
      select id from tenant_deletions where finished_at is null and held_until <= now()
      order by id limit 1 for update skip locked)`,
    )
    .returning();
  return claimed;
}

/** Gives false, and changes nothing, if another process has taken the job over. */
export async function updateClaimed(
  db: Db,
  { id, claim }: Deletion,
  changes: PgUpdateSetSource<typeof tenantDeletions>,
): Promise<boolean> {
  const isOurs = and(eq(tenantDeletions.id, id), eq(tenantDeletions.claim, claim), isOpen);
  return (await db.orm.update(tenantDeletions).set(changes).where(isOurs).returning()).length > 0;
}

export async function findDeletion(db: Db, id: number): Promise<Deletion | undefined> {
  return (await db.orm.select().from(tenantDeletions).where(eq(tenantDeletions.id, id)))[0];
}

/** Waits until the deletion is done, whichever replica runs it. Giving up does not stop the deletion. */
export async function untilDeleted(db: Db, job: Deletion, shouldGiveUp: () => boolean): Promise<void> {
  for (let pauseMs = 20; ; pauseMs = Math.min(2 * pauseMs, 1000)) {
    await sleep(pauseMs);
    const present = await findDeletion(db, job.id);
    if (!present || present.finishedAt) return;
    if (present.failures > job.failures || shouldGiveUp()) {
      const detail = `The deletion is stored and has not finished. It goes on by itself: watch /v1/tenant-deletions/${deletionIds.format(job.id)}.`;
      throw new Problem(503, 'unavailable', detail, [], 2);
    }
  }
}

export async function listDeletions(db: Db, { limit, cursor }: PageRequest) {
  const rows = await db.orm
    .select()
    .from(tenantDeletions)
    .where(given(rowCursor(cursor), (id) => lt(tenantDeletions.id, id)))
    .orderBy(desc(tenantDeletions.id))
    .limit(limit + 1);
  return toPage(rows, limit, ({ id }) => id, deletionViewOf);
}
