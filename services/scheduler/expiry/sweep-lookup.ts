import { and, desc, eq, lt, sql } from 'drizzle-orm';
import { sweepIds, type SweepView } from '#libs/features/expiry/schemas';
import { expirySweeps } from '#libs/features/expiry/tables';
import { countSweepTotals, windowOpensAt } from '#libs/features/expiry/unreported';
import { INTERVAL_MS } from '#libs/platform/contracts/durations';
import { invalidField } from '#libs/platform/contracts/problem';
import { bigints, type Db } from '#libs/platform/db/database';
import { given, type PageRequest, rowCursor, toPage } from '#libs/platform/db/paging';
import type { Sweep } from './cursor.js';
import { getKind, type Kind } from './kinds.js';
import { type OpenBatch, openBatches } from './progress.js';

const DEFAULT_INTERVALS = 60;
const MAX_INTERVALS = 2000;

function sweepViewOf(kind: Kind, sweep: Sweep, open: OpenBatch[], now: number): Omit<SweepView, 'posted'> {
  const { queued, reported, finishedAt } = sweep;
  const total = sweep.total ?? queued;
  const own = open.filter(({ sweepId }) => sweepId === sweep.id);
  const dead = own.filter(({ state }) => state === 'dead');
  const resumesAt = sweep.exhausted ? undefined : windowOpensAt(kind.settings, now);
  const blocked = dead.length > 0 && dead.length === own.length;
  const status = finishedAt ? 'done' : resumesAt ? 'waiting' : blocked ? 'blocked' : 'running';
  const seconds = sweep.resumedAt ? ((finishedAt?.getTime() ?? now) - sweep.resumedAt.getTime()) / 1000 : 0;
  const rate = seconds > 0 ? (reported - sweep.reportedBefore) / seconds : 0;
  const rounded = (value: number) => Math.round(value * 10) / 10;
  return {
    id: sweepIds.format(sweep.id),
    kind: kind.key,
    group: sweep.groupName,
    status,
    total,
    queued,
    reported,
    dead: dead.reduce((sum, { size }) => sum + size, 0),
    ratePerSecond: rounded(rate),
    secondsLeft: finishedAt
      ? 0
      : status === 'running' && rate > 0
        ? rounded((total - reported) / rate)
        : null,
    startedAt: sweep.startedAt.toISOString(),
    resumesAt: resumesAt?.toISOString() ?? null,
    finishedAt: finishedAt?.toISOString() ?? null,
  };
}

/** For each of these sweeps, whether its earliest batch that is still stored went to an endpoint. */
async function postedBySweep(db: Db, sweeps: Sweep[]): Promise<Map<number, boolean>> {
  const rows = await db.query<{ id: number; posted: boolean }>(sql`
    select sweep as id, event_id is not null as posted from unnest(${bigints(sweeps.map(({ id }) => id))}) as sweep,
      lateral (select * from expiry_batches where sweep_id = sweep order by through_at, through_seq limit 1) first
    where consumed`);
  return new Map(rows.map(({ id, posted }) => [id, posted]));
}

export async function listSweeps(db: Db, key: string, { limit, cursor }: PageRequest, now: () => number) {
  const kind = await getKind(db, key);
  const before = given(rowCursor(cursor), (id) => lt(expirySweeps.id, id));
  const read = () =>
    db.orm
      .select()
      .from(expirySweeps)
      .where(and(eq(expirySweeps.kindId, kind.id), eq(expirySweeps.purpose, 'report'), before))
      .orderBy(desc(expirySweeps.id))
      .limit(limit + 1);
  let rows = await read();
  if (rows.some(({ total }) => total === null)) rows = await countSweepTotals(db, kind.id).then(read);
  const open = await openBatches(db, kind.id);
  const posted = await postedBySweep(db, rows);
  return toPage(
    rows,
    limit,
    ({ id }) => id,
    (sweep): SweepView => ({
      ...sweepViewOf(kind, sweep, open, now()),
      posted: posted.get(sweep.id) ?? null,
    }),
  );
}

interface TrendRequest {
  kind?: string | undefined;
  since?: Date | undefined;
  until?: Date | undefined;
  interval: keyof typeof INTERVAL_MS;
}

/** Counts expired items by the time when their batch was reported, in intervals that are aligned to UTC. */
export async function expiryTrend(db: Db, request: TrendRequest, now: number) {
  const stepMs = INTERVAL_MS[request.interval];
  const until = request.until ?? new Date(now);
  const since = request.since ?? new Date(until.getTime() - DEFAULT_INTERVALS * stepMs);
  if (since > until) throw invalidField('since', 'must not be after until');
  if (until.getTime() - since.getTime() > MAX_INTERVALS * stepMs)
    throw invalidField('since', `spans more than ${MAX_INTERVALS} intervals; choose a longer interval`);
  const kind = request.kind === undefined ? undefined : await getKind(db, request.kind);
  const rows = await db.query<{ at: Date; kind: string; expired: number }>(sql`
    select date_trunc(${request.interval}, b.closed_at, 'UTC') as at, k.key as kind, sum(b.size) as expired
    from expiry_batches b join expiry_sweeps s on s.id = b.sweep_id join expirable_kinds k on k.id = s.kind_id
    where b.closed_at between ${since} and ${until} and s.purpose = 'report' ${kind ? sql`and k.id = ${kind.id}` : sql``}
    group by 1, 2 order by 1, 2`);
  return { points: rows.map((row) => ({ ...row, at: row.at.toISOString() })) };
}
