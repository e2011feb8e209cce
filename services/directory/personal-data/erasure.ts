import { type SQL, sql } from 'drizzle-orm';
import { bigints, type Db } from '#libs/db/database';
import { countDeleted, type Counted } from '#libs/deliveries/broadcast-counts';
import { cancelDeliveries } from '#libs/deliveries/cancellation';
import { BROADCAST_QUEUE } from '#libs/events/broadcasts';
import { ROUTING_QUEUE } from '#libs/events/event-writer';
import { eraseFromExpirables } from '#libs/events/expirable-items';
import { eraseFromFeed } from '#libs/feed/personal-data';
import { CREDENTIALS_TOPIC } from '#libs/http/api-keys';
import { eraseFromReminders } from '#libs/reminders/personal-data';
import { chunksOf } from '#libs/runtime/collections';
import { sleep } from '#libs/runtime/waiting';
import { asGuest, type ChangedEvent, eraseFromEvents } from './event-erasure.js';
import { newestEventId } from './event-search.js';
import { ERASED, identify, type Identity, ownSuppressions } from './identity.js';
import { redactOthersRecords, redactProviderErrors, redactWhatEventsMade } from './quotations.js';

const PAGE = 1000;
const WAIT_FOR_WORK_MS = 10_000;
const POLL_MS = 25;
/** Ids commit out of order, so the second search starts this far before where the first one ended. */
const SEARCH_OVERLAP = 10_000;

const idsOf = async (db: Db, query: SQL) => (await db.query<{ id: number }>(query)).map(({ id }) => id);
const deliveriesWhere = (db: Db, which: SQL) => idsOf(db, sql`select id from deliveries d where ${which}`);

/** Cancelling first lets digests, secrets and the dead-letter queues follow. */
async function deleteDeliveries(db: Db, ids: number[]): Promise<void> {
  await cancelDeliveries(db, ids);
  for (const page of chunksOf(ids, PAGE)) {
    await db.transaction(async (tx) => {
      const deleted = await tx.query<Counted>(sql`
      with letters as (delete from dead_letters where delivery_id = any(${bigints(page)})),
        shown as (delete from sandbox_messages where delivery_id = any(${bigints(page)}))
      delete from deliveries where id = any(${bigints(page)})
      returning event_id as "eventId", workflow, workflow_version as "workflowVersion", state`);
      await countDeleted(tx, deleted);
    });
  }
}

async function eraseFromBroadcasts(tx: Db, userId: string): Promise<void> {
  await tx.query(sql`
    update broadcasts set audience = jsonb_set(audience::jsonb, '{except}', (audience::jsonb -> 'except') - ${userId}::text)::json
    where audience::jsonb -> 'except' ? ${userId}`);
  // Nobody lies between the user before them and them, so the fan-out goes on with the same person.
  await tx.query(sql`
    update broadcasts set cursor = coalesce((select max(id) from users where id < ${userId}), '')
    where ended_at is null and cursor = ${userId}`);
}

/** Devices, preferences, topics and tokens go with the user's row. */
function eraseOwnRecords(db: Db, person: Identity): Promise<void> {
  const { userId } = person;
  return db.transaction(async (tx) => {
    await eraseFromFeed(tx, userId);
    await eraseFromBroadcasts(tx, userId);
    await tx.query(
      sql`update notices set author = ${JSON.stringify({ name: ERASED })}::json where author ->> 'id' = ${userId}`,
    );
    await tx.query(sql`delete from sandbox_messages where user_id = ${userId}`);
    await tx.query(sql`delete from suppressions where ${ownSuppressions(person)}`);
    await tx.query(sql`delete from users where id = ${userId}`);
    tx.announce(CREDENTIALS_TOPIC);
  });
}

/** Waits for the batches that may have read the person before they were erased, and could still write. */
async function outlastWorkInProgress(db: Db, deliveryIds: number[]): Promise<void> {
  let busy = await idsOf(
    db,
    sql`
    select id from batches where lease_until > now()
      and (queue in (${ROUTING_QUEUE}, ${BROADCAST_QUEUE}, 'inbox') or item_ids && ${bigints(deliveryIds)})`,
  );
  for (
    const giveUpAt = performance.now() + WAIT_FOR_WORK_MS;
    busy.length > 0 && performance.now() < giveUpAt;
  ) {
    await sleep(POLL_MS);
    busy = await idsOf(db, sql`select id from batches where id = any(${bigints(busy)})`);
  }
}

/**
 * Erases a person everywhere. The records that tell who they are go last, so one that is interrupted can be
 * repeated. The pipeline takes no lock for it: it runs a second time, for what was being written during the first.
 */
export async function erasePerson(db: Db, userId: string): Promise<void> {
  const person = await identify(db, userId);
  const theirs = sql`d.user_id = ${userId}`;
  let changed: ChangedEvent[] = [];

  async function eraseAll(searchAfter?: number): Promise<number[]> {
    // First what makes new work for them, and the work that waits.
    await db.transaction(async (tx) => {
      await eraseFromReminders(tx, userId);
      await eraseFromExpirables(tx, userId);
    });
    await cancelDeliveries(db, await deliveriesWhere(db, theirs));

    changed = changed.concat(await eraseFromEvents(db, person, searchAfter));
    let deliveryIds = await deliveriesWhere(db, theirs);
    for (const page of chunksOf(changed, PAGE)) {
      const ofEvents = sql`d.event_id = any(${bigints(page.map(({ id }) => id))})`;
      deliveryIds = deliveryIds.concat(await deliveriesWhere(db, sql`${ofEvents} and ${asGuest(person)}`));
      await redactWhatEventsMade(
        db,
        person,
        page.filter(({ reworded }) => reworded).map(({ id }) => id),
      );
    }
    await redactProviderErrors(db, person);
    if (searchAfter === undefined) await redactOthersRecords(db, person);
    await deleteDeliveries(db, deliveryIds);
    await eraseOwnRecords(db, person);
    return deliveryIds;
  }

  const newest = await newestEventId(db);
  await outlastWorkInProgress(db, await eraseAll());
  await eraseAll(newest - SEARCH_OVERLAP);
}
