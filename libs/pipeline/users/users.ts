import {
  ADDRESS_FIELDS,
  addressFieldsSql,
  byAddressField,
  mergeAddresses,
  tooManyAddresses,
} from './address-fields.js';
import { and, asc, eq, gt, sql } from 'drizzle-orm';
import type { Problem } from '#libs/platform/contracts/problem';
import { type Db, jsonRows, texts } from '#libs/platform/db/database';
import { given, type PageRequest, textCursor, toPage } from '#libs/platform/db/paging';
import { distinct, mergePatch } from '#libs/platform/runtime/collections';
import { hasEmail } from './addresses.js';
import { idsMatching } from './finding.js';
import type { UserPatch, UserView } from './routes.js';
import { users } from './tables.js';
import { afterUsersChanged } from './user-changes.js';

export type User = typeof users.$inferSelect;

export const userViewOf = (user: User): UserView => ({
  id: user.id,
  name: user.name,
  ...byAddressField(({ field }) => user[field]),
  addresses: user.addresses ?? {},
  locale: user.locale,
  timezone: user.timezone,
  attributes: user.attributes,
  createdAt: user.createdAt.toISOString(),
  updatedAt: user.updatedAt.toISOString(),
  lastActiveAt: user.lastActiveAt?.toISOString() ?? null,
});

/** Creates a bare user for each id that is new. In id order, so that concurrent callers cannot deadlock. */
export async function ensureUsers(db: Db, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  await db.query(
    sql`insert into users (id) select unnest(${texts(distinct(ids).sort())}) on conflict do nothing`,
  );
}

export type UserChange = UserPatch & { id: string };

export function patched(user: User, patch: UserPatch, now: Date): User {
  const kept = <Value>(given: Value | undefined, stored: Value) => (given === undefined ? stored : given);
  const { attributes } = patch;
  const changed = {
    ...user,
    name: kept(patch.name, user.name),
    addresses: mergeAddresses(user.addresses, patch.addresses),
    locale: kept(patch.locale, user.locale),
    timezone: kept(patch.timezone, user.timezone),
    attributes: attributes === null ? {} : mergePatch(user.attributes, attributes ?? {}),
    createdAt: patch.createdAt ?? user.createdAt,
    lastActiveAt: kept(patch.lastActiveAt, user.lastActiveAt),
    updatedAt: now,
  };
  for (const { field } of ADDRESS_FIELDS) changed[field] = kept(patch[field], user[field]);
  return changed;
}

/** Locks the users until the transaction ends. Any that is missing, or is erased meanwhile, is created. */
export async function lockUsers(tx: Db, ids: string[]): Promise<Map<string, User>> {
  const locked = new Map<string, User>();
  for (let missing = distinct(ids); missing.length > 0;) {
    const rows = await tx.orm
      .select()
      .from(users)
      .where(sql`id = any(${texts(missing)})`)
      .orderBy(users.id)
      .for('no key update');
    for (const user of rows) locked.set(user.id, user);
    missing = missing.filter((id) => !locked.has(id));
    await ensureUsers(tx, missing);
  }
  return locked;
}

/** Users as a table named `given`, whose columns have the names that the fields have in code. */
const userRows = (rows: readonly object[]) => sql`
  json_to_recordset(${jsonRows(rows)}) as given(id text, name text, ${addressFieldsSql(({ field }) => `"${field}" text`)},
    addresses jsonb, locale text,
    timezone text, attributes jsonb, "createdAt" timestamptz, "updatedAt" timestamptz, "lastActiveAt" timestamptz,
    preferences jsonb, "importRun" int, "importLine" int)`;

/** Saves changed users. `before` is what `lockUsers` gave for them, and shows whose time zone has changed. */
export async function storeUsers(tx: Db, before: Map<string, User>, after: User[]): Promise<void> {
  if (after.length === 0) return;
  await tx.query(sql`
    update users set name = given.name, ${addressFieldsSql(({ column, field }) => `${column} = given."${field}"`)},
      addresses = given.addresses, locale = given.locale,
      timezone = given.timezone, attributes = given.attributes, created_at = given."createdAt", updated_at = given."updatedAt",
      last_active_at = given."lastActiveAt", preferences = given.preferences, import_run = given."importRun", import_line = given."importLine"
    from ${userRows(after)}
    where users.id = given.id and users.id = any(${texts(after.map(({ id }) => id))})`);
  const rezoned = after.filter(({ id, timezone }) => before.get(id)?.timezone !== timezone);
  await afterUsersChanged(tx, { rezoned: rezoned.map(({ id }) => id) });
}

/** Applies the patches in order. For each it gives the user after that patch, or the reason why it was refused. */
export function patchUsers(db: Db, patches: UserChange[], now: Date): Promise<(User | Problem)[]> {
  const ids = patches.map(({ id }) => id);
  return db.transaction(async (tx) => {
    await ensureUsers(tx, ids);
    const stored = await lockUsers(tx, ids);
    const latest = new Map(stored);
    const results = patches.flatMap((patch): User | Problem | [] => {
      const user = latest.get(patch.id);
      if (!user) return [];
      const changed = patched(user, patch, now);
      const problem = tooManyAddresses(changed.addresses);
      if (problem) return problem;
      latest.set(patch.id, changed);
      return changed;
    });
    await storeUsers(tx, stored, [...latest.values()]);
    return results;
  });
}

export async function findUser(db: Db, id: string): Promise<User | undefined> {
  const [user] = await db.orm.select().from(users).where(eq(users.id, id));
  return user;
}

export async function listUsers(
  db: Db,
  { limit, cursor, email, phone, q }: PageRequest & { email?: string; phone?: string; q?: string },
) {
  const after = textCursor(cursor);
  // The other filters may drop any of the matches, so with one of them the matches are not cut short.
  const most = (email ?? phone) === undefined ? limit + 1 : null;
  const filter = and(
    given(after, (id) => gt(users.id, id)),
    given(q, (text) => sql`id = any(array(${idsMatching(text, after ?? '', most)}))`),
    given(email, hasEmail),
    given(phone, (phone) => eq(users.phone, phone)),
  );
  const rows = await db.orm
    .select()
    .from(users)
    .where(filter)
    .orderBy(asc(users.id))
    .limit(limit + 1);
  return toPage(rows, limit, ({ id }) => id, userViewOf);
}
