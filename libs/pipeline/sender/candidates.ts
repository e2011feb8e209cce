import { type SQL, sql } from 'drizzle-orm';
import type { Address, Device, EventFacts, Person } from '#libs/channels/common/channel';
import type { EventPayload } from '#libs/channels/common/event-payload';
import { type ChannelName, channelNamed } from '#libs/channels/list';
import { cancelledEvent } from '#libs/pipeline/deliveries/cancel-marks';
import { DIRECT_WEBHOOK } from '#libs/pipeline/deliveries/direct-webhooks';
import { addressesOf } from '#libs/pipeline/deliveries/planning';
import { refColumns } from '#libs/pipeline/deliveries/refs';
import { loadOrigins } from '#libs/pipeline/deliveries/steps';
import { pendingMove } from '#libs/pipeline/deliveries/version-moves';
import { factsOf } from '#libs/pipeline/events/event-facts';
import { loadTenantsOf } from '#libs/pipeline/events/tenant-hook';
import { loadTraces } from '#libs/pipeline/tracing/delivery-spans';
import { defaultZone } from '#libs/pipeline/users/default-zone';
import { personOf, profileColumns, type StoredProfile } from '#libs/pipeline/users/people';
import type { Profile } from '#libs/pipeline/users/routes';
import { suppressedAmong } from '#libs/pipeline/users/suppressions';
import type { Origin, WorkflowCatalogue } from '#libs/pipeline/workflows/catalogue';
import { allCategoryRules } from '#libs/pipeline/workflows/categories';
import type { CategoryRules } from '#libs/pipeline/workflows/category-routes';
import { inVariant } from '#libs/pipeline/workflows/variants';
import { bigints, epochMs, ofAnyLength } from '#libs/platform/db/database';
import { mayBeLarge } from '#libs/platform/db/stored-sizes';
import type { Batch } from '#libs/platform/queue/handler';
import { currentTracer } from '#libs/platform/tracing/tracer';
import type { Candidate } from './candidate.js';
import { addStepFacts } from './step-facts.js';
import { addWindowFacts } from './step-window.js';
import { addTenantLayers } from './tenant-preferences.js';

type Row = Omit<Candidate, 'origin' | 'event' | 'person' | 'destination' | 'suppressed'> &
  StoredProfile & {
    type: string;
    eventCreatedAt: number;
    payload: EventPayload | null;
    profile: Profile | null;
    device: Device | null;
    paused: 'workflow' | 'event' | null;
    movesTo: number | null;
    withheld: boolean;
    /** Only the first row has them. */
    rulesByCategory: Record<string, CategoryRules> | null;
  };

/** A digest counts as large, because it is read with the events that it carries. */
const mayBeLargeDelivery = sql`(${mayBeLarge(sql`e.payload`, sql`d.profile`)} or (d.carried_by = d.id) is true
  or (e.has_secrets and exists (select from event_secrets where event_id = d.event_id and ${mayBeLarge(sql`sealed`)} offset 0)))`;

/**
 * Reads the deliveries that can be sent now. It leaves out those that are finished, are not yet due, or are being sent
 * by a live batch, because any work left on them is recorded elsewhere. The lateral joins make PostgreSQL use primary
 * keys, whatever its statistics say.
 */
function readRows({ db, id: batchId }: Batch, ids: number[], withheld: SQL): Promise<Row[]> {
  // Every delivery in the batch was due when the batch was made, even if the database's clock has been set back since.
  const now = sql`greatest(now(), (select fed_at from batches where id = ${batchId}))`;
  return db.hot.query<Row>(sql`
    select ${refColumns()}, ${profileColumns}, content.withheld, d.reason,
      case when not content.withheld then d.profile end as profile, d.attempts, d.attempts_spent as "attemptsSpent",
      case when d.state = 'sending' then ${epochMs(sql`d.updated_at`)} end as "interruptedAt",
      e.type, e.trace_id as "traceId", ${epochMs(sql`e.created_at`)} as "eventCreatedAt",
      ${cancelledEvent} as cancelled, users.preferences, d.reason = 'quiet_hours' as "heldByQuietHours",
      case when users.preferences is not null or e.tenant is not null then ${defaultZone} end as "defaultZone", ${pendingMove} as "movesTo",
      case when lag(d.id) over (order by d.id) is null then ${allCategoryRules} end as "rulesByCategory",
      case when w.paused_at is not null then 'workflow' when e.paused_at is not null then 'event' end as paused,
      case when not content.withheld and d.event_id is distinct from lag(d.event_id) over (order by d.id)
        then e.payload end as payload,
      case when e.has_secrets and not content.withheld
        then (select sealed from event_secrets where event_id = d.event_id) end as "sealedSecrets",
      case when d.device_id is not null then
        (select to_json(v) from devices v where v.user_id = d.user_id and v.id = d.device_id) end as device
    from deliveries d
      cross join lateral (select * from events where id = d.event_id limit 1) e
      cross join lateral (select ${withheld} as withheld offset 0) content
      left join lateral (select * from users where id = d.user_id limit 1) users on true
      left join lateral (select * from workflows
        where key = d.workflow and (paused_at is not null or moved_to is not null) limit 1) w on true
    where d.id = any(${ofAnyLength(bigints(ids))})
      and case when d.state = 'sending' then not exists (select from batches where id = d.batch_id offset 0)
        else d.state in ('scheduled', 'queued', 'retrying') and d.due_at <= ${now} + interval '1 millisecond' end
    order by d.id`);
}

function destinationOf(
  row: Row,
  { workflow, step }: Origin,
  event: EventFacts,
  person: Person | undefined,
): Address | undefined {
  if (workflow === DIRECT_WEBHOOK) return { to: row.lane, lane: row.lane };
  const addresses = addressesOf(step, event, person, row.device ? [row.device] : []);
  // A destination that cannot be rendered leaves the delivery in its lane, where it becomes a dead letter.
  return Array.isArray(addresses) ? addresses[0] : { to: row.lane, lane: row.lane };
}

/**
 * Loads deliveries with all that sending needs. Gives nothing if any may be large and the caller has not reserved
 * memory for them.
 */
export async function loadCandidates(
  batch: Batch,
  catalogue: WorkflowCatalogue,
  channel: ChannelName,
  ids: number[],
  hasRoom: boolean,
): Promise<Candidate[] | undefined> {
  const { db } = batch;
  const rows = await readRows(batch, ids, hasRoom ? sql`false` : mayBeLargeDelivery);
  if (rows.some(({ withheld }) => withheld)) return undefined;
  const originOf = await loadOrigins(db, catalogue, rows);
  const tenants = await loadTenantsOf(db, rows);
  let event: EventFacts | undefined;
  const candidates = rows.map((row): Candidate => {
    const { type, source, tenant, eventCreatedAt: createdAt, payload, userId, profile } = row;
    // When several rows in a row belong to one event, only the first carries the payload.
    if (payload || !event)
      event = factsOf(row.eventId, { type, source, tenant, createdAt, payload: payload ?? {} });
    if (tenant !== null) event.tenantFacts = row.tenantRecord = tenants.get(tenant);
    const saved = originOf(row);
    const origin = row.variant === null ? saved : { ...saved, step: inVariant(saved.step, row.variant) };
    const person =
      userId !== null || profile ? personOf(userId ?? undefined, row, profile ?? undefined) : undefined;
    return Object.assign(row, {
      origin,
      event,
      person,
      destination: destinationOf(row, origin, event, person),
      suppressed: false,
    });
  });
  for (const row of rows) {
    const { paused, movesTo, workflow, eventId } = row;
    if (paused) row.pause = paused === 'workflow' ? { workflow } : { eventId };
    else if (row.tenantRecord?.pausedAt) row.pause = { tenant: row.tenantRecord.id };
    if (row.tenantRecord?.deletingSince) row.cancelled = true;
    if (movesTo !== null) row.mended = await catalogue.version(db, workflow, movesTo);
  }
  if (rows[0]?.rulesByCategory) {
    const rules = new Map(Object.entries(rows[0].rulesByCategory));
    for (const candidate of candidates)
      candidate.categoryRules = rules.get(candidate.origin.workflow.definition.category);
  }
  await addWindowFacts(db, candidates);
  if (tenants.size > 0) await addTenantLayers(db, candidates, tenants);
  await addStepFacts(db, candidates);
  if (currentTracer()) await loadTraces(db, candidates);
  if (channelNamed(channel).suppressible) {
    const suppressed = await suppressedAmong(
      db.hot,
      channel,
      candidates.flatMap(({ destination }) => destination?.to ?? []),
    );
    for (const candidate of candidates) {
      const to = candidate.destination?.to ?? '';
      candidate.suppressed = suppressed.has(to);
      candidate.unsubscribed = suppressed.optedOut(to, candidate.origin.workflow.definition.category);
    }
  }
  return candidates;
}
