import { randomBytes } from 'node:crypto';
import { and, asc, eq, gt, sql } from 'drizzle-orm';
import type { EndpointInput, EndpointView } from '#libs/contracts/endpoints';
import { type Db, lockUntilCommit } from '#libs/db/database';
import { given, type PageRequest, textCursor, toPage } from '#libs/db/paging';
import { endpoints } from '#libs/db/schema/endpoints';
import { only } from '#libs/runtime/collections';
import type { Vault } from '#libs/runtime/vault';

export type Endpoint = typeof endpoints.$inferSelect;

/** Announced with an endpoint's id whenever it changes. */
export const ENDPOINTS_TOPIC = 'endpoints';
const PURPOSE = 'endpoint secret';

export const endpointViewOf = ({ id, url, disabledAt, updatedAt }: Endpoint): EndpointView => ({
  id,
  url,
  disabled: disabledAt !== null,
  updatedAt: updatedAt.toISOString(),
});

export const secretOf = (vault: Vault, { sealedSecret }: Endpoint) => vault.open(PURPOSE, sealedSecret);

export async function findEndpoint(db: Db, id: string): Promise<Endpoint | undefined> {
  const [endpoint] = await db.orm.select().from(endpoints).where(eq(endpoints.id, id));
  return endpoint;
}

export function putEndpoint(db: Db, vault: Vault, id: string, input: EndpointInput) {
  return db.transaction(async (tx) => {
    await lockUntilCommit(tx, `endpoint ${id}`);
    const existing = await findEndpoint(tx, id);
    const secret =
      input.secret ?? (existing ? secretOf(vault, existing) : `whsec_${randomBytes(24).toString('base64')}`);
    const fields = {
      url: input.url,
      sealedSecret: vault.seal(PURPOSE, secret),
      disabledAt: null,
      updatedAt: sql`now()`,
    };
    const saved = await tx.orm
      .insert(endpoints)
      .values({ id, ...fields })
      .onConflictDoUpdate({ target: endpoints.id, set: fields })
      .returning();
    tx.announce(ENDPOINTS_TOPIC, id);
    return { ...endpointViewOf(only(saved)), secret };
  });
}

export async function listEndpoints(db: Db, { limit, cursor }: PageRequest) {
  const after = given(textCursor(cursor), (id) => gt(endpoints.id, id));
  const rows = await db.orm
    .select()
    .from(endpoints)
    .where(after)
    .orderBy(asc(endpoints.id))
    .limit(limit + 1);
  return toPage(rows, limit, ({ id }) => id, endpointViewOf);
}

export async function deleteEndpoint(db: Db, id: string): Promise<boolean> {
  const deleted = await db.orm.delete(endpoints).where(eq(endpoints.id, id)).returning();
  db.announce(ENDPOINTS_TOPIC, id);
  return deleted.length > 0;
}

/** Stops sending to an endpoint that said it is gone, unless it was saved again after `goneSince`. */
export async function disableEndpoint(db: Db, id: string, goneSince: Date): Promise<void> {
  const unchanged = and(eq(endpoints.id, id), sql`date_trunc('milliseconds', updated_at) <= ${goneSince}`);
  await db.orm
    .update(endpoints)
    .set({ disabledAt: sql`now()` })
    .where(unchanged);
  db.announce(ENDPOINTS_TOPIC, id);
}
