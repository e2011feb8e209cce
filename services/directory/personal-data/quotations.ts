import { type SQL, sql } from 'drizzle-orm';
import { bigints, type Db, jsonRows, texts } from '#libs/db/database';
import { withLedgers } from '#libs/feed/ledger';
import { canonicalJson, chunksOf, distinct } from '#libs/runtime/collections';
import { idRanges } from './event-search.js';
import type { Identity } from './identity.js';

const ROWS_AT_ONCE = 1000;

/** Columns of free text or JSON in which a person may be quoted. */
interface Place {
  table: string;
  columns: string[];
}

/** A provider's answer may quote an address. */
const PROVIDER_ERRORS: Place[] = [
  { table: 'providers', columns: ['last_error'] },
  { table: 'circuits', columns: ['last_error'] },
];

/** What belongs to other people, or to nobody. No index leads from a person to these. */
const OTHERS_RECORDS: Place[] = [
  { table: 'alerts', columns: ['summary', 'facts'] },
  { table: 'notices', columns: ['title', 'body', 'url', 'data'] },
  { table: 'reminders', columns: ['definition'] },
  { table: 'tasks', columns: ['title', 'description', 'data'] },
];

const listOf = (columns: string[]) =>
  sql.join(
    columns.map((column) => sql.identifier(column)),
    sql`, `,
  );
const quoting = (person: Identity, { columns }: Place, withNames: boolean) =>
  person.mayAppearIn(sql`concat_ws(' ', ${listOf(columns)})`, withNames);

/** Strikes the person out of the rows that match. A locked row keeps its `ctid`, which serves as any table's key. */
function redactRows(db: Db, person: Identity, place: Place, which: SQL, withNames: boolean): Promise<void> {
  const table = sql.identifier(place.table);
  return db.transaction(async (tx) => {
    const rows = await tx.query<{ position: string }>(sql`
      select ctid::text as position, ${listOf(place.columns)} from ${table}
      where ${which} and ${quoting(person, place, withNames)} for no key update`);
    const changed = rows.flatMap(({ position, ...fields }) => {
      const left = person.redact(fields, withNames);
      return canonicalJson(left) === canonicalJson(fields) ? [] : { position, fields: left };
    });
    if (changed.length === 0) return;
    await tx.query(sql`
      update ${table} t set (${listOf(place.columns)}) = (select ${listOf(place.columns)} from json_populate_record(null::${table}, n.fields))
      from json_to_recordset(${jsonRows(changed)}) as n(position tid, fields json)
      where t.ctid = n.position and t.ctid = any(${texts(changed.map(({ position }) => position))}::tid[])`);
  });
}

export async function redactProviderErrors(db: Db, person: Identity): Promise<void> {
  for (const place of PROVIDER_ERRORS) await redactRows(db, person, place, sql`true`, false);
}

export async function redactOthersRecords(db: Db, person: Identity): Promise<void> {
  for (const place of OTHERS_RECORDS)
    for await (const range of idRanges(db, place.table)) await redactRows(db, person, place, range, false);
}

async function redactInboxItems(db: Db, person: Identity, eventIds: SQL): Promise<void> {
  const place = { table: 'inbox_items', columns: ['title', 'body', 'url', 'data', 'subject'] };
  const items = await db.query<{ id: number; userId: string }>(sql`
    select id, user_id as "userId" from inbox_items
    where id in (select item_id from inbox_entries where event_id = any(${eventIds})) and ${quoting(person, place, true)}`);
  for (const page of chunksOf(items, ROWS_AT_ONCE)) {
    await withLedgers(db, distinct(page.map(({ userId }) => userId)), async (tx, ledgers) => {
      const ids = bigints(page.map(({ id }) => id));
      await redactRows(tx, person, place, sql`id = any(${ids})`, true);
      // A new number makes open apps fetch the item again.
      const numbers = bigints(page.map(({ userId }) => ledgers.get(userId)?.advance() ?? 0));
      await tx.query(sql`
        update inbox_items i set seq = n.seq from unnest(${ids}, ${numbers}) as n(id, seq)
        where i.id = n.id and i.id = any(${ids}) and n.seq > 0`);
    });
  }
}

/** Strikes the person out of what was made from these events for other people. */
export async function redactWhatEventsMade(db: Db, person: Identity, ids: number[]): Promise<void> {
  const eventIds = bigints(ids);
  const ofEvents = sql`event_id = any(${eventIds})`;
  // A digest is rendered under the delivery that carries it.
  const orTheirDigests = (column: string) =>
    sql`${sql.identifier(column)} in (select unnest(array[id, carried_by]) from deliveries where ${ofEvents})`;
  await redactRows(db, person, { table: 'routing_notes', columns: ['detail'] }, ofEvents, true);
  await redactRows(
    db,
    person,
    { table: 'deliveries', columns: ['detail', 'attempts'] },
    orTheirDigests('id'),
    true,
  );
  // Rendering escapes and encodes text, so a search could miss it there.
  await db.query(sql`delete from sandbox_messages where ${orTheirDigests('delivery_id')}`);
  await redactInboxItems(db, person, eventIds);
}
