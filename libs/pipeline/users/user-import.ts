import { ADDRESS_FIELDS, addressFieldsSql, mergeAddresses, tooManyAddresses } from './address-fields.js';
import { randomInt } from 'node:crypto';
import { sql } from 'drizzle-orm';
import { Problem } from '#libs/platform/contracts/problem';
import { columnRows } from '#libs/platform/db/column-rows';
import type { Db } from '#libs/platform/db/database';
import { isUniqueViolation } from '#libs/platform/db/faults';
import { chunksOf, mergePatch, only } from '#libs/platform/runtime/collections';
import { quoted } from '#libs/platform/tabular/problems';
import type { Rejection } from '#libs/platform/tabular/rows';
import type { DeviceInput } from './device-routes.js';
import type { PreferencesPatch } from './preference-routes.js';
import { mergePreferences } from './preferences.js';
import { afterUsersChanged } from './user-changes.js';
import { lockUsers, patched, storeUsers, type User, type UserChange } from './users.js';

const ROWS_PER_TRANSACTION = 2000;
/** Two transactions run side by side, because with only one PostgreSQL would be idle between its statements. */
export const ROWS_PER_WRITE = 2 * ROWS_PER_TRANSACTION;

export interface ImportedUser extends UserChange {
  preferences?: PreferencesPatch;
  devices?: (DeviceInput & { id: string })[];
  topics?: string[];
  leftTopics?: string[];
  tenants?: string[];
  leftTenants?: string[];
}

export interface UserEntry {
  line: number;
  item: ImportedUser;
}

/** Stores the parts of an entry that have tables of their own, such as devices and topics, in the same transaction. */
type StoreRest = (tx: Db, created: UserEntry[], changed: UserEntry[]) => Promise<void>;

export const repeated = ({ line, item }: UserEntry, firstLine: number | null): Rejection => ({
  line,
  message: `id: ${quoted(item.id)} is also on line ${firstLine}, which was imported; give each user once`,
});

const jsonText = (value: object | null | undefined) => value && JSON.stringify(value);

/** Most attributes are flat and have no null, and copying those would take a twentieth of an import's time. */
const withoutNulls = (attributes: Record<string, unknown>) =>
  Object.values(attributes).some((value) => typeof value === 'object')
    ? mergePatch(null, attributes)
    : attributes;

const newUserRows = columnRows<UserEntry>({
  id: ['text', ({ item }) => item.id],
  name: ['text', ({ item }) => item.name],
  ...Object.fromEntries(
    ADDRESS_FIELDS.map(({ column, field }) => [
      column,
      ['text', ({ item }: UserEntry) => item[field]] as const,
    ]),
  ),
  addresses: ['text', ({ item }) => jsonText(mergeAddresses(null, item.addresses))],
  locale: ['text', ({ item }) => item.locale],
  timezone: ['text', ({ item }) => item.timezone],
  attributes: ['text', ({ item }) => jsonText(withoutNulls(item.attributes ?? {}))],
  created_at: ['timestamptz', ({ item }) => item.createdAt],
  last_active_at: ['timestamptz', ({ item }) => item.lastActiveAt],
  preferences: ['text', ({ item }) => jsonText(item.preferences && mergePreferences(null, item.preferences))],
  import_line: ['int', ({ line }) => line],
});

/** Stores the users of one file. It marks each user that it writes, to notice an id that comes twice however far apart. */
export class UserImport {
  private readonly run = randomInt(2 ** 31);

  /** How many of the users written so far were new. */
  created = 0;
  private hasMetKnown = false;

  constructor(
    private readonly db: Db,
    private readonly storeRest: StoreRest,
  ) {}

  /** Commits the entries, and gives those that it refused. */
  async write(entries: UserEntry[], now: Date): Promise<Rejection[]> {
    const firsts = new Map<string, UserEntry>();
    for (const entry of entries) if (!firsts.has(entry.item.id)) firsts.set(entry.item.id, entry);
    // No id is in two parts, so their order does not matter.
    const parts = await Promise.all(
      chunksOf([...firsts.values()], ROWS_PER_TRANSACTION).map((part) => this.commitPart(part, now)),
    );
    for (const { created } of parts) this.created += created;
    const earlierLines = new Map(parts.flatMap((part) => [...part.earlierLines]));
    const repeats = entries.flatMap((entry) => {
      const firstLine = earlierLines.get(entry.item.id) ?? firsts.get(entry.item.id)?.line ?? null;
      return firstLine === entry.line ? [] : repeated(entry, firstLine);
    });
    return [...repeats, ...parts.flatMap(({ refused }) => refused)];
  }

  /**
   * A plain insert is much cheaper for PostgreSQL than one that allows for conflicts, but fails as a whole if an id is
   * taken. So it is used once a part of the file has proved new, and only until a known id turns up.
   */
  private async commitPart(entries: UserEntry[], now: Date) {
    const commit = (expectsNew: boolean) =>
      this.db.transaction((tx) => this.writePart(tx, entries, now, expectsNew));
    if (this.created > 0 && !this.hasMetKnown) {
      try {
        return await commit(true);
      } catch (error) {
        if (!isUniqueViolation(error)) throw error;
      }
    }
    const part = await commit(false);
    if (part.created < entries.length) this.hasMetKnown = true;
    return part;
  }

  private async writePart(tx: Db, entries: UserEntry[], now: Date, expectsNew: boolean) {
    const created = await this.insertNew(tx, entries, now, expectsNew);
    const rezoned = created.filter(({ item }) => item.timezone).map(({ item }) => item.id);
    await afterUsersChanged(tx, { rezoned });
    const isNew = new Set(created);
    const known = entries.filter((entry) => !isNew.has(entry));
    const { changed, earlierLines, refused } = await this.changeKnown(tx, known, now);
    await this.storeRest(tx, created, changed);
    return { created: created.length, earlierLines, refused };
  }

  /** Gives the entries whose ids were new. In id order, so that two imports cannot deadlock. */
  private async insertNew(
    tx: Db,
    entries: UserEntry[],
    now: Date,
    expectsNew: boolean,
  ): Promise<UserEntry[]> {
    const addressColumns = addressFieldsSql(({ column }) => column);
    const insertion = sql`
      insert into users (id, name, ${addressColumns}, addresses, locale, timezone, attributes, created_at, updated_at,
        last_active_at, preferences, import_run, import_line)
      select id, name, ${addressColumns}, addresses::jsonb, locale, timezone, attributes::jsonb,
        coalesce(created_at, ${now}), ${now}, last_active_at, preferences::jsonb, ${this.run}, import_line
      from ${newUserRows(entries)} given order by id collate "C"`;
    if (expectsNew) {
      await tx.query(insertion);
      return entries;
    }
    const { ids } = only(
      await tx.query<{ ids: string[] | null }>(sql`
        with inserted as (${insertion} on conflict (id) do nothing returning id)
        select json_agg(id) as ids from inserted`),
    );
    const inserted = new Set(ids);
    return entries.filter(({ item }) => inserted.has(item.id));
  }

  /** Updates users that exist. One that this file has already written is skipped, and its earlier line is reported. */
  private async changeKnown(tx: Db, entries: UserEntry[], now: Date) {
    const stored = await lockUsers(
      tx,
      entries.map(({ item }) => item.id),
    );
    const earlierLines = new Map<string, number | null>();
    const refused: Rejection[] = [];
    const changed: UserEntry[] = [];
    const users: User[] = [];
    for (const { line, item } of entries) {
      const user = stored.get(item.id);
      if (!user) continue;
      if (user.importRun === this.run) {
        earlierLines.set(item.id, user.importLine);
        continue;
      }
      const next = patched(user, item, now);
      const problem = tooManyAddresses(next.addresses);
      if (problem) {
        refused.push({ line, message: problem.message });
        continue;
      }
      try {
        const preferences = item.preferences
          ? mergePreferences(user.preferences, item.preferences)
          : user.preferences;
        users.push(Object.assign(next, { preferences, importRun: this.run, importLine: line }));
        changed.push({ line, item });
      } catch (error) {
        // Preferences that are valid alone can pass a limit together with the stored ones.
        if (!(error instanceof Problem)) throw error;
        refused.push({ line, message: `preferences.${error.message}` });
      }
    }
    await storeUsers(tx, stored, users);
    return { changed, earlierLines, refused };
  }
}
