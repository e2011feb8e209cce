import type { DeliveryView } from '#libs/contracts/deliveries';
import type { Trace } from '#libs/contracts/search';

/** Reasons and routing outcomes whose codes do not explain themselves. */
const IN_WORDS: Record<string, string> = {
  no_workflow: 'no workflow handles this type',
  no_recipients: 'neither the event nor the workflow names anybody',
  condition_false: 'its condition was false',
  opted_out: 'the user has opted out',
  no_address: 'the user has no address or device for this channel',
  suppressed: 'the address is on the suppression list',
  throttled: "the workflow's throttle had been reached",
  expired: 'the event expired before it could be sent',
  already_read: 'the user had read it in the inbox',
  quiet_hours: "held until the user's quiet hours end",
  delay: "held by the step's delay",
  digest: 'waiting for its digest',
  carrier_cancelled: 'took over a dead digest whose carrier was cancelled',
  digested: 'sent as part of a digest',
  paused: 'held by a pause',
  rejected: 'the provider refused it for good',
  retries_exhausted: 'every attempt failed',
  max_age: 'it could not be sent within maxAge',
  template_error: 'its template could not be rendered',
  no_provider: 'the channel has no provider',
  uncertain: 'it is not known whether the provider took it',
  discarded: 'it was discarded from the dead letters',
};

const why = (code: string | null, detail: string | null) =>
  [code && (IN_WORDS[code] ? `${IN_WORDS[code]} (${code})` : code), detail].filter(Boolean).join(': ');

export function deliveryLines(delivery: DeliveryView): string[] {
  const { id, channel, to, userId, state, reason, detail, attempts, nextAttemptAt } = delivery;
  const notes = [why(reason, detail), nextAttemptAt && `next at ${nextAttemptAt}`].filter(Boolean);
  return [
    `  ${id}  ${channel} to ${[userId, to].filter(Boolean).join(' at ') || 'a guest'}: ${[state, ...notes].join(', ')}`,
    ...attempts.map(
      ({ at, provider, outcome, detail, repeats }) =>
        `    ${at}  ${provider}: ${outcome}${repeats ? ` (${repeats + 1} times)` : ''}${detail ? `, ${detail}` : ''}`,
    ),
  ];
}

export const routingLine = ({ workflow, version, outcome, detail }: Trace['routing'][number]) =>
  `  ${workflow ? `workflow ${workflow} v${version}: ` : ''}${why(outcome, detail)}`;
