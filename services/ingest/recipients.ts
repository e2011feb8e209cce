import { type EventPayload, type Recipient, recipients } from '#libs/contracts/events';
import type { Problem } from '#libs/contracts/problem';
import { validate } from '#libs/contracts/validation';
import type { WorkflowDefinition } from '#libs/contracts/workflows';
import { valueAt } from '#libs/runtime/collections';

/** The event's own recipients, or else those at the workflow's `recipients` path. */
export function recipientsFor(
  named: Recipient[] | null | undefined,
  payload: EventPayload,
  workflow: WorkflowDefinition,
): Recipient[] | Problem {
  if (named?.length || workflow.recipients === undefined) return named ?? [];
  const path = workflow.recipients.split('.');
  return validate(recipients, [valueAt(payload, path) ?? []].flat(), path);
}
