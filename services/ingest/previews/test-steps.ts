import { stepFields } from '#libs/channels/common/step-fields';
import { anyStep, channelOf, type ContentOf, type Step } from '#libs/channels/list';
import type { Target } from '#libs/pipeline/deliveries/planning';
import type { DraftTest } from '#libs/pipeline/workflows/preview-routes';
import { stepId, type WorkflowPreview } from '#libs/pipeline/workflows/routes';
import { inVariant } from '#libs/pipeline/workflows/variants';

type Previewed = WorkflowPreview['steps'][number];

/** Whoever tests is waiting for the message, so it is not tried for long. */
const RETRY = { attempts: 2, backoff: '5s', maxAge: '10m' };

/** The variable that holds what the preview rendered, for each step by its place. */
export const RENDERED = 'renderedForTest';

export function whyNotSent(step: Step, { content }: Previewed, { person, devices }: Target) {
  const channel = channelOf(step);
  let reason: DraftTest['steps'][number]['notSent'];
  if (!content) reason = 'template_error';
  else if (channel.endpointOf ?? channel.reach(step) === 'event') reason = 'not_personal';
  else if (channel.addresses(step, person, devices).length === 0) reason = 'no_address';
  return reason;
}

/** A step's content without its rules, so that no condition, delay, digest or `fetch` stands before the message. */
export function stepForTest(step: Step, { content, variant }: Previewed, index: number): Step {
  const own = Object.entries(inVariant(step, variant)).filter(([name]) => !(name in stepFields));
  const fields =
    channelOf(step).testFields?.(content as ContentOf<Step['channel']>, `${RENDERED}[${index}]`) ??
    Object.fromEntries(own);
  return anyStep.parse({ ...fields, channel: step.channel, id: stepId(step), retry: RETRY });
}
