import { type EventPayload, type Recipient, recipients } from '#libs/contracts/events';
import type { Problem } from '#libs/contracts/problem';
import { validate } from '#libs/contracts/validation';
import type { WorkflowDefinition } from '#libs/contracts/workflows';

function valueAt(payload: EventPayload, path: string[]): unknown {
  return path.reduce<unknown>(
    (value, key) =>
      typeof value === 'object' && value !== null && Object.hasOwn(value, key)
        ? (value as Record<string, unknown>)[key]
        : undefined,
    payload,
  );
}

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
