import { sql } from 'drizzle-orm';
import { countMoves } from '#libs/pipeline/deliveries/audience-counts';
import { flowOf } from '#libs/pipeline/events/flows';
import { eraseSpentSecrets } from '#libs/pipeline/events/secrets';
import { columnRows } from '#libs/platform/db/column-rows';
import { bigints, type Db, jsonRows } from '#libs/platform/db/database';
import { enqueue, type HandOver } from '#libs/platform/queue/backlog';
import { dequeue } from '#libs/platform/queue/withdrawal';
import { distinct } from '#libs/platform/runtime/collections';
import { failUnrenderable, storeDeliveries } from './new-deliveries.js';
import { announceOutcomes } from './own-events.js';
import type { NewDelivery } from './planned-delivery.js';
import { isPending } from './states.js';
import { followUpSteps } from './step-follow-ups.js';
import { tallyOutcomes } from './tallies.js';
import type { Transition } from './transition.js';

export const deadLettersTopic = (channel: string) => `dead-letters:${channel}`;

const transitionRows = columnRows<Transition>({
  id: ['bigint', (change) => change.delivery.id],
  expected_revision: ['int', (change) => change.delivery.revision],
  state: ['text', (change) => change.state],
  reason: ['text', (change) => change.reason],
  detail: ['text', (change) => change.detail],
  due_ms: ['float8', (change) => change.dueAt],
  deadline_ms: ['float8', (change) => change.deadline],
  lane: ['text', (change) => change.lane],
  address: ['text', (change) => change.address],
  workflow_version: ['int', (change) => change.workflowVersion],
  provider_message_id: ['text', (change) => change.providerMessageId],
  attempts: ['json', (change) => change.attempts],
  attempts_spent: ['smallint', (change) => change.attemptsSpent],
});

/** Updates the deliveries that are still at the expected revision, and gives their ids. */
async function writeStates(tx: Db, transitions: Transition[]): Promise<Set<number>> {
  const [result] = await tx.query<{ ids: number[] | null }>(sql`
    with changed as (
      update deliveries d set revision = d.revision + 1, updated_at = now(),
        state = given.state, reason = given.reason, detail = given.detail,
        due_at = case when given.state in ('scheduled', 'queued', 'retrying')
          then coalesce(to_timestamp(given.due_ms / 1000), now()) else d.due_at end,
        deadline = coalesce(to_timestamp(given.deadline_ms / 1000), d.deadline),
        lane = coalesce(given.lane, d.lane),
        address = coalesce(given.address, d.address),
        workflow_version = coalesce(given.workflow_version, d.workflow_version),
        provider_message_id = coalesce(given.provider_message_id, d.provider_message_id),
        attempts = coalesce(given.attempts, d.attempts),
        attempts_spent = coalesce(given.attempts_spent, d.attempts_spent)
      from ${transitionRows(transitions)} given
      where d.id = given.id and d.revision = given.expected_revision
      returning d.id)
    select json_agg(id) as ids from changed`);
  return new Set(result?.ids);
}

async function updateDeadLetters(tx: Db, applied: Transition[]): Promise<void> {
  const left = applied.filter(({ delivery }) => delivery.state === 'dead');
  if (left.length > 0) {
    await tx.query(
      sql`delete from dead_letters where delivery_id = any(${bigints(left.map(({ delivery }) => delivery.id))})`,
    );
  }
  const died = applied.filter(({ state }) => state === 'dead');
  if (died.length > 0) {
    const rows = died.map(({ delivery: { id, channel, workflow, provider }, reason }) => ({
      id,
      channel,
      workflow,
      provider,
      reason,
    }));
    await tx.query(sql`
      insert into dead_letters (delivery_id, channel, workflow, provider, reason)
      select * from json_to_recordset(${jsonRows(rows)}) as given(id bigint, channel text, workflow text, provider text, reason text)`);
  }
  for (const channel of distinct([...left, ...died].map(({ delivery }) => delivery.channel)))
    tx.announce(deadLettersTopic(channel));
}

/** The audit does not read a finished delivery again, nor a deadline, unless it is told of the change. */
async function listForAudit(tx: Db, applied: Transition[]): Promise<void> {
  const ids = applied
    .filter(
      ({ delivery, state, deadline = Infinity }) =>
        isPending(state) && (!isPending(delivery.state) || deadline < delivery.deadline),
    )
    .map(({ delivery }) => delivery.id);
  if (ids.length > 0)
    await tx.execute(sql`insert into unfinished_deliveries (delivery_ids) values (${bigints(ids)})`);
}

/**
 * Whether the delivery may still be in the backlog and has to be removed. One that a worker has just handled left it
 * when its batch was made.
 */
const leavesBacklog = ({ delivery, state }: Transition, now: number) =>
  isPending(delivery.state) &&
  delivery.state !== 'sending' &&
  (delivery.since > now || state === 'cancelled');

/**
 * Changes the deliveries that are still at the revision that was read, and updates the backlog, the dead letters and
 * the secrets to match. Gives the changes that were applied. One that lost a race is left out, which is not an error.
 */
export function applyTransitions(db: Db, transitions: Transition[]): Promise<Transition[]> {
  if (transitions.length === 0) return Promise.resolve([]);
  return db.transaction(async (tx) => {
    const changed = await writeStates(tx, transitions);
    const applied = transitions.filter(({ delivery }) => changed.delete(delivery.id));
    const now = Date.now();
    await dequeue(
      tx,
      applied
        .filter((change) => leavesBacklog(change, now))
        .map(({ delivery }) => ({ queue: delivery.channel, id: delivery.id, dueAt: delivery.since })),
    );
    await enqueue(
      tx,
      applied
        // A digest's members are not queued, because only their carrier is sent.
        .filter(({ state, reason }) => isPending(state) && reason !== 'digest')
        .map(({ delivery, lane, dueAt, deadline }) => ({
          queue: delivery.channel,
          lane: lane ?? delivery.lane,
          priority: delivery.priority,
          flow: flowOf(delivery),
          id: delivery.id,
          dueAt,
          deadline: Math.min(deadline ?? delivery.deadline, delivery.expiresAt ?? Infinity),
        })),
    );
    await updateDeadLetters(tx, applied);
    await listForAudit(tx, applied);
    for (const { alongside } of applied) if (alongside) await alongside(tx);
    await followUpSteps(tx, applied, applyTransitions);
    for (const followUp of [announceOutcomes, tallyOutcomes, countMoves]) await followUp(tx, applied);
    const ended = applied.filter(({ delivery, state }) => delivery.hasSecrets && !isPending(state));
    await eraseSpentSecrets(tx, distinct(ended.map(({ delivery }) => delivery.eventId)));
    return applied;
  });
}

/** Stores planned deliveries, and gives their ids in order. Each is then queued, held, skipped or a dead letter. */
export async function insertDeliveries(
  tx: Db,
  planned: NewDelivery[],
  handOver?: HandOver,
): Promise<number[]> {
  const ids = await storeDeliveries(tx, planned, handOver);
  await applyTransitions(tx, await failUnrenderable(tx, planned, ids));
  return ids;
}
