import type { NewDelivery } from '#libs/pipeline/deliveries/planned-delivery';
import { planDeliveries, type Routing } from '#libs/pipeline/deliveries/planning';
import { loadTargets } from '#libs/pipeline/deliveries/targets';
import { insertDeliveries } from '#libs/pipeline/deliveries/transitions';
import { type RouteAtOnce, ROUTING_QUEUE } from '#libs/pipeline/events/event-writer';
import { recipientsFor, StepRecipients } from '#libs/pipeline/events/recipients';
import type { Recipient } from '#libs/pipeline/events/routes';
import { markRouted } from '#libs/pipeline/events/secrets';
import { traceRouting, traceWaitForRouting } from '#libs/pipeline/tracing/event-spans';
import { type CurrentWorkflows, type Workflow, WorkflowCatalogue } from '#libs/pipeline/workflows/catalogue';
import { Problem } from '#libs/platform/contracts/problem';
import type { Db } from '#libs/platform/db/database';
import { type HandOver, MAX_JOB_SIZE } from '#libs/platform/queue/backlog';
import type { Batch, WorkHandler } from '#libs/platform/queue/handler';
import { MAX_JOBS_OUT } from '#libs/platform/queue/turns';
import type { Context } from '#libs/platform/service/service';
import {
  addTenantFacts,
  asStored,
  loadEventsWithinBudget,
  needDevices,
  type Note,
  noteOn,
  routingsOf,
  type StoredEvent,
  writeNotes,
} from './matching.js';
import { applyCancelOn } from './cancel-on.js';

/** About how many deliveries one transaction makes. The rest of a batch goes back to the front of the line. */
const DELIVERY_BUDGET = 5000;
/** The same limit for routing at once, when publishers are waiting for the commit. */
const BUDGET_AT_ONCE = 200;
/** A large commit may make this many for each of its events instead, so that its wait stays in proportion to its size. */
const BUDGET_FOR_EACH_EVENT = 2;

interface Match extends Routing {
  recipients: Recipient[];
  own: StepRecipients | undefined;
}

/** Routes events from the front of the list until the budget is spent, and gives how many that was. */
async function routeSome(
  tx: Db,
  events: StoredEvent[],
  workflows: CurrentWorkflows,
  budget: number,
  now: number,
  handOver?: HandOver,
): Promise<number> {
  await addTenantFacts(tx, events);
  const notes: Note[] = [];
  const matches: Match[] = [];
  let taken = 0;
  let estimate = 0;
  for (const event of events) {
    if (estimate >= budget) break;
    taken++;
    for (const routing of routingsOf(event, workflows, notes)) {
      const recipients = recipientsFor(event.recipients, event.payload, routing.workflow.definition);
      if (recipients instanceof Problem) notes.push(noteOn(routing, 'error', recipients.message));
      else {
        const own = StepRecipients.of(event.payload, routing.workflow.definition);
        matches.push(Object.assign(routing, { recipients, own }));
        estimate += (recipients.length + (own?.lists.flat().length ?? 0)) * routing.workflow.steps.size;
      }
    }
  }

  const targetsOf = await loadTargets(
    tx,
    matches.flatMap(({ recipients, own }) => [recipients, ...(own?.lists ?? [])]),
    needDevices(matches),
  );
  const planned = matches.flatMap((match): NewDelivery[] => {
    const deliveries = planDeliveries(match, targetsOf(match.recipients), now, match.own?.targets(targetsOf));
    if (deliveries.length === 0) notes.push(noteOn(match, 'no_recipients'));
    return deliveries;
  });
  await insertDeliveries(tx, planned, handOver);
  await applyCancelOn(tx, events.slice(0, taken), workflows);
  await writeNotes(tx, notes);
  await markRouted(
    tx,
    events.slice(0, taken).flatMap(({ id, hasSecrets }) => (hasSecrets ? id : [])),
  );
  traceRouting(tx, events.slice(0, taken), planned, now);
  return taken;
}

/** Throttles, digests and `cancelOn` lock rows that other work may hold, and a publisher must not wait for those. */
const takesLocks = ({ definition }: Workflow) =>
  definition.throttle !== undefined ||
  definition.cancelOn !== undefined ||
  definition.steps.some(({ digest }) => digest);

/**
 * Routes events in the transaction that stores them. Going through the routing queue means reading them back, and for
 * a few events it costs several times more than the routing itself.
 */
export function routingAtOnce({ clock }: Context, handOver?: HandOver): RouteAtOnce {
  return async (tx, fresh, workflows) => {
    const events = fresh
      .filter(({ event }) => (event.recipients?.length ?? 0) <= BUDGET_AT_ONCE)
      .filter(({ event }) => !workflows.handling(event.type).some(takesLocks))
      .filter(({ event }) => workflows.cancelledBy(event.type).length === 0)
      .map(asStored);
    const budget = Math.max(BUDGET_AT_ONCE, events.length * BUDGET_FOR_EACH_EVENT);
    const taken = await routeSome(tx, events, workflows, budget, clock.now(), handOver);
    return new Set(events.slice(0, taken).map(({ id }) => id));
  };
}

/** Turns events into deliveries. The batch closes in the same transaction, so each event is routed exactly once. */
export function eventRouter({ clock }: Context): WorkHandler {
  const catalogue = new WorkflowCatalogue();

  async function route(tx: Db, batch: Batch): Promise<void> {
    const [{ events, unread }, workflows] = await Promise.all([
      loadEventsWithinBudget(tx, batch.itemIds),
      catalogue.current(tx),
      batch.finish(tx),
    ]);
    const now = clock.now();
    const taken = await routeSome(tx, events, workflows, DELIVERY_BUDGET, now);
    traceWaitForRouting(tx, events.slice(0, taken), now);
    await batch.putBack(tx, [...events.slice(taken), ...unread.map((id) => ({ id }))]);
  }

  return {
    queue: ROUTING_QUEUE,
    // The feeder queues only a few jobs at each of the three priorities. With room for all, an urgent job never waits.
    concurrency: 3 * MAX_JOBS_OUT,
    jobSize: () => MAX_JOB_SIZE,
    // The commit need not wait for the disk. If a crash loses it, the batch is open again and its events are routed
    // again.
    process: (batch) => batch.db.hot.transaction((tx) => route(tx, batch), { durable: false }),
  };
}
