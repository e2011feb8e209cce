import { randomInt } from 'node:crypto';
import { sql } from 'drizzle-orm';
import type { Db } from '#libs/db/database';
import { chunksOf, mergePatch, only } from '#libs/runtime/collections';
import { quoted } from '#libs/tabular/problems';
import type { Rejection } from '#libs/tabular/rows';
import { afterUsersChanged } from './user-changes.js';
import { lockUsers, patched, storeUsers, type User, type UserChange, userRows } from './users.js';

const ROWS_PER_TRANSACTION = 2000;
/** Two transactions' worth: one connection alone leaves PostgreSQL waiting between statements. */
export const ROWS_PER_WRITE = 2 * ROWS_PER_TRANSACTION;

interface Entry {
  line: number;
  item: UserChange;
}

const repeated = ({ line, item }: Entry, firstLine: number | null): Rejection => ({
  line,
  message: `id: ${quoted(item.id)} is also on line ${firstLine}, which was imported; give each user once`,
});

/** One file's way into the directory. Its mark on each user tells an id that comes twice, however far apart. */
export class UserImport {
  private readonly run = randomInt(2 ** 31);

  constructor(private readonly db: Db) {}

  /** Commits the entries, and gives those that it refused. */
  async write(entries: Entry[], now: Date): Promise<Rejection[]> {
    const firsts = new Map<string, Entry>();
    for (const entry of entries) if (!firsts.has(entry.item.id)) firsts.set(entry.item.id, entry);
    // No id is in two parts, so their order does not matter.
    const parts = await Promise.all(
      chunksOf([...firsts.values()], ROWS_PER_TRANSACTION).map((part) =>
        this.db.transaction(async (tx) => this.changeKnown(tx, await this.insertNew(tx, part, now), now)),
      ),
    );
    const earlierLines = new Map(parts.flatMap((lines) => [...lines]));
    return entries.flatMap((entry) => {
      const firstLine = earlierLines.get(entry.item.id) ?? firsts.get(entry.item.id)?.line ?? null;
      return firstLine === entry.line ? [] : repeated(entry, firstLine);
    });
  }

  /** Gives the entries whose user was there already. In id order, so that two imports cannot deadlock. */
  private async insertNew(tx: Db, entries: Entry[], now: Date): Promise<Entry[]> {
    // Spelt out, as an object spread for each row would be a tenth of an import's time.
    const rows = entries.map(({ line, item }) => ({
      id: item.id,
      name: item.name,
      email: item.email,
      phone: item.phone,
      wecomId: item.wecomId,
      locale: item.locale,
      timezone: item.timezone,
      attributes: mergePatch({}, item.attributes ?? {}),
      createdAt: item.createdAt,
      lastActiveAt: item.lastActiveAt,
      importLine: line,
    }));
    const { ids } = only(
      await tx.query<{ ids: string[] | null }>(sql`
        with inserted as (
          insert into users (id, name, email, phone, wecom_id, locale, timezone, attributes, created_at, updated_at,
            last_active_at, import_run, import_line)
          select id, name, email, phone, "wecomId", locale, timezone, attributes, coalesce("createdAt", ${now}), ${now},
            "lastActiveAt", ${this.run}, "importLine"
          from ${userRows(rows)} order by id collate "C"
          on conflict (id) do nothing returning id)
        select json_agg(id) as ids from inserted`),
    );
    const inserted = new Set(ids);
    const rezoned = rows.filter(({ id, timezone }) => timezone && inserted.has(id)).map(({ id }) => id);
    await afterUsersChanged(tx, { rezoned });
    return entries.filter(({ item }) => !inserted.has(item.id));
  }

  /** Leaves alone the users that this file has given before, and gives the lines that did. */
  private async changeKnown(tx: Db, entries: Entry[], now: Date): Promise<Map<string, number | null>> {
    const stored = await lockUsers(
      tx,
      entries.map(({ item }) => item.id),
    );
    const earlierLines = new Map<string, number | null>();
    const changed: User[] = [];
    for (const { line, item } of entries) {
      const user = stored.get(item.id);
      if (user?.importRun === this.run) earlierLines.set(item.id, user.importLine);
      else if (user)
        changed.push(Object.assign(patched(user, item, now), { importRun: this.run, importLine: line }));
    }
    await storeUsers(tx, stored, changed);
    return earlierLines;
  }
}
