import { sql } from 'drizzle-orm';
import { flowOf } from '#libs/pipeline/events/flows';
import { columnRows } from '#libs/platform/db/column-rows';
import { bigints, type Db, reserveIds } from '#libs/platform/db/database';
import { enqueue, type HandOver } from '#libs/platform/queue/backlog';
import { joinDigests } from './digest-joining.js';
import { applyFrequencies } from './frequencies.js';
import type { NewDelivery } from './planned-delivery.js';
import { lockDeliveries } from './refs.js';
import { tallyNew } from './tallies.js';
import { applyThrottles } from './throttles.js';
import type { Transition } from './transition.js';

const deliveryRows = columnRows<NewDelivery & { id: number }>({
  id: ['bigint', (row) => row.id],
  event_id: ['bigint', (row) => row.eventId],
  workflow: ['text', (row) => row.workflow],
  workflow_version: ['int', (row) => row.workflowVersion],
  step: ['text', (row) => row.step],
  channel: ['text', (row) => row.channel],
  priority: ['smallint', (row) => row.priority],
  lane: ['text', (row) => row.lane],
  tenant: ['text', (row) => row.tenant],
  user_id: ['text', (row) => row.userId],
  guest_number: ['smallint', (row) => row.guestNumber],
  profile: ['json', (row) => row.profile],
  device_id: ['text', (row) => row.deviceId],
  address: ['text', (row) => row.address],
  state: ['text', (row) => row.state],
  reason: ['text', (row) => row.reason],
  detail: ['text', (row) => row.detail],
  due_ms: ['float8', (row) => row.dueAt],
  deadline_ms: ['float8', (row) => row.deadline],
  has_fallback: ['boolean', (row) => row.hasFallback],
  digest_id: ['bigint', (row) => row.digestId],
  variant: ['text', (row) => row.variant],
});

/** Stores deliveries and queues those that are to be sent. Gives their ids in order. */
export async function storeDeliveries(
  tx: Db,
  planned: NewDelivery[],
  handOver?: HandOver,
): Promise<number[]> {
  if (planned.length === 0) return [];
  await applyThrottles(tx, planned);
  await applyFrequencies(tx, planned);
  await joinDigests(tx, planned);
  const ids = await reserveIds(tx, 'deliveries', planned.length);
  const rows = planned.map((delivery, index) => Object.assign(delivery, { id: ids[index] ?? 0 }));
  await tx.execute(sql`
    insert into deliveries (id, event_id, workflow, workflow_version, step, channel, priority, lane, tenant, user_id,
      guest_number, profile, device_id, address, state, reason, detail, due_at, deadline, has_fallback, digest_id, variant)
    select id, event_id, workflow, workflow_version, step, channel, priority, lane, tenant, user_id,
      guest_number, profile, device_id, address, state, reason, detail,
      coalesce(to_timestamp(due_ms / 1000), now()), to_timestamp(deadline_ms / 1000), has_fallback is true, digest_id, variant
    from ${deliveryRows(rows)} given`);
  await tallyNew(tx, planned);
  await enqueue(
    tx,
    rows
      .filter(
        ({ state, digestId, templateFault }) =>
          state !== 'skipped' && digestId === undefined && templateFault === undefined,
      )
      .map((delivery) => ({
        queue: delivery.channel,
        lane: delivery.lane,
        priority: delivery.priority,
        flow: flowOf(delivery),
        id: delivery.id,
        dueAt: delivery.dueAt,
        deadline: Math.min(delivery.deadline, delivery.expiresAt ?? Infinity),
      })),
    handOver,
  );
  return ids;
}

/**
 * Gives the transitions that turn deliveries into dead letters if the key of their throttle, digest or destination
 * could not be rendered.
 */
export async function failUnrenderable(tx: Db, stored: NewDelivery[], ids: number[]): Promise<Transition[]> {
  const faults = new Map<number, string>();
  for (const [index, { templateFault, state }] of stored.entries())
    if (templateFault !== undefined && state !== 'skipped') faults.set(ids[index] ?? 0, templateFault);
  if (faults.size === 0) return [];
  const locked = await lockDeliveries(tx, sql`d.id = any(${bigints([...faults.keys()])})`, faults.size);
  return locked.map((delivery) => ({
    delivery,
    state: 'dead',
    reason: 'template_error',
    detail: faults.get(delivery.id),
  }));
}
