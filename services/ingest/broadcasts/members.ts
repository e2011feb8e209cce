import { sql } from 'drizzle-orm';
import type { Audience } from '#libs/contracts/audiences';
import type { Db } from '#libs/db/database';
import { only } from '#libs/runtime/collections';
import { audienceFilter } from '#libs/users/audience';

/** The next members in id order. */
export async function membersAfter(
  tx: Db,
  audience: Audience,
  asOf: Date,
  cursor: string,
  limit: number,
): Promise<string[]> {
  // After a large import the statistics are stale, and the planner would sort the whole table for every page.
  await tx.query(sql`set local enable_sort = off`);
  const { ids } = only(
    await tx.query<{ ids: string[] }>(sql`
      select to_json(array(
        select u.id from users u where u.id > ${cursor} and ${audienceFilter(audience, asOf)}
        order by u.id limit ${limit})) as ids`),
  );
  await tx.query(sql`set local enable_sort to default`);
  return ids;
}
