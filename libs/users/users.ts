import { and, asc, eq, gt, sql } from 'drizzle-orm';
import type { JsonObject } from '#libs/contracts/primitives';
import type { UserPatch, UserView } from '#libs/contracts/users';
import { type Db, jsonRows, texts } from '#libs/db/database';
import { given, type PageRequest, textCursor, toPage } from '#libs/db/paging';
import { users } from '#libs/db/schema/users';
import { distinct, mergePatch } from '#libs/runtime/collections';
import { afterUsersChanged } from './user-changes.js';

export type User = typeof users.$inferSelect;

export const userViewOf = (user: User): UserView => ({
  id: user.id,
  name: user.name,
  email: user.email,
  phone: user.phone,
  wecomId: user.wecomId,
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

function patched(user: User, { attributes, ...fields }: UserPatch, now: Date): User {
  const changes = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
  const merged: JsonObject = attributes === null ? {} : mergePatch(user.attributes, attributes ?? {});
  return { ...user, ...changes, attributes: merged, updatedAt: now };
}

/** Applies the patches in order, and gives the user as each of them left it. */
export function patchUsers(db: Db, patches: (UserPatch & { id: string })[], now: Date): Promise<User[]> {
  const ids = patches.map(({ id }) => id);
  return db.transaction(async (tx) => {
    await ensureUsers(tx, ids);
    const stored = await tx.orm
      .select()
      .from(users)
      .where(sql`id = any(${texts(ids)})`)
      .orderBy(users.id)
      .for('no key update');
    const latest = new Map(stored.map((user) => [user.id, user]));
    const results = patches.map((patch) => {
      const user = latest.get(patch.id);
      if (!user) throw new Error('A user was erased while being saved.');
      const changed = patched(user, patch, now);
      latest.set(patch.id, changed);
      return changed;
    });
    await tx.query(sql`
      update users u set name = n.name, email = n.email, phone = n.phone, wecom_id = n."wecomId", locale = n.locale,
        timezone = n.timezone, attributes = n.attributes, created_at = n."createdAt", updated_at = n."updatedAt",
        last_active_at = n."lastActiveAt"
      from json_to_recordset(${jsonRows([...latest.values()])}) as n(id text, name text, email text, phone text,
        "wecomId" text, locale text, timezone text, attributes jsonb, "createdAt" timestamptz, "updatedAt" timestamptz,
        "lastActiveAt" timestamptz)
      where u.id = n.id and u.id = any(${texts(ids)})`);
    const rezoned = stored
      .filter(({ id, timezone }) => latest.get(id)?.timezone !== timezone)
      .map(({ id }) => id);
    await afterUsersChanged(tx, { rezoned });
    return results;
  });
}

export async function findUser(db: Db, id: string): Promise<User | undefined> {
  const [user] = await db.orm.select().from(users).where(eq(users.id, id));
  return user;
}

export async function listUsers(
  db: Db,
  { limit, cursor, email, phone }: PageRequest & { email?: string; phone?: string },
) {
  const filter = and(
    given(textCursor(cursor), (id) => gt(users.id, id)),
    given(email, (email) => sql`email is not null and lower(email) = lower(${email}::text collate "C")`),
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
