// `cancelOn` goes by the events' ids, which rise in the order of acceptance, and so in the order of a batch. The order
// in which they are committed or routed does not matter.
import { type SQL, sql } from 'drizzle-orm';
import { eventIds } from '#libs/pipeline/events/routes';
import { bigints, type Db, texts } from '#libs/platform/db/database';

/** A condition that a type matches one of a workflow's patterns, as `matchesType` decides it. */
export const typeAmong = (type: SQL, patterns: string | string[]) => sql`exists (
  select from unnest(${texts([patterns].flat())}) pattern
  where case when right(pattern, 1) = '*' then starts_with(${type}, left(pattern, -1)) else ${type} = pattern end)`;

/** A query for the first event that cancels the event `e`. Subjects' types are compared only if both have one. */
const cancellerOf = (cancelOn: string | string[]) => sql`
  select c.id, c.type from (select * from events where subject_id = e.subject_id and id > e.id offset 0) c
  where c.tenant is not distinct from e.tenant and ${typeAmong(sql`c.type`, cancelOn)}
    and c.cancelled_at is null and (c.send_at > now()) is not true
    and (c.payload -> 'subject' ->> 'type' <> e.payload -> 'subject' ->> 'type') is not true
  order by c.id limit 1`;

/** For each of the events that `cancelOn` stops: a sentence that names the event which stopped it. */
export async function findCancellers(
  db: Db,
  cancelOn: string | string[],
  ids: number[],
): Promise<Map<number, string>> {
  const rows = await db.query<{ id: number; cancellerId: number; type: string }>(sql`
    select e.id, canceller.id as "cancellerId", canceller.type from events e, lateral (${cancellerOf(cancelOn)}) canceller
    where e.id = any(${bigints(ids)})`);
  return new Map(
    rows.map(({ id, cancellerId, type }) => [
      id,
      `${eventIds.format(cancellerId)} (${type}) came for the same subject.`,
    ]),
  );
}
