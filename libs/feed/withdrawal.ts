import { type SQL, sql } from 'drizzle-orm';
import { composeStep } from '#libs/channels/compose';
import { ACTORS_SHOWN, type Crowd, type InboxContent } from '#libs/channels/inbox';
import { eventIds as publicEventIds, type EventPayload } from '#libs/contracts/events';
import { stepId, type WorkflowDefinition } from '#libs/contracts/workflows';
import { bigints, type Db, epochMs, jsonRows, texts } from '#libs/db/database';
import { distinct } from '#libs/runtime/collections';
import { type Reader, TemplateError } from '#libs/templates/render';
import { personOf, profileColumns, type StoredProfile } from '#libs/users/people';
import { userActorKey } from './item-keys.js';
import { type Ledgers, withLedgers } from './ledger.js';
import { removeItems } from './removal.js';

const PAGE = 1000;

/** An item that keeps some of its events, with the latest of them. That event's row may have aged out. */
interface Remainder extends Crowd, StoredProfile {
  id: number;
  userId: string;
  step: string;
  definition: WorkflowDefinition | null;
  eventId: number;
  type: string;
  source: string | null;
  createdAt: number;
  payload: EventPayload | null;
  defaults: Reader | null;
  subject: EventPayload['subject'] | null;
}

const remaindersOf = (tx: Db, itemIds: number[]) =>
  tx.query<Remainder>(sql`
    select i.id, i.user_id as "userId", i.type, i.subject, i.defaults, latest.step, latest.event_id as "eventId", w.definition,
      nullif(e.source, '') as source, ${epochMs(sql`coalesce(e.created_at, i.updated_at)`)} as "createdAt", e.payload,
      counts.*, ${profileColumns},
      (select coalesce(json_agg(actor order by event_id desc), '[]') from (
        select * from (
          select distinct on (actor_key) actor, event_id from inbox_entries
          where item_id = i.id and actor_key is not null order by actor_key, event_id desc) people
        order by event_id desc limit ${ACTORS_SHOWN}) shown) as actors
    from inbox_items i
      cross join lateral (select * from (select * from inbox_entries where item_id = i.id offset 0) own order by event_id desc limit 1) latest
      cross join lateral (
        select count(*)::int as "eventCount", count(distinct actor_key)::int as "actorCount"
        from inbox_entries where item_id = i.id) counts
      left join lateral (select * from events where id = latest.event_id limit 1) e on true
      left join lateral (select * from users where id = i.user_id limit 1) u on true
      left join workflow_versions w on w.key = latest.workflow and w.version = latest.workflow_version
    where i.id = any(${bigints(itemIds)})`);

/** Nothing, if the item cannot be worded from what is left. */
function reworded(rest: Remainder): InboxContent | undefined {
  const { actors, actorCount, eventCount, type, source, subject } = rest;
  const step = rest.definition?.steps.find((step) => stepId(step) === rest.step);
  if (step?.channel !== 'inbox') return undefined;
  const payload: EventPayload = rest.payload ?? { actor: actors[0], subject: subject ?? undefined };
  const event = {
    id: publicEventIds.format(rest.eventId),
    createdAt: new Date(rest.createdAt).toISOString(),
    ...{ type, source, ...payload },
    variables: { ...payload.variables, actors, actorCount, eventCount },
  };
  try {
    const person = personOf(rest.userId, rest, undefined);
    return composeStep(step, event, person, undefined, {
      defaults: rest.defaults ?? undefined,
    }) as InboxContent;
  } catch (error) {
    if (error instanceof TemplateError) return undefined;
    throw error;
  }
}

/** Counts and words again the items that have lost entries, and removes those with nothing left to say. */
async function mend(tx: Db, ledgers: Ledgers, itemIds: number[]): Promise<void> {
  const mended = (await remaindersOf(tx, itemIds)).flatMap((rest) => {
    const { id, userId, actors, actorCount, eventCount } = rest;
    const [content, ledger] = [reworded(rest), ledgers.get(userId)];
    return content && ledger ? { ...content, id, actors, actorCount, eventCount, seq: ledger.advance() } : [];
  });
  const kept = new Set(mended.map(({ id }) => id));
  if (kept.size > 0) {
    await tx.execute(sql`
      update inbox_items i set seq = n.seq, title = n.title, body = n.body, url = n.url, data = n.data,
        actors = n.actors, actor_count = n."actorCount", event_count = n."eventCount"
      from json_to_recordset(${jsonRows(mended)}) as n(id bigint, seq bigint, title text, body text, url text, data json,
        actors json, "actorCount" int, "eventCount" int)
      where i.id = n.id and i.id = any(${bigints([...kept])})`);
  }
  await removeItems(
    tx,
    ledgers,
    itemIds.filter((id) => !kept.has(id)),
  );
}

/** A page of users at a time, each in a transaction of its own unless `db` is one. */
async function withdrawEntries(db: Db, which: SQL): Promise<number> {
  let count = 0;
  for (;;) {
    const page = await db.query<{ userId: string }>(
      sql`select user_id as "userId" from inbox_entries where ${which} limit ${PAGE}`,
    );
    const userIds = distinct(page.map(({ userId }) => userId));
    if (userIds.length === 0) return count;
    count += await withLedgers(db, userIds, async (tx, ledgers) => {
      const gone = await tx.query<{ itemId: number }>(sql`
        delete from inbox_entries where ${which} and user_id = any(${texts(userIds)}) returning item_id as "itemId"`);
      const itemIds = distinct(gone.map(({ itemId }) => itemId));
      await mend(tx, ledgers, itemIds);
      return itemIds.length;
    });
  }
}

/**
 * Takes events out of every inbox, and gives how many items that touched. An aggregated item loses only those events.
 * Cancel them first: the inbox writes nothing for a cancelled event, so nothing can arrive behind this.
 */
export async function withdrawEvents(db: Db, eventIds: number[], workflow?: string): Promise<number> {
  const ofWorkflow = workflow === undefined ? sql`` : sql`and workflow = ${workflow}`;
  let count = 0;
  const present = await db.query<{ id: number }>(sql`
    select id from unnest(${bigints(eventIds)}) id where exists (select from inbox_entries where event_id = id offset 0)`);
  // One event at a time keeps each page a single range of the primary key.
  for (const { id } of present) count += await withdrawEntries(db, sql`event_id = ${id} ${ofWorkflow}`);
  return count;
}

/** Takes all that one person did out of other people's inboxes. */
export const withdrawActor = (db: Db, userId: string): Promise<number> =>
  withdrawEntries(db, sql`actor_key = ${userActorKey(userId)}`);
