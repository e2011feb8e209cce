import { type SQL, sql } from 'drizzle-orm';
import type { Db } from '#libs/db/database';
import { only } from '#libs/runtime/collections';

/** Few enough that one statement stays far inside its time limit. */
const IDS_PER_SCAN = 100_000;

export async function newestEventId(db: Db): Promise<number> {
  return only(await db.query<{ id: number }>(sql`select coalesce(max(id), 0) as id from events`)).id;
}

/** The events that name the user as a recipient, or made a delivery for them. */
export async function eventsReaching(db: Db, userId: string): Promise<number[]> {
  const rows = await db.query<{ id: number }>(sql`
    select id from events where recipient_ids @> array[${userId}::text] and recipient_ids is not null
    union select event_id from deliveries where user_id = ${userId}`);
  return rows.map(({ id }) => id);
}

/** Conditions on `id` that together cover a table's rows after the given one. */
export async function* idRanges(db: Db, table: string, after = 0): AsyncGenerator<SQL> {
  for (let position = after; ;) {
    const { first } = only(
      await db.query<{ first: number | null }>(
        sql`select min(id) as first from ${sql.identifier(table)} where id > ${position}`,
      ),
    );
    if (first === null) return;
    position = first + IDS_PER_SCAN - 1;
    yield sql`id between ${first} and ${position}`;
  }
}

/** Reads every event after the given one. An index on what they say would slow each publish, for a rare question. */
export async function scanEvents(db: Db, condition: SQL, after = 0): Promise<number[]> {
  const found: number[] = [];
  for await (const range of idRanges(db, 'events', after))
    for (const { id } of await db.query<{ id: number }>(
      sql`select id from events where ${range} and ${condition}`,
    ))
      found.push(id);
  return found;
}
