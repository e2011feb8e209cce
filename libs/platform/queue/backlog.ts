import { sql } from 'drizzle-orm';
import type { Rank } from '#libs/platform/contracts/priorities';
import { type Db, epochMs, jsonRows } from '#libs/platform/db/database';
import { chunksOf, groupBy } from '#libs/platform/runtime/collections';
import { SharedFlows } from './shared-flows.js';
import { rearmTimers, type TimerSource } from './timers.js';
import { announceDelayed, announceLine, keyOfLine, workTopic } from './wake-ups.js';

export const MAX_JOB_SIZE = 500;
const TIMER_NAME = 'backlog';
/** A commit that adds to more lines than this wakes the feeders for all lines, with one signal. */
const MAX_LINES_NAMED = 100;

/** One thing to do: the id of a row that the queue's handler knows how to read. Times are epoch milliseconds. */
export interface WorkItem {
  queue: string;
  lane: string;
  priority: Rank;
  /** Flows take turns within a lane and priority. Items that name none are all one flow. */
  flow?: string | undefined;
  id: number;
  /** When the item is due. If it is absent, the item is due at once. */
  dueAt?: number | undefined;
  deadline?: number | undefined;
}

/**
 * A row of the backlog: items that share a queue, a lane, a priority, a flow and a due time. The feeder makes batches
 * from such rows, and a batch that is not finished becomes a backlog row again.
 */
export interface BacklogRow extends Omit<WorkItem, 'id' | 'deadline'> {
  /** A row that goes back to the backlog keeps its id, and with it its place among the rows due at the same time. */
  id?: number;
  flow: string;
  itemIds: number[];
  deadline?: number | null | undefined;
  failures: number;
}

export type StoredRow = BacklogRow & { id: number; dueAt: number };

/** Selects a `StoredRow` from `backlog` or from `batches`. */
export const storedRowColumns = sql`id, queue, lane, priority, flow, item_ids as "itemIds", failures,
  ${epochMs(sql`due_at`)} as "dueAt", ${epochMs(sql`deadline`)} as deadline`;

export const givenRows = (rows: BacklogRow[]) =>
  sql`json_to_recordset(${jsonRows(
    rows.map((row) => ({ ...row, itemIds: `{${row.itemIds.join()}}` })),
  )}) as given(id bigint, queue text, lane text, priority smallint, flow text, "itemIds" bigint[], "dueAt" float8,
    deadline float8, failures smallint, "flowRuns" json)`;

export const givenValues = sql`queue, lane, priority, flow, "itemIds", cardinality("itemIds"),
  coalesce(to_timestamp("dueAt" / 1000), now()), to_timestamp(deadline / 1000), failures`;

const sharedFlows = new Map<string, SharedFlows>();

function sharedFlowsOf(queue: string): SharedFlows {
  let shared = sharedFlows.get(queue);
  if (!shared) sharedFlows.set(queue, (shared = new SharedFlows()));
  return shared;
}

export function earliest(times: (number | null | undefined)[]): number | undefined {
  const first = times.reduce<number>((least, time) => Math.min(least, time ?? Infinity), Infinity);
  return first === Infinity ? undefined : first;
}

export async function insertBacklogRows(db: Db, rows: BacklogRow[]): Promise<void> {
  if (rows.length === 0) return;
  await db.execute(sql`
    insert into backlog (id, queue, lane, priority, flow, item_ids, size, due_at, deadline, failures, ready)
    select coalesce(id, nextval('backlog_id_seq')), ${givenValues}, coalesce(to_timestamp("dueAt" / 1000) <= now(), true)
    from ${givenRows(rows)}`);
}

/** Gives new rows straight to this process's workers where it can, and returns the others. */
export type HandOver = (tx: Db, rows: BacklogRow[]) => Promise<BacklogRow[]>;

/**
 * Adds items to the backlog. Call it in the transaction that writes the items, so that an item and its backlog row are
 * committed together or not at all.
 */
export async function enqueue(tx: Db, items: WorkItem[], handOver?: HandOver): Promise<void> {
  const groups = groupBy(
    items,
    ({ queue, lane, priority, dueAt }) => `${queue} ${priority} ${dueAt} ${lane}`,
  );
  const rows = [...groups.values()].flatMap((group) => {
    const [{ queue, lane, priority, dueAt }] = group;
    return [...sharedFlowsOf(queue).group(group)].flatMap(([flow, own]) =>
      chunksOf(own, MAX_JOB_SIZE).map((chunk) => ({
        queue,
        lane,
        priority,
        flow,
        dueAt,
        itemIds: chunk.map(({ id }) => id),
        deadline: earliest(chunk.map(({ deadline }) => deadline)),
        failures: 0,
      })),
    );
  });
  const waiting = handOver ? await handOver(tx, rows) : rows;
  await insertBacklogRows(tx, waiting);
  announceWork(tx, waiting);
}

export function announceWork(tx: Db, rows: BacklogRow[]): void {
  for (const [queue, own] of groupBy(rows, ({ queue }) => queue)) {
    const lines = groupBy(own, keyOfLine);
    if (lines.size > MAX_LINES_NAMED) tx.announce(workTopic(queue));
    else for (const [row] of lines.values()) announceLine(tx, row);
    // A row that was not yet due when its transaction began may be due by the time of the commit.
    if (own.some(({ dueAt }) => dueAt !== undefined)) announceDelayed(tx, queue);
  }
  if (rows.some(({ dueAt }) => dueAt !== undefined)) rearmTimers(tx, TIMER_NAME);
}

/** Wakes the feeders at the moment when a retry, a delay or a `sendAt` comes due. */
export function backlogTimer(db: Db): TimerSource {
  let wokenUpTo = new Date(0);
  return {
    name: TIMER_NAME,
    firstDueAfter: (time) => sql`select due_at from backlog where due_at > ${time} order by due_at limit 1`,
    async fire() {
      const due = await db.query<{ queue: string; latest: Date }>(sql`
        select queue, max(due_at) as latest from backlog
        where due_at > greatest(${wokenUpTo}::timestamptz, now() - interval '1 minute') and due_at <= now() group by queue`);
      for (const { queue, latest } of due) {
        announceDelayed(db, queue);
        if (latest > wokenUpTo) wokenUpTo = latest;
      }
    },
  };
}
