// Measures stored values before they are read into memory. PostgreSQL is asked, because rows do not store their size.
import { type SQL, sql } from 'drizzle-orm';
import { bigints, type Db } from './database.js';
import { cursorAt, type Page } from './paging.js';

/** PostgreSQL leaves a row of up to about this size uncompressed. */
const SMALL_VALUE_BYTES = 2048;

/** A page of a list ends with the item that takes it past this size. */
export const PAGE_BYTES = 4 * 1024 * 1024;

/** Whether any of the columns may hold more than 2 kB. It reads only the values' headers, so it costs next to nothing. */
export const mayBeLarge = (...columns: SQL[]) =>
  sql`(${sql.join(
    columns.map(
      (column) =>
        sql`pg_column_size(${column}) > ${sql.raw(String(SMALL_VALUE_BYTES))} or pg_column_compression(${column}) is not null`,
    ),
    sql` or `,
  )}) is true`;

/** The size of JSON or text columns as they would be read. Only a compressed value has to be unpacked for it. */
export const bytesOf = (...columns: SQL[]) =>
  sql`(${sql.join(
    columns.map(
      (
        column,
      ) => sql`coalesce(case when pg_column_compression(${column}) is null then pg_column_size(${column})
        else octet_length(${column}::text) end, 0)`,
    ),
    sql` + `,
  )})`;

/** A query for the size of the row with this id. */
export type SizeQuery = (id: SQL) => SQL;

/**
 * Counts how many rows from the front of the list it takes to reach the budget, and adds up their size. The count is
 * always at least one. Later rows are not measured, so a long list of large rows costs no more than a short one.
 */
export async function frontWithin(
  db: Db,
  ids: readonly number[],
  sizeOf: SizeQuery,
  budget: number,
): Promise<{ count: number; bytes: number }> {
  const [front] = await db.query<{ count: number; bytes: number }>(sql`
    with recursive front(taken, bytes) as (
      select 0, 0::bigint
      union all
      select taken + 1, bytes + coalesce((${sizeOf(sql`(${bigints(ids)})[front.taken + 1]`)}), 0)::bigint
      from front where taken < ${ids.length} and bytes < ${budget})
    select taken as count, bytes from front order by taken desc limit 1`);
  return front ?? { count: 0, bytes: 0 };
}

/** Cuts a list of ids into pages of about the budget's size. */
export async function* pagesWithin(db: Db, ids: readonly number[], sizeOf: SizeQuery, budget: number) {
  for (const rest = [...ids]; rest.length > 0;)
    yield rest.splice(0, (await frontWithin(db, rest, sizeOf, budget)).count);
}

/**
 * A page of a list whose items may be large, which can therefore be shorter than its limit.
 * @param found Ids in the list's order, fetched with `limit + 1`.
 * @param read Gives the items of these ids, in the same order.
 */
export async function pageWithin<Item>(
  db: Db,
  found: { id: number }[],
  limit: number,
  sizeOf: SizeQuery,
  read: (ids: number[]) => Promise<Item[]>,
): Promise<Page<Item>> {
  const ids = found.map(({ id }) => id);
  if (ids.length === 0) return { items: [], nextCursor: null };
  // A page always takes its first item, so a lone one need not be measured.
  const count = ids.length === 1 ? 1 : (await frontWithin(db, ids.slice(0, limit), sizeOf, PAGE_BYTES)).count;
  return {
    items: await read(ids.slice(0, count)),
    nextCursor: count < ids.length ? cursorAt(ids[count - 1]) : null,
  };
}
