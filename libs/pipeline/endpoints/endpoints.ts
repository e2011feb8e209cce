import { and, asc, eq, gt, isNotNull, lte, sql } from 'drizzle-orm';
import { accountOfLane } from '#libs/pipeline/accounts/lanes';
import { circuits, providers, rateBuckets } from '#libs/pipeline/sender/tables';
import { durationMs } from '#libs/platform/contracts/durations';
import { invalidField } from '#libs/platform/contracts/problem';
import { type Db, lockUntilCommit, texts } from '#libs/platform/db/database';
import { given, type PageRequest, textCursor, toPage } from '#libs/platform/db/paging';
import { only } from '#libs/platform/runtime/collections';
import type { Vault } from '#libs/platform/runtime/vault';
import type { EndpointInput, EndpointView, Rotation } from './routes.js';
import {
  maySealUrls,
  SEALED_URL_MARK,
  type SealingSettings,
  urlColumns,
  urlOrMarkOf,
} from './sealed-urls.js';
import { generateSecret, secretOf, withSecret } from './signing-secrets.js';
import { ENDPOINTS_TOPIC, forgetSubscriptions } from './subscriptions.js';
import { endpoints } from './tables.js';

export type Endpoint = typeof endpoints.$inferSelect;

interface EndpointContext {
  db: Db;
  vault: Vault;
  clock: { now(): number };
  settings: SealingSettings;
}

/** Hides the values in a URL's query, because many receivers take a token there. */
const shownUrl = (url: string) => url.replace(/\?.*/s, (query) => query.replace(/=[^&]+/g, '=***'));

function announceChange(db: Db, id: string): void {
  db.afterCommit(forgetSubscriptions);
  db.announce(ENDPOINTS_TOPIC, id);
}

export function endpointViewOf({ vault, clock }: EndpointContext, endpoint: Endpoint): EndpointView {
  const { id, events, disabledAt, oldSecretsUntil: until, updatedAt } = endpoint;
  return {
    id,
    url: shownUrl(urlOrMarkOf(vault, endpoint)),
    events,
    disabled: disabledAt !== null,
    oldSecretsExpireAt: until && until.getTime() > clock.now() ? until.toISOString() : null,
    updatedAt: updatedAt.toISOString(),
  };
}

export async function findEndpoint(db: Db, id: string): Promise<Endpoint | undefined> {
  const [endpoint] = await db.orm.select().from(endpoints).where(eq(endpoints.id, id));
  return endpoint;
}

/** Gives the endpoints in the order of their ids, with nothing in the place of one that does not exist. */
export async function findEndpoints(db: Db, ids: string[]): Promise<(Endpoint | undefined)[]> {
  const found = await db.orm
    .select()
    .from(endpoints)
    .where(sql`${endpoints.id} = any(${texts(ids)})`);
  const byId = new Map(found.map((endpoint) => [endpoint.id, endpoint]));
  return ids.map((id) => byId.get(id));
}

/** Changes whenever an endpoint is saved, disabled, enabled or deleted. */
export async function endpointsChecksum(db: Db): Promise<string | null | undefined> {
  const [row] = await db.hot.query<{ checksum: string | null }>(sql`
    select sum(hashtextextended(concat(sealed_secret, updated_at, disabled_at), 0))::text as checksum
    from endpoints`);
  return row?.checksum;
}

export function putEndpoint(context: EndpointContext, id: string, input: EndpointInput) {
  const { db, vault, clock, settings } = context;
  if (accountOfLane(id)) throw invalidField('id', "has the form that names a tenant's own account");
  return db.transaction(async (tx) => {
    await lockUntilCommit(tx, `endpoint ${id}`);
    const existing = await findEndpoint(tx, id);
    const secret = input.secret ?? (existing ? secretOf(vault, existing) : generateSecret());
    // A caller may send back the URL as the API showed it: with its query hidden or, from release 0.1.0, as the
    // placeholder for an encrypted URL. The stored URL is kept then.
    const keepsUrl =
      existing && [shownUrl(urlOrMarkOf(vault, existing)), SEALED_URL_MARK].includes(input.url);
    const fields = {
      ...(keepsUrl
        ? { url: existing.url, sealedUrl: existing.sealedUrl }
        : urlColumns(vault, input.url, await maySealUrls(tx, settings))),
      events: input.events,
      ...withSecret(vault, existing, secret, clock.now()),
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
    return { ...endpointViewOf(context, only(saved)), secret };
  });
}

/** Gives nothing if there is no such endpoint. A disabled endpoint stays disabled. */
export function rotateSecret(context: EndpointContext, id: string, rotation: Rotation) {
  const { db, vault, clock } = context;
  const { secret = generateSecret(), overlap } = rotation;
  return db.transaction(async (tx) => {
    await lockUntilCommit(tx, `endpoint ${id}`);
    const existing = await findEndpoint(tx, id);
    if (!existing) return undefined;
    const overlapMs = overlap === undefined ? undefined : durationMs(overlap);
    const [saved] = await tx.orm
      .update(endpoints)
      .set({ ...withSecret(vault, existing, secret, clock.now(), overlapMs), updatedAt: sql`now()` })
      .where(eq(endpoints.id, id))
      .returning();
    announceChange(tx, id);
    return saved && { ...endpointViewOf(context, saved), secret };
  });
}

export async function forgetEndedSecrets(db: Db): Promise<void> {
  await db.orm
    .update(endpoints)
    .set({ sealedOldSecrets: null, oldSecretsUntil: null })
    .where(lte(endpoints.oldSecretsUntil, sql`now()`));
}

export async function listEndpoints(context: EndpointContext, { limit, cursor }: PageRequest) {
  const after = given(textCursor(cursor), (id) => gt(endpoints.id, id));
  const rows = await context.db.orm
    .select()
    .from(endpoints)
    .where(after)
    .orderBy(asc(endpoints.id))
    .limit(limit + 1);
  return toPage(
    rows,
    limit,
    ({ id }) => id,
    (row) => endpointViewOf(context, row),
  );
}

export function deleteEndpoint(db: Db, id: string): Promise<boolean> {
  return db.transaction(async (tx) => {
    const deleted = await tx.orm.delete(endpoints).where(eq(endpoints.id, id)).returning();
    await tx.orm.delete(providers).where(and(eq(providers.channel, 'webhook'), eq(providers.name, id)));
    await tx.orm.delete(circuits).where(and(eq(circuits.channel, 'webhook'), eq(circuits.provider, id)));
    await tx.orm.delete(rateBuckets).where(eq(rateBuckets.key, `webhook/${id}`));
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

/** Undoes `disableEndpoint`. */
export async function enableEndpoint(db: Db, id: string): Promise<void> {
  const enabled = await db.orm
    .update(endpoints)
    .set({ disabledAt: null, updatedAt: sql`now()` })
    .where(and(eq(endpoints.id, id), isNotNull(endpoints.disabledAt)))
    .returning({ id: endpoints.id });
  if (enabled.length > 0) announceChange(db, id);
}
