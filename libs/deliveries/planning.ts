import type { Device, EventFacts, Person } from '#libs/channels/channel';
import { channelOf } from '#libs/channels/channels';
import { variablesOf } from '#libs/channels/compose';
import { durationMs } from '#libs/contracts/durations';
import type { Profile } from '#libs/contracts/users';
import { type Step, stepId } from '#libs/contracts/workflows';
import { conditionHolds, TemplateError } from '#libs/templates/render';
import type { Workflow } from '#libs/workflows/catalogue';
import type { NewDelivery } from './new-deliveries.js';

/** One event, on its way through one workflow. */
export interface Routing {
  eventId: number;
  event: EventFacts;
  expiresAt: number | undefined;
  workflow: Workflow;
}

export interface Target {
  person: Person;
  devices: readonly Device[];
  guestNumber?: number | undefined;
  profile?: Profile | undefined;
}

export interface Refusal {
  reason: string;
  detail?: string;
}

/** Why a `when` stops the message, if it does. */
export function refusalBy(
  condition: string | undefined,
  event: EventFacts,
  person: Person | undefined,
): Refusal | undefined {
  if (condition === undefined) return undefined;
  try {
    return conditionHolds(condition, variablesOf(event, person))
      ? undefined
      : { reason: 'condition_false', detail: condition };
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    return { reason: 'condition_error', detail: error.message };
  }
}

function planStep(
  { eventId, event, expiresAt, workflow }: Routing,
  step: Step,
  target: Target | undefined,
  now: number,
): NewDelivery[] {
  const person = target?.person;
  const draft = (): NewDelivery => ({
    eventId,
    workflow: workflow.key,
    workflowVersion: workflow.version,
    step: stepId(step),
    channel: step.channel,
    priority: workflow.priority,
    lane: '',
    userId: person?.id,
    guestNumber: target?.guestNumber,
    profile: target?.profile,
    deviceId: undefined,
    address: undefined,
    state: 'queued',
    deadline: now + durationMs(step.retry.maxAge),
    expiresAt,
  });
  const refusal = refusalBy(workflow.definition.when, event, person) ?? refusalBy(step.when, event, person);
  const addresses = refusal ? [] : channelOf(step).addresses(step, person, target?.devices ?? []);
  if (addresses.length === 0) return [{ ...draft(), state: 'skipped', reason: 'no_address', ...refusal }];
  return addresses.map(({ to, lane, deviceId }) => Object.assign(draft(), { address: to, lane, deviceId }));
}

/** A workflow's deliveries for the recipients: one for each address, or one `skipped` that says why there is none. */
export function planDeliveries(routing: Routing, targets: Target[], now: number): NewDelivery[] {
  return routing.workflow.definition.steps.flatMap((step) => {
    const reach = channelOf(step).reach(step);
    const once = reach === 'event' || (reach === 'recipient-or-event' && targets.length === 0);
    return once
      ? planStep(routing, step, undefined, now)
      : targets.flatMap((target) => planStep(routing, step, target, now));
  });
}
