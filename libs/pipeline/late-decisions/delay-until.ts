import type { EventFacts } from '#libs/channels/common/channel';
import { type DelayUntil, LONGEST_DELAY } from '#libs/channels/common/late-fields';
import type { Step } from '#libs/channels/list';
import type { NewDelivery } from '#libs/pipeline/deliveries/planned-delivery';
import { durationMs } from '#libs/platform/contracts/durations';
import { instant } from '#libs/platform/contracts/primitives';
import { valueAt } from '#libs/platform/runtime/collections';

/** The length of a step's delay. It is 0 for a delay that ends at a time in the event. */
export const fixedDelayMs = ({ delay }: Step) => (typeof delay === 'string' ? durationMs(delay) : 0);

/** When the delay ends for this event, or why that cannot be told. */
export function endOfDelay(
  { until, before = '0s', after = '0s' }: DelayUntil,
  event: EventFacts,
  now: number,
): { at: number } | { fault: string } {
  const value = valueAt(event, until.split('.')) ?? undefined;
  const time = instant.safeParse(value).data;
  if (!time) {
    const cause =
      value === undefined
        ? 'is missing'
        : 'is not an RFC 3339 time with an offset, such as 2027-03-01T09:00:00Z';
    return { fault: `delay.until: ${until} ${cause}` };
  }
  const at = time.getTime() - durationMs(before) + durationMs(after);
  return at - now > durationMs(LONGEST_DELAY)
    ? { fault: `delay.until: ${until} would hold the step for more than ${LONGEST_DELAY}` }
    : { at };
}

const inWords = ({ until, before, after }: DelayUntil) =>
  before ? `${before} before ${until}` : after ? `${after} after ${until}` : until;

/** Holds a planned delivery until the time that its step takes from the event. */
export function holdUntil(delivery: NewDelivery, delay: DelayUntil, event: EventFacts, now: number): void {
  const end = endOfDelay(delay, event, now);
  if ('fault' in end) {
    delivery.templateFault = end.fault;
  } else if (end.at > now) {
    delivery.state = 'scheduled';
    delivery.reason = 'delay';
    delivery.detail = `The step waits until ${inWords(delay)}.`;
    delivery.dueAt = end.at;
    delivery.deadline += end.at - now;
  }
}

/** Why a step with `ifPassed: skip` is not sent, if its moment has passed. */
export function passedDelay({ delay }: Step, event: EventFacts, now: number) {
  if (typeof delay !== 'object' || delay.ifPassed !== 'skip') return undefined;
  const end = endOfDelay(delay, event, now);
  if ('fault' in end || end.at >= now) return undefined;
  const detail = `The step was due at ${new Date(end.at).toISOString()}, which is ${inWords(delay)}.`;
  return { reason: 'delay_passed' as const, detail };
}
