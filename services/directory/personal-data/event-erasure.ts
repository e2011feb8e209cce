import { sql } from 'drizzle-orm';
import { bigints, type Db, jsonRows, texts } from '#libs/db/database';
import { cancelEvents } from '#libs/deliveries/cancellation';
import { canonicalJson, chunksOf, distinct } from '#libs/runtime/collections';
import { WorkflowCatalogue } from '#libs/workflows/catalogue';
import { type EventRecord, type Reach, withoutPerson } from './event-redaction.js';
import { eventsReaching, scanEvents } from './event-search.js';
import type { Identity } from './identity.js';

const EVENTS_AT_ONCE = 200;

type Row = EventRecord & Omit<Reach, 'recipientPaths'> & { id: number; type: string };

export interface ChangedEvent {
  id: number;
  /** False if only its list of recipients, or a key, changed. */
  reworded: boolean;
}

/** Deliveries `d` that went to the person as a guest. It needs a condition on the event beside it. */
export const asGuest = ({ addresses }: Identity) => sql`(d.user_id is null and d.profile is not null and
  (lower(d.profile ->> 'email') = any(${texts(addresses)}) or d.profile ->> 'phone' = any(${texts(addresses)})) is true)`;

const lockEvents = (tx: Db, person: Identity, ids: number[]) =>
  tx.query<Row>(sql`
    select id, type, recipients, payload, subject_id as "subjectId", idempotency_key as "idempotencyKey",
      cancel_key as "cancelKey", exists (select from broadcasts where event_id = e.id) as "isBroadcast",
      id in (select event_id from deliveries where user_id = ${person.userId}) as "deliveredToThem",
      exists (select from deliveries d where d.event_id = e.id
        and (d.user_id <> ${person.userId} or (d.user_id is null and d.profile is not null and not ${asGuest(person)}))
        offset 0) as "deliveredToOthers"
    from events e where id = any(${bigints(ids)}) order by id for no key update of e`);

const labelsOf = ({ recipients, idempotencyKey, cancelKey }: EventRecord) =>
  canonicalJson([recipients, idempotencyKey, cancelKey]);

async function rewrite(
  tx: Db,
  catalogue: WorkflowCatalogue,
  person: Identity,
  ids: number[],
): Promise<ChangedEvent[]> {
  const workflows = await catalogue.current(tx);
  const changed = (await lockEvents(tx, person, ids)).flatMap((row) => {
    const recipientPaths = workflows
      .handling(row.type)
      .flatMap(({ definition }) => definition.recipients ?? []);
    const left = withoutPerson(row, { ...row, recipientPaths }, person);
    const reworded = canonicalJson(left.payload) !== canonicalJson(row.payload);
    return reworded || labelsOf(left) !== labelsOf(row) ? { id: row.id, reworded, ...left } : [];
  });
  await tx.query(sql`
    update events e set recipients = n.recipients, recipient_ids = array_remove(e.recipient_ids, ${person.userId}),
      payload = n.payload, subject_id = n."subjectId", idempotency_key = n."idempotencyKey", cancel_key = n."cancelKey"
    from json_to_recordset(${jsonRows(changed)}) as n(id bigint, recipients json, payload json, "subjectId" text,
      "idempotencyKey" text, "cancelKey" text)
    where e.id = n.id and e.id = any(${bigints(ids)})`);
  await cancelEvents(tx, { ids: changed.filter(({ theirsAlone }) => theirsAlone).map(({ id }) => id) });
  return changed.map(({ id, reworded }) => ({ id, reworded }));
}

/** Takes the person out of events, searching the text of those after `after`. Gives the ones that changed. */
export async function eraseFromEvents(db: Db, person: Identity, after?: number): Promise<ChangedEvent[]> {
  const mention = person.mayAppearIn(
    sql`concat(payload, recipients, ' ', idempotency_key, ' ', cancel_key)`,
    false,
  );
  const ids = distinct([
    ...(await eventsReaching(db, person.userId)),
    ...(await scanEvents(db, mention, after)),
  ]);
  const catalogue = new WorkflowCatalogue();
  const changed: ChangedEvent[] = [];
  for (const page of chunksOf(ids, EVENTS_AT_ONCE))
    changed.push(...(await db.transaction((tx) => rewrite(tx, catalogue, person, page))));
  return changed;
}
