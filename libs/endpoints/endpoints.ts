import { randomBytes } from 'node:crypto';
import { and, asc, eq, gt, sql } from 'drizzle-orm';
import type { EndpointInput, EndpointView } from '#libs/contracts/endpoints';
import { type Db, lockUntilCommit } from '#libs/db/database';
import { given, type PageRequest, textCursor, toPage } from '#libs/db/paging';
import { endpoints } from '#libs/db/schema/endpoints';
import { circuits, providers } from '#libs/db/schema/providers';
import { only } from '#libs/runtime/collections';
import type { Vault } from '#libs/runtime/vault';
import { ENDPOINTS_TOPIC, forgetSubscriptions } from './subscriptions.js';

export type Endpoint = typeof endpoints.$inferSelect;

const PURPOSE = 'endpoint secret';

/** Many receivers take a token in the query. */
const shownUrl = (url: string) => url.replace(/\?.*/s, (query) => query.replace(/=[^&]+/g, '=***'));

function announceChange(db: Db, id: string): void {
  db.afterCommit(forgetSubscriptions);
  db.announce(ENDPOINTS_TOPIC, id);
}

export const endpointViewOf = ({ id, url, events, disabledAt, updatedAt }: Endpoint): EndpointView => ({
  id,
  url: shownUrl(url),
  events,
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
      url: existing && input.url === shownUrl(existing.url) ? existing.url : input.url,
      events: input.events,
      sealedSecret: vault.seal(PURPOSE, secret),
      disabledAt: null,
      updatedAt: sql`now()`,
    };
    const saved = await tx.orm
      .insert(endpoints)
      .values({ id, ...fields })
      .onConflictDoUpdate({ target: endpoints.id, set: fields })
      .returning();
    await tx.orm
      .insert(providers)
      .values({ channel: 'webhook', name: id, type: 'endpoint' })
      .onConflictDoNothing();
    announceChange(tx, id);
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

export function deleteEndpoint(db: Db, id: string): Promise<boolean> {
  return db.transaction(async (tx) => {
    const deleted = await tx.orm.delete(endpoints).where(eq(endpoints.id, id)).returning();
    await tx.orm.delete(providers).where(and(eq(providers.channel, 'webhook'), eq(providers.name, id)));
    await tx.orm.delete(circuits).where(and(eq(circuits.channel, 'webhook'), eq(circuits.provider, id)));
    announceChange(tx, id);
    return deleted.length > 0;
  });
}

/** Stops sending to an endpoint that said it is gone, unless it was saved again after `goneSince`. */
export async function disableEndpoint(db: Db, id: string, goneSince: Date): Promise<void> {
  const unchanged = and(eq(endpoints.id, id), sql`date_trunc('milliseconds', updated_at) <= ${goneSince}`);
  await db.orm
    .update(endpoints)
    .set({ disabledAt: sql`now()` })
    .where(unchanged);
  announceChange(db, id);
}
