import type { Recipient } from '#libs/contracts/events';
import { Problem } from '#libs/contracts/problem';
import type { Db } from '#libs/db/database';
import { insertDeliveries, type NewDelivery } from '#libs/deliveries/new-deliveries';
import { planDeliveries, type Routing } from '#libs/deliveries/planning';
import { loadTargets } from '#libs/deliveries/targets';
import { ROUTING_QUEUE } from '#libs/events/event-writer';
import { markRouted } from '#libs/events/secrets';
import { MAX_JOB_SIZE } from '#libs/queue/backlog';
import type { Batch, WorkHandler } from '#libs/queue/handler';
import type { Context } from '#libs/service/service';
import { WorkflowCatalogue } from '#libs/workflows/catalogue';
import { loadEvents, needDevices, type Note, noteOn, routingsOf, writeNotes } from './matching.js';
import { recipientsFor } from './recipients.js';

/** About how many deliveries one transaction makes. The rest of a batch goes back to the front of the line. */
const DELIVERY_BUDGET = 5000;

interface Match extends Routing {
  recipients: Recipient[];
}

/** Turns events into deliveries. The batch closes in the same transaction, so each event is routed exactly once. */
export function eventRouter({ clock }: Context): WorkHandler {
  const catalogue = new WorkflowCatalogue();

  async function route(tx: Db, batch: Batch): Promise<void> {
    const [events, workflows] = await Promise.all([loadEvents(tx, batch.itemIds), catalogue.current(tx)]);
    const notes: Note[] = [];
    const matches: Match[] = [];
    let taken = 0;
    let estimate = 0;
    for (const event of events) {
      if (estimate >= DELIVERY_BUDGET) break;
      taken++;
      for (const routing of routingsOf(event, workflows, notes)) {
        const recipients = recipientsFor(event.recipients, event.payload, routing.workflow.definition);
        if (recipients instanceof Problem) notes.push(noteOn(routing, 'error', recipients.message));
        else {
          matches.push(Object.assign(routing, { recipients }));
          estimate += recipients.length * routing.workflow.steps.size;
        }
      }
    }
    await batch.finish(
      tx,
      events.splice(taken).map(({ id }) => ({ id })),
    );

    const targetsOf = await loadTargets(
      tx,
      matches.map(({ recipients }) => recipients),
      needDevices(matches),
    );
    const now = clock.now();
    const planned = matches.flatMap((match): NewDelivery[] => {
      const deliveries = planDeliveries(match, targetsOf(match.recipients), now);
      if (deliveries.length === 0) notes.push(noteOn(match, 'no_recipients'));
      return deliveries;
    });
    await insertDeliveries(tx, planned);
    await writeNotes(tx, notes);
    await markRouted(
      tx,
      events.filter(({ hasSecrets }) => hasSecrets).map(({ id }) => id),
    );
  }

  return {
    queue: ROUTING_QUEUE,
    // Room for the feeder's three jobs at each priority, so that an urgent one never waits for a slot.
    concurrency: 9,
    jobSize: () => MAX_JOB_SIZE,
    // A crash that loses this commit loses the closing of the batch with it, and the events are routed again.
    process: (batch) => batch.db.hot.transaction((tx) => route(tx, batch), { durable: false }),
  };
}
