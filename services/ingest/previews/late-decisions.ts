import type { z } from 'zod';
import type { EventFacts, Person } from '#libs/channels/common/channel';
import type { Step } from '#libs/channels/list';
import { refusalBy } from '#libs/pipeline/deliveries/planning';
import { endOfDelay, passedDelay } from '#libs/pipeline/late-decisions/delay-until';
import { withAnswer } from '#libs/pipeline/late-decisions/send-if';
import type { previewSample } from '#libs/pipeline/workflows/routes';
import { inVariant, variantFor, variantIdentity } from '#libs/pipeline/workflows/variants';

/** Applies a step's `delay.until`, `fetch`, `sendIf` and `variants` to a sample, which stands in for the endpoint. */
export function previewLate(
  workflow: string,
  step: Step,
  given: EventFacts,
  person: Person,
  sample: z.output<typeof previewSample>,
  now: number,
) {
  const { delay, fetch, sendIf, variants } = step;
  const event = fetch ? withAnswer(given, fetch.as, sample.fetched?.[fetch.as]) : given;
  const variant =
    variants?.find(({ id }) => id === sample.variant)?.id ??
    variantFor(workflow, step, variantIdentity(person, event.id));
  const end = typeof delay === 'object' ? endOfDelay(delay, event, now) : undefined;
  return {
    step: inVariant(step, variant),
    event,
    matches: !passedDelay(step, event, now),
    shown: {
      variant,
      fetch: fetch?.endpoint,
      sendIf: sendIf === undefined ? undefined : !refusalBy(sendIf, event, person),
      ...(end &&
        ('at' in end
          ? { dueAt: new Date(Math.max(end.at, now)).toISOString() }
          : { content: null, error: end.fault })),
    },
  };
}
