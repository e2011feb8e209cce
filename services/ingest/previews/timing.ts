import type { EventFacts, Person } from '#libs/channels/common/channel';
import type { Step } from '#libs/channels/list';
import { localStartOf } from '#libs/pipeline/events/local-times';
import { calendarsNamed } from '#libs/pipeline/workflows/calendars';
import { findCategories } from '#libs/pipeline/workflows/categories';
import type { WorkflowDefinition } from '#libs/pipeline/workflows/routes';
import type { Db } from '#libs/platform/db/database';
import { nextOpening } from '#libs/platform/schedule/opening-hours';

/** Gives the function that tells a preview until when a local time or a window holds a step. It leaves delays out. */
export async function previewHolds(
  db: Db,
  { steps }: WorkflowDefinition,
  event: EventFacts,
  defaultZone: string,
) {
  const calendars = await calendarsNamed(
    db,
    steps.map(({ window }) => window?.calendar),
  );
  const now = Date.parse(event.createdAt);
  return ({ window }: Step, person: Person): string | undefined => {
    const start = Math.max(now, localStartOf(event, person)?.at ?? now);
    const zone = window?.timezone ?? person.timezone ?? event.tenantFacts?.timezone ?? defaultZone;
    const at = window ? nextOpening(window, zone, calendars.get(window.calendar ?? ''), start) : start;
    return at !== undefined && at > now ? new Date(at).toISOString() : undefined;
  };
}

/** The rules of a workflow's category that can stop its messages, if there are any. */
export async function previewRules(db: Db, { category: key, critical }: WorkflowDefinition) {
  const [category] = critical ? [] : await findCategories(db, [key]);
  const optIn = category?.default === false;
  return category?.throttle || optIn ? { throttle: category?.throttle, optIn } : undefined;
}
