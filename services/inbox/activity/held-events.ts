import { sql } from 'drizzle-orm';
import type { EventPayload } from '#libs/contracts/events';
import { bigints, type Db } from '#libs/db/database';
import { carriedMember } from '#libs/deliveries/digest-sealing';
import { distinct, groupBy } from '#libs/runtime/collections';
import type { Candidate } from '#libs/sender/candidates';

/** One of the events that a delivery puts into an item. */
export interface Part {
  eventId: number;
  workflowVersion: number;
  actor: EventPayload['actor'];
}

async function membersOf(tx: Db, digestIds: number[]): Promise<Map<number, Part[]>> {
  if (digestIds.length === 0) return new Map();
  const members = await tx.query<Part & { digestId: number }>(sql`
    select d.digest_id as "digestId", d.event_id as "eventId", d.workflow_version as "workflowVersion",
      (select payload -> 'actor' from events where id = d.event_id) as actor
    from deliveries d where d.digest_id = any(${bigints(digestIds)}) and ${carriedMember()} order by d.event_id`);
  return groupBy(members, ({ digestId }) => digestId);
}

/**
 * Gives a delivery's events, oldest first, or nothing if one was cancelled since it was worded. The shared lock
 * makes a cancellation wait for this write, so that the withdrawal which follows it finds the items.
 */
export async function holdEvents(tx: Db, deliveries: Candidate[]) {
  const members = await membersOf(
    tx,
    deliveries.flatMap(({ carries }) => carries ?? []),
  );
  const eventIds = distinct([...deliveries, ...[...members.values()].flat()].map(({ eventId }) => eventId));
  const rows = await tx.query<{ id: number; cancelledFor: string[] | null }>(sql`
    select id, to_json(cancelled_for) as "cancelledFor" from events
    where id = any(${bigints(eventIds)}) and cancelled_at is null order by id for share`);
  const stopped = new Map(rows.map(({ id, cancelledFor }) => [id, cancelledFor ?? []]));

  return ({ eventId, workflow, workflowVersion, carries, event }: Candidate): Part[] | undefined => {
    const parts = [...(members.get(carries ?? 0) ?? []), { eventId, workflowVersion, actor: event.actor }];
    const isWhole = !carries || parts.length === event.variables?.eventCount;
    const stands = (part: Part) => stopped.get(part.eventId)?.includes(workflow) === false;
    return isWhole && parts.every(stands) ? parts : undefined;
  };
}
