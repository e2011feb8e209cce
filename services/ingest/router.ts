import { sql } from 'drizzle-orm';
import type { EventPayload, Recipient } from '#libs/contracts/events';
import { Problem } from '#libs/contracts/problem';
import { bigints, type Db, epochMs, jsonRows } from '#libs/db/database';
import type { routingNotes } from '#libs/db/schema/events';
import { insertDeliveries, type NewDelivery } from '#libs/deliveries/new-deliveries';
import { planDeliveries, refusalBy, type Routing } from '#libs/deliveries/planning';
import { loadTargets } from '#libs/deliveries/targets';
import { factsOf } from '#libs/events/event-facts';
import { ROUTING_QUEUE } from '#libs/events/event-writer';
import { markRouted } from '#libs/events/secrets';
import { MAX_JOB_SIZE } from '#libs/queue/backlog';
import type { Batch, WorkHandler } from '#libs/queue/handler';
import type { Context } from '#libs/service/service';
import { type CurrentWorkflows, WorkflowCatalogue } from '#libs/workflows/catalogue';
import { recipientsFor } from './recipients.js';

/** About how many deliveries one transaction makes. The rest of a batch goes back to the front of the line. */
const DELIVERY_BUDGET = 5000;

type Note = typeof routingNotes.$inferInsert;

interface StoredEvent {
  id: number;
  type: string;
  source: string;
  createdAt: number;
  expiresAt: number | null;
  cancelled: boolean;
  hasSecrets: boolean;
  recipients: Recipient[] | null;
  payload: EventPayload;
}

interface Match extends Routing {
  recipients: Recipient[];
}

const loadEvents = (tx: Db, ids: number[]) =>
  tx.query<StoredEvent>(sql`
    select id, type, source, recipients, payload, has_secrets as "hasSecrets", cancelled_at is not null as cancelled,
      ${epochMs(sql`created_at`)} as "createdAt", ${epochMs(sql`expires_at`)} as "expiresAt"
    from events where id = any(${bigints(ids)}) order by id`);

async function writeNotes(tx: Db, notes: Note[]): Promise<void> {
  if (notes.length === 0) return;
  await tx.query(sql`
    insert into routing_notes (event_id, workflow, version, outcome, detail)
    select * from json_to_recordset(${jsonRows(notes)}) as given("eventId" bigint, workflow text, version int, outcome text, detail text)
    on conflict do nothing`);
}

const noteOn = ({ eventId, workflow }: Routing, outcome: Note['outcome'], detail?: string): Note => ({
  eventId,
  workflow: workflow.key,
  version: workflow.version,
  outcome,
  detail,
});

/** The workflows that take an event, each with its recipients. Why any other does not goes into `notes`. */
function matchesOf(stored: StoredEvent, workflows: CurrentWorkflows, notes: Note[]): Match[] {
  const handlers = stored.cancelled ? [] : workflows.handling(stored.type);
  if (handlers.length === 0)
    notes.push({ eventId: stored.id, workflow: '', outcome: stored.cancelled ? 'cancelled' : 'no_workflow' });
  const event = factsOf(stored.id, stored);
  return handlers.flatMap((workflow) => {
    const match: Match = {
      eventId: stored.id,
      event,
      expiresAt: stored.expiresAt ?? undefined,
      workflow,
      recipients: [],
    };
    const { when } = workflow.definition;
    // A condition that looks at the user is judged for each recipient instead.
    const refusal =
      when !== undefined && !/(?<![.\w])user\b/.test(when) ? refusalBy(when, event, undefined) : undefined;
    const recipients = recipientsFor(stored.recipients, stored.payload, workflow.definition);
    if (refusal)
      notes.push(
        noteOn(match, refusal.reason === 'condition_false' ? 'condition_false' : 'error', refusal.detail),
      );
    else if (recipients instanceof Problem) notes.push(noteOn(match, 'error', recipients.message));
    else return Object.assign(match, { recipients });
    return [];
  });
}

/** Turns events into deliveries. The batch closes in the same transaction, so each event is routed exactly once. */
export function eventRouter({ clock }: Context): WorkHandler {
  const catalogue = new WorkflowCatalogue();

  async function route(tx: Db, batch: Batch): Promise<void> {
    const events = await loadEvents(tx, batch.itemIds);
    const workflows = await catalogue.current(tx);
    const notes: Note[] = [];
    const matches: Match[] = [];
    let taken = 0;
    let estimate = 0;
    for (const event of events) {
      if (estimate >= DELIVERY_BUDGET) break;
      taken++;
      for (const match of matchesOf(event, workflows, notes)) {
        matches.push(match);
        estimate += match.recipients.length * match.workflow.steps.size;
      }
    }
    await batch.finish(
      tx,
      events.splice(taken).map(({ id }) => ({ id })),
    );

    const withDevices = matches.some(({ workflow }) =>
      workflow.definition.steps.some(({ channel }) => channel === 'push'),
    );
    const targetsOf = await loadTargets(
      tx,
      matches.map(({ recipients }) => recipients),
      withDevices,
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
    process: (batch) => batch.db.transaction((tx) => route(tx, batch), { durable: false }),
  };
}
