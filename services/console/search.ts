import { acknowledgementOf } from '#libs/pipeline/escalation/acknowledgement';
import { givenKeyOf, hasGivenKey } from '#libs/pipeline/events/idempotency-keys';
import { eventWithin, type Reach, reachOf } from '#libs/pipeline/events/reach';
import { INLINE_ADDRESS } from '#libs/pipeline/users/tables';
import { and, inArray, type SQL, sql } from 'drizzle-orm';
import type { z } from 'zod';
import { CHANNELS } from '#libs/channels/list';
import { deliveryViewColumns, deliveryViewOf, eventsReaching } from '#libs/pipeline/deliveries/lookup';
import { deliveryIds } from '#libs/pipeline/deliveries/routes';
import type { Match, SearchAnswer, searchQuery, Trace } from '#libs/pipeline/deliveries/search-routes';
import { deliveries } from '#libs/pipeline/deliveries/tables';
import { audienceHook } from '#libs/pipeline/events/audience-hook';
import { eventSize } from '#libs/pipeline/events/event-sizes';
import { eventIds } from '#libs/pipeline/events/routes';
import { events, routingNotes } from '#libs/pipeline/events/tables';
import {
  hasEmail,
  hasFurtherAddress,
  storedSpellingsOf,
  suppressesAny,
} from '#libs/pipeline/users/addresses';
import { type AddressMap, namedAddress } from '#libs/channels/common/address';
import { suppressions } from '#libs/pipeline/users/suppression-tables';
import { readPhone } from '#libs/platform/contracts/phones';
import { bigints, type Db, texts } from '#libs/platform/db/database';
import { type Page, rowCursor } from '#libs/platform/db/paging';
import { pageWithin } from '#libs/platform/db/stored-sizes';
import type { Caller } from '#libs/platform/http/authenticator';
import { tenantOf } from '#libs/platform/http/tenant-keys';
import { distinct, groupBy } from '#libs/platform/runtime/collections';
import { readPresses } from './presses.js';
import { undeliveredEventsTo } from './undelivered-guests.js';

const MAX_USERS = 20;
const DELIVERIES_SHOWN = 50;
const ABOUT_ONE_RECIPIENT: Match[] = ['user', 'address', 'deliveryId'];

/**
 * The forms in which the text could be stored as an address. Phone numbers are often typed with spaces and brackets.
 */
function spellingsOf(text: string): string[] {
  const digits = /^\+?[\d\s().-]{7,}$/.test(text) ? [`+${text.replace(/\D/g, '')}`] : [];
  // A trace writes some addresses with their name, as in `slack:U024BE7LH`, and a profile holds only the id.
  const withoutName = /^[a-z][\w-]*:(.+)$/.exec(text)?.slice(1).flatMap(storedSpellingsOf) ?? [];
  return distinct(
    [...storedSpellingsOf(text), ...withoutName, ...digits, readPhone(text).number ?? []].flat(),
  );
}

type FoundUser = SearchAnswer['users'][number] & { addresses: AddressMap | null };

/** A query for the users that the text names, by their id, an address or a device's token. */
export function usersNamedBy(text: string): SQL {
  const addresses = spellingsOf(text);
  // PostgreSQL has no statistics on email or further addresses. Given a limit, it would scan all users in the hope of an
  // early match. A materialized query is planned without regard to the limit, and so uses the indexes.
  return sql`
    with holders as materialized (select id from users where ${hasFurtherAddress(addresses)}),
      by_email as materialized (select id from users where ${hasEmail(text)})
    select id, name, email, phone, addresses from users where id = any(array(
      select ${text}::text collate "C"
      union all (select id from by_email limit ${MAX_USERS})
      union all (select id from users where phone = any(${texts(addresses)}) limit ${MAX_USERS})
      union all (select id from holders limit ${MAX_USERS})
      union all select user_id from devices where token = ${text}))
    order by id <> ${text}, id limit ${MAX_USERS}`;
}

const isMailOrPhone = (address: string) => /@|^\+\d/.test(address);

/** For each way in which the text can name events, a query for their ids. Each one has an index. */
function eventSources(text: string, addresses: string[], ofUsers: SQL): Record<Match, SQL> {
  const traceId = /^(?:[\da-f]{2}-)?([\da-f]{32})(?:-|$)/i.exec(text)?.[1]?.toLowerCase() ?? text;
  return {
    eventId: sql`select id from events where id = ${eventIds.parse(text) ?? 0}`,
    deliveryId: sql`select event_id from deliveries where id = ${deliveryIds.parse(text) ?? 0}`,
    traceId: sql`select id from events where trace_id = ${traceId}`,
    idempotencyKey: sql`select id from events where ${hasGivenKey(sql`idempotency_key`, text)}`,
    subjectId: sql`select id from events where subject_id = ${text}`,
    cancelKey: sql`select id from events where cancel_key = ${text}`,
    user: ofUsers,
    address: sql`select event_id from deliveries where profile is not null and ${INLINE_ADDRESS} = any(${texts(addresses)})
      ${addresses.some(isMailOrPhone) ? sql`union all ${undeliveredEventsTo(addresses)}` : sql``}`,
  };
}

interface Hit {
  id: number;
  matchedBy: Match[];
}

/** The users, delivery and addresses that the search text may refer to. */
interface SearchedRecipients {
  userIds: string[];
  deliveryId: number;
  addresses: string[];
}

async function readTraces(
  db: Db,
  hits: Hit[],
  { userIds, deliveryId, addresses }: SearchedRecipients,
): Promise<Trace[]> {
  const ids = hits.map(({ id }) => id);
  const narrow = hits.filter(({ matchedBy }) =>
    matchedBy.every((match) => ABOUT_ONE_RECIPIENT.includes(match)),
  );
  const whole = hits.filter((hit) => !narrow.includes(hit));
  const narrowIds = bigints(narrow.map(({ id }) => id));
  // A broadcast can have a million deliveries, so one user's are found through the index by user and never by event.
  const shown = sql`id = any(array(
    select first.id from unnest(${bigints(whole.map(({ id }) => id))}) as hit,
      lateral (select id from deliveries where event_id = hit order by event_id, workflow, step limit ${DELIVERIES_SHOWN + 1}) first
    union all select id from deliveries where id = ${deliveryId} and event_id + 0 = any(${narrowIds})
    union all select own.id from unnest(${narrowIds}) as hit, lateral (
      select id, user_id, channel, profile from deliveries
      where event_id = hit and not ${audienceHook().hasAudience(sql`hit`)} offset 0) own
    where user_id = any(${texts(userIds)}) or ${INLINE_ADDRESS} = any(${texts(addresses)})
    union all select own.id from unnest(${texts(userIds)}) as person,
      (select event_id as hit, first_id as first, last_id as last from (${audienceHook().idRanges(narrowIds)}) ranges) extent,
      lateral (
        select id, event_id from deliveries where user_id = person and id between first and last offset 0) own
    where event_id = hit))`;
  const [stored, notes, made, workflows] = await Promise.all([
    db.orm.select().from(events).where(inArray(events.id, ids)),
    db.orm.select().from(routingNotes).where(inArray(routingNotes.eventId, ids)),
    db.orm.select(deliveryViewColumns).from(deliveries).where(shown).orderBy(deliveries.id),
    db.query<{ eventId: number; workflow: string; version: number }>(sql`
      with recursive routed as (
        select hit as "eventId", ''::text collate "C" as workflow, 0 as version from unnest(${bigints(ids)}) as hit
        union all select "eventId", next.* from routed, lateral (
          select d.workflow, d.workflow_version from deliveries d
          where d.event_id = "eventId" and d.workflow > routed.workflow order by d.event_id, d.workflow limit 1) next)
      select * from routed where workflow <> ''`),
  ]);
  const presses = await readPresses(db, made);
  const deliveriesOf = groupBy(made, ({ eventId }) => eventId);
  return stored
    .sort((a, b) => b.id - a.id)
    .map((event) => {
      const own = deliveriesOf.get(event.id) ?? [];
      const isOwn = ({ eventId }: { eventId: number }) => eventId === event.id;
      return {
        matchedBy: hits.find(({ id }) => id === event.id)?.matchedBy ?? [],
        event: {
          id: eventIds.format(event.id),
          type: event.type,
          source: event.source || null,
          tenant: event.tenant ?? undefined,
          idempotencyKey: givenKeyOf(event),
          subject: event.payload.subject ?? null,
          traceId: event.traceId,
          createdAt: event.createdAt.toISOString(),
          sendAt: event.sendAt?.toISOString() ?? null,
          sendAtLocal: event.payload.localTime?.local,
          expiresAt: event.expiresAt?.toISOString() ?? null,
          cancelledAt: event.cancelledAt?.toISOString() ?? null,
          acknowledgement: acknowledgementOf(event),
        },
        routing: [
          ...workflows
            .filter(isOwn)
            .map(({ workflow, version }) => ({ workflow, version, outcome: 'routed', detail: null })),
          ...notes.filter(isOwn).map(({ workflow, version, outcome, detail }) => ({
            workflow: workflow || null,
            version,
            outcome,
            detail,
          })),
        ],
        deliveries: own.slice(0, DELIVERIES_SHOWN).map(deliveryViewOf),
        presses: presses.get(event.id),
        moreDeliveries: own.length > DELIVERIES_SHOWN,
      };
    });
}

async function findSuppressions(db: Db, addresses: string[]): Promise<SearchAnswer['suppressions']> {
  const rows = await db.orm
    .select()
    .from(suppressions)
    .where(and(inArray(suppressions.channel, [...CHANNELS]), suppressesAny(addresses)));
  return rows.map(({ channel, address, reason, createdAt }) => ({
    channel,
    address,
    reason,
    createdAt: createdAt.toISOString(),
  }));
}

const addressesOf = (user: FoundUser) =>
  [
    user.email ?? [],
    user.phone ?? [],
    Object.entries(user.addresses ?? {}).flatMap(([name, id]) => [id, namedAddress(name, id)]),
  ].flat();

type Query = z.output<typeof searchQuery>;

async function findTraces(
  db: Db,
  { q: text, limit, cursor }: Query,
  reach: Reach | undefined,
  recipients: SearchedRecipients,
): Promise<Page<Trace>> {
  const before = rowCursor(cursor) ?? Number.MAX_SAFE_INTEGER;
  // A narrowed search has no limit here, since any number of the newest events may be filtered out.
  const ofUsers = eventsReaching(recipients.userIds, before, reach ? undefined : limit + 1);
  const sources = Object.entries(eventSources(text, recipients.addresses, ofUsers)).map(
    ([match, source]) => sql`select id, ${match}::text as match from (${source}) found(id)`,
  );
  const hits = await db.query<Hit>(sql`
    with matches as materialized (${sql.join(sources, sql` union all `)})
    select id, json_agg(distinct match) as "matchedBy" from matches
    where id < ${before} and ${eventWithin(sql`matches.id`, reach)}
    group by id order by id desc limit ${limit + 1}`);
  return pageWithin(db, hits, limit, eventSize, (ids) =>
    readTraces(db, hits.slice(0, ids.length), recipients),
  );
}

export async function search(db: Db, query: Query, caller: Caller = {}): Promise<SearchAnswer> {
  const text = query.q;
  const reach = reachOf(caller, query.tenant);
  const addresses = spellingsOf(text);
  const users = await db.query<FoundUser>(usersNamedBy(text));
  // The text itself counts as a user id, because an event can name a user before routing has created that user's row.
  const userIds = distinct([text, ...users.map(({ id }) => id)]);
  // Profiles and suppressions are shared among tenants, so no tenant's key is shown them.
  const seesShared = !tenantOf(caller);
  const [traces, suppressed] = await Promise.all([
    findTraces(db, query, reach, { userIds, addresses, deliveryId: deliveryIds.parse(text) ?? 0 }),
    seesShared ? findSuppressions(db, [...addresses, ...users.flatMap(addressesOf)]) : [],
  ]);
  return {
    ...traces,
    users: seesShared ? users.map(({ id, name, email, phone }) => ({ id, name, email, phone })) : [],
    suppressions: suppressed,
  };
}
