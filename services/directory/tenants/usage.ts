import { type SQL, sql } from 'drizzle-orm';
import type { PeriodQuery, Sends, UsageList, UsageView } from '#libs/features/tenants/operation-routes';
import { LATENCY_BANDS } from '#libs/pipeline/monitoring/tables';
import { invalidField } from '#libs/platform/contracts/problem';
import type { Db } from '#libs/platform/db/database';
import { type PageRequest, textCursor, toPage } from '#libs/platform/db/paging';
import { groupBy } from '#libs/platform/runtime/collections';
import { DAY_MS } from '#libs/platform/schedule/wall-time';

interface Period {
  since: Date;
  until: Date;
}

interface Count {
  channel: string;
  count: number;
}

export function periodOf({ since, until }: PeriodQuery, now: number): Period {
  const end = until?.getTime() ?? now;
  const start = since?.getTime() ?? new Date(end - 1).setUTCDate(1);
  if (start >= end) throw invalidField('since', 'must be before until');
  return {
    since: new Date(Math.floor(start / DAY_MS) * DAY_MS),
    until: new Date(Math.ceil(end / DAY_MS) * DAY_MS),
  };
}

/**
 * What providers accepted, including the tallies that are not rolled up yet. It is read from the latency histogram,
 * because a receipt moves a message between the counts by state, and so could change a month that was already billed.
 */
const accepted = ({ since, until }: Period, whose: SQL) => sql`(
  select * from (
    select tenant, at, channel, ${sql.raw(LATENCY_BANDS.map(({ column }) => column).join(' + '))} as count
    from tenant_roll_ups
    union all
    select share.key collate "C", at, channel, share.value::bigint
    from tallies, json_each_text(tenants) share where latency_ms is not null) counted
  where count > 0 and ${whose}
    and at >= to_timestamp(${since.getTime() / 1000}) and at < to_timestamp(${until.getTime() / 1000}))`;

const sum = (counts: Count[]) => counts.reduce((total, { count }) => total + count, 0);

const sendsOf = (counts: Count[]): Sends => ({
  total: sum(counts),
  byChannel: Object.fromEntries(
    [...groupBy(counts, ({ channel }) => channel)].map(([channel, some]) => [channel, sum(some)]),
  ),
});

const shown = ({ since, until }: Period) => ({ since: since.toISOString(), until: until.toISOString() });

export async function readUsage(db: Db, tenant: string, period: Period): Promise<UsageView> {
  const rows = await db.query<Count & { day: string }>(sql`
    select to_char(at at time zone 'UTC', 'YYYY-MM-DD') as day, channel, sum(count)::bigint as count
    from ${accepted(period, sql`tenant = ${tenant}`)} sends group by 1, 2 order by 1, 2`);
  const days = [...groupBy(rows, ({ day }) => day)].map(([day, some]) => ({ day, ...sendsOf(some) }));
  return { ...shown(period), ...sendsOf(rows), days };
}

export async function listUsage(db: Db, period: Period, { limit, cursor }: PageRequest): Promise<UsageList> {
  const rows = await db.query<{ tenant: string; counts: Count[] }>(sql`
    select tenant, json_agg(json_build_object('channel', channel, 'count', count) order by channel) as counts
    from (
      select tenant, channel, sum(count) as count
      from ${accepted(period, sql`tenant > ${textCursor(cursor) ?? ''}`)} sends group by 1, 2) summed
    group by tenant order by tenant limit ${limit + 1}`);
  const page = toPage(
    rows,
    limit,
    ({ tenant }) => tenant,
    ({ tenant, counts }) => ({ tenant, ...sendsOf(counts) }),
  );
  return { ...shown(period), ...page };
}
