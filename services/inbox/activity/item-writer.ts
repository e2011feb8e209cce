import { sql } from 'drizzle-orm';
import { actorKeyOf, ACTORS_SHOWN } from '#libs/channels/common/actors';
import type { EventPayload } from '#libs/channels/common/event-payload';
import {
  type Aggregation,
  aggregationOf,
  type InboxContent,
  type Wording,
} from '#libs/channels/inbox/channel';
import { openKeyOf } from '#libs/features/inbox/item-keys';
import { type LockedFeed, type LockedFeeds, withLockedFeeds } from '#libs/features/inbox/locked-feeds';
import type { Candidate } from '#libs/pipeline/sender/candidate';
import { type Db, jsonRows, reserveIds } from '#libs/platform/db/database';
import { distinct, groupBy } from '#libs/platform/runtime/collections';
import type { Reader } from '#libs/platform/templates/render';
import { type ItemEvent, lockEvents } from './event-locks.js';

export interface InboxMessage {
  delivery: Candidate;
  to: string;
  content: InboxContent;
  /** The language and time zone in which it was rendered, if the user has none. */
  defaults: Reader;
}

/** The id of the item that holds the delivery, or the reason why none does. */
export type WriteResult = number | 'cancelled' | 'no_user';

interface NewEntry {
  index: number;
  userId: string;
  eventId: number;
  workflow: string;
  step: string;
  openKey: string | undefined;
  actorKey: string | undefined;
}

/** What the database already holds for one delivery. */
interface Known {
  /** Set if this very delivery was written before. */
  existingItemId: number | null;
  open: (Aggregation & { id: number }) | null;
  actorCounted: boolean;
}

type Pending = NewEntry & Known & { message: InboxMessage; feed: LockedFeed; itemEvents: ItemEvent[] };

/** Whether the item can hold several events. If one of them is withdrawn, the item is rebuilt from its entries. */
const holdsSeveral = ({ openKey, itemEvents }: Pending) => openKey !== undefined || itemEvents.length > 1;

function newEntryOf({ delivery, to }: InboxMessage, index: number): NewEntry {
  const { eventId, workflow, step, event, origin } = delivery;
  const aggregates = origin.step.channel === 'inbox' && origin.step.aggregate;
  const openKey = aggregates ? openKeyOf(workflow, step, event.type, event.subject, event.tenant) : undefined;
  return {
    index,
    userId: to,
    eventId,
    workflow,
    step,
    openKey,
    actorKey: actorKeyOf(event.actor),
  };
}

const readKnown = (tx: Db, newEntries: NewEntry[]) =>
  tx.query<Known>(sql`
    select (select item_id from inbox_entries
        where event_id = g."eventId" and user_id = g."userId" and workflow = g.workflow and step = g.step) as "existingItemId",
      to_json(open) as open,
      open.id is not null and exists (
        select from inbox_entries where actor_key = g."actorKey" and item_id = open.id offset 0) as "actorCounted"
    from json_to_recordset(${jsonRows(newEntries)})
        as g(index int, "userId" text, "eventId" bigint, workflow text, step text, "openKey" text, "actorKey" text)
      left join lateral (
        select id, actors, actor_count as "actorCount", event_count as "eventCount" from inbox_items
        where user_id = g."userId" and open_key = g."openKey" limit 1) open on true
    order by g.index`);

/** The actors and counts of the open item, if there is one, after these events are added. */
function grownAggregation(group: [Pending, ...Pending[]]): Aggregation {
  const { open } = group[0];
  const people = new Map((open?.actors ?? []).toReversed().map((actor) => [actorKeyOf(actor), actor]));
  const newcomers = new Set<string>();
  const joining = group.flatMap(({ itemEvents, actorCounted }) =>
    itemEvents.map(({ actor }) => ({ actor, actorCounted })),
  );
  for (const { actor, actorCounted } of joining) {
    const actorKey = actorKeyOf(actor);
    if (!actor || actorKey === undefined) continue;
    people.delete(actorKey);
    people.set(actorKey, actor);
    if (!actorCounted) newcomers.add(actorKey);
  }
  return {
    actors: [...people.values()].slice(-ACTORS_SHOWN).reverse(),
    actorCount: (open?.actorCount ?? 0) + newcomers.size,
    eventCount: (open?.eventCount ?? 0) + joining.length,
  };
}

interface ItemWrite extends Wording, Aggregation {
  id: number;
  userId: string;
  tenant: string | undefined;
  openKey: string | undefined;
  type: string;
  category: string;
  subject: EventPayload['subject'];
  defaults: Reader | undefined;
  seq: number;
  place: number;
}

function itemOf(id: number, group: [Pending, ...Pending[]]): ItemWrite {
  const { message, feed, userId, openKey, open } = group.at(-1) ?? group[0];
  const { event, origin } = message.delivery;
  const { category } = origin.workflow.definition;
  const aggregation = holdsSeveral(group[0]) ? grownAggregation(group) : aggregationOf(event);
  const { title, body, url, data, actions } =
    aggregation.eventCount > 1 ? message.content.forAggregation(aggregation) : message.content;
  if (!open) feed.countActivity(category, 1);
  const { type, subject, tenant } = event;
  const order = { seq: feed.advance(), place: feed.nextPlace() };
  const defaults = holdsSeveral(group[0]) ? message.defaults : undefined;
  return {
    id,
    userId,
    tenant,
    openKey,
    defaults,
    type,
    category,
    subject,
    title,
    body,
    url,
    data,
    actions,
    ...aggregation,
    ...order,
  };
}

/** An item that gains events keeps its category, because it is counted as unread under that category. */
const saveItems = (tx: Db, items: ItemWrite[]) =>
  tx.execute(sql`
    insert into inbox_items (id, user_id, tenant, open_key, defaults, type, category, subject, title, body, url, data, actions, actors,
      actor_count, event_count, seq, arrival_seq, place, created_at, updated_at)
    select given.*, at, at
    from (select id, "userId", tenant, "openKey", defaults, type, category, subject, title, body, url, data, actions, actors,
        "actorCount", "eventCount", seq, seq as arrival_seq, place
      from json_to_recordset(${jsonRows(items)}) as rows(id bigint, "userId" text, tenant text, "openKey" text, defaults json, type text,
        category text, subject json, title text, body text, url text, data json, actions json, actors json, "actorCount" int,
        "eventCount" int, seq bigint, place bigint)) given
      cross join lateral to_timestamp(place / 1000 / 1000.0) as at
    on conflict (id) do update set subject = excluded.subject, title = excluded.title, body = excluded.body,
      url = excluded.url, data = excluded.data, actors = excluded.actors, actor_count = excluded.actor_count,
      event_count = excluded.event_count, seq = excluded.seq, arrival_seq = excluded.seq, place = excluded.place,
      updated_at = excluded.updated_at, actions = excluded.actions, seen_at = null`);

const saveEntries = (
  tx: Db,
  entries: (Omit<NewEntry, 'index' | 'openKey'> & ItemEvent & { itemId: number })[],
) =>
  tx.execute(sql`
    insert into inbox_entries (event_id, item_id, workflow_version, user_id, workflow, step, actor_key, actor)
    select * from json_to_recordset(${jsonRows(entries)}) as given("eventId" bigint, "itemId" bigint,
      "workflowVersion" int, "userId" text, workflow text, step text, "actorKey" text, actor json)`);

async function writeLocked(
  tx: Db,
  feeds: LockedFeeds,
  eventsOf: (delivery: Candidate) => ItemEvent[] | undefined,
  messages: InboxMessage[],
): Promise<WriteResult[]> {
  const newEntries = messages.map(newEntryOf);
  const known = await readKnown(tx, newEntries);
  const results = new Map<number, WriteResult>();
  // Keyed by delivery, because a batch can hold one twice: from a worker that outlived its lease, and from its
  // successor.
  const pending = new Map<number, Pending>();
  for (const newEntry of newEntries) {
    const [message, found, feed] = [
      messages[newEntry.index],
      known[newEntry.index],
      feeds.get(newEntry.userId),
    ];
    if (!message || !found) throw new Error('An entry was not looked up.');
    const { id } = message.delivery;
    const itemEvents = eventsOf(message.delivery);
    if (found.existingItemId !== null) results.set(id, found.existingItemId);
    else if (!feed) results.set(id, 'no_user');
    // The entry is extended in place, because V8 is slow at copying it with a spread.
    else if (itemEvents) pending.set(id, Object.assign(newEntry, found, { message, feed, itemEvents }));
  }

  const inOrder = [...pending.values()].sort((a, b) => a.eventId - b.eventId);
  const groups = [
    ...groupBy(inOrder, ({ openKey, userId, index }) => (openKey ? `${openKey} ${userId}` : index)).values(),
  ];
  groups.sort((a, b) => (a.at(-1)?.eventId ?? 0) - (b.at(-1)?.eventId ?? 0));
  const fresh = groups.filter(([{ open }]) => !open).length;
  const newIds = (fresh > 0 ? await reserveIds(tx, 'inbox_items', fresh) : []).reverse();
  const written = groups.map((group) => ({
    group,
    item: itemOf(group[0].open?.id ?? newIds.pop() ?? 0, group),
  }));
  const entries = written.flatMap(({ group, item }) =>
    group.flatMap((newEntry) => {
      const { message, userId, workflow, step, itemEvents } = newEntry;
      results.set(message.delivery.id, item.id);
      return itemEvents.map(({ eventId, workflowVersion, actor }) => ({
        eventId,
        workflowVersion,
        userId,
        workflow,
        step,
        itemId: item.id,
        actorKey: actorKeyOf(actor),
        actor: holdsSeveral(newEntry) ? actor : undefined,
      }));
    }),
  );
  if (written.length > 0) {
    await saveItems(
      tx,
      written.map(({ item }) => item),
    );
    await saveEntries(tx, entries);
  }
  return messages.map(({ delivery }) => results.get(delivery.id) ?? 'cancelled');
}

/** Puts deliveries into inboxes in one transaction. One that is already there changes nothing. */
export function writeItems(db: Db, messages: InboxMessage[]): Promise<WriteResult[]> {
  return db.transaction(async (tx) => {
    const eventsOf = await lockEvents(
      tx,
      messages.map(({ delivery }) => delivery),
    );
    const userIds = distinct(messages.map(({ to }) => to));
    return withLockedFeeds(tx, userIds, (tx, feeds) => writeLocked(tx, feeds, eventsOf, messages));
  });
}
