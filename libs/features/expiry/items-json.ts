import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type SQL, sql } from 'drizzle-orm';
import type { Db } from '#libs/platform/db/database';
import { type ExpiryBatch, forceIndexOrder, itemsOf } from './ranges.js';

/** The character DEL. Values hardly ever hold it, and JSON does not escape it. */
const USUAL_SEPARATOR = '\x7f';
/** One large string would be moved to V8's old generation, where collecting it causes long pauses. */
const ITEMS_PER_PIECE = 100;
/** After this many items, about a millisecond's work, requests such as redeems get a turn. */
const ITEMS_PER_TURN = 1000;
/** A quote, a backslash, or a character below the space. */
const NEEDS_ESCAPE = /[^ !#-[\]-\uffff]/;

const FIELDS = ['id', 'userId', 'tenant', 'group', 'data'] as const;
type Field = (typeof FIELDS)[number];
/** Each field's values, ready to be put into JSON. No value is empty, so an empty one stands for null. */
type Columns = Record<Field, string[]>;

const escaped = (text: string) => (NEEDS_ESCAPE.test(text) ? JSON.stringify(text).slice(1, -1) : text);

/** Reads each column as one string, which takes PostgreSQL a third of the time that writing JSON does. */
async function readColumns(tx: Db, batch: ExpiryBatch, separator: string): Promise<Columns> {
  const joined = (column: SQL) => sql`string_agg(coalesce(${column}, ''), ${separator}::text)`;
  const [row] = await tx.query<Record<Field, string> & { count: number }>(sql`
    select count(*), ${joined(sql`i.id`)} as id, ${joined(sql`i.user_id`)} as "userId", ${joined(sql`i.tenant`)} as tenant,
      ${joined(sql`i.group_name`)} as "group", ${joined(sql`i.data`)} as data
    from ${itemsOf(batch)} having count(*) > 0`);
  if (!row) return { id: [], userId: [], tenant: [], group: [], data: [] };
  const columns = {
    id: escaped(row.id).split(separator),
    userId: escaped(row.userId).split(separator),
    tenant: escaped(row.tenant).split(separator),
    group: escaped(row.group).split(separator),
    data: row.data.split(separator),
  };
  // Too many values mean that one of them holds the separator. None can hold a random one.
  return FIELDS.every((field) => columns[field].length === row.count)
    ? columns
    : readColumns(tx, batch, randomUUID());
}

function pieceOf({ id, userId, tenant, group, data }: Columns, start: number): string {
  const items: string[] = [];
  const end = Math.min(start + ITEMS_PER_PIECE, id.length);
  let rest = '';
  for (let n = start; n < end; n++) {
    // The items of a campaign mostly end alike, so the end is written again only when it changes.
    if (n === start || data[n] !== data[n - 1] || group[n] !== group[n - 1] || tenant[n] !== tenant[n - 1])
      rest = [
        tenant[n] && `,"tenant":"${tenant[n]}"`,
        group[n] ? `,"group":"${group[n]}"` : ',"group":null',
        `,"data":${data[n] || 'null'}}`,
      ].join('');
    items.push(n === 0 ? '{"id":"' : ',{"id":"', id[n] ?? '');
    if (userId[n]) items.push('","userId":"', userId[n] ?? '', '"', rest);
    else items.push('","userId":null', rest);
  }
  return items.join('');
}

/** A batch's items as JSON objects with commas between them, in pieces. */
export async function itemsAsJson(db: Db, batch: ExpiryBatch): Promise<string[]> {
  const columns = await db.transaction(async (tx) => {
    await forceIndexOrder(tx);
    return readColumns(tx, batch, USUAL_SEPARATOR);
  });
  const pieces: string[] = [];
  for (let start = 0; start < columns.id.length; start += ITEMS_PER_PIECE) {
    if (start % ITEMS_PER_TURN === 0) await nextTurn();
    pieces.push(pieceOf(columns, start));
  }
  return pieces;
}
