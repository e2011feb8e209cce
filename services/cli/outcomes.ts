import type { DeliveryReason } from '#libs/pipeline/deliveries/reasons';
import type { DeliveryView, Tracking } from '#libs/pipeline/deliveries/routes';
import type { Trace } from '#libs/pipeline/deliveries/search-routes';
import type { AcknowledgementView } from '#libs/pipeline/escalation/routes';
import type { RoutingOutcome } from '#libs/pipeline/events/view-schemas';

/** Each reason code in words, or null if the code is clear enough. */
const IN_WORDS: Record<string, string | null> = {
  routed: null,
  cancelled: null,
  error: 'the event could not be used',
  no_workflow: 'no workflow handles this type',
  no_recipients: 'neither the event nor the workflow names anybody',
  condition_false: 'its condition was false',
  opted_out: 'the user has opted out',
  no_address: 'the recipient has no address or device for this channel',
  suppressed: 'the address is on the suppression list',
  throttled: 'the throttle of its workflow or category had been reached',
  throttle_pending: "waiting to see whether other messages use up the category's throttle",
  local_time: "held until its time in the recipient's zone",
  time_passed: "its time had already passed in the recipient's zone",
  window: "held until the step's window opens",
  expired: 'the event expired before it could be sent',
  already_read: 'the user had read it in the inbox',
  already_opened: 'the mail had been opened',
  already_clicked: 'a link in the mail had been clicked',
  acknowledged: 'the event had been acknowledged',
  no_recipient: "the step's `to` names nobody",
  cancel_on: 'it stops what is unsent for earlier events about this subject',
  quiet_hours: "held until the user's quiet hours end",
  delay: "held by the step's delay",
  delay_passed: "the time that the step's delay names had passed",
  fetch_waiting: 'waiting for its turn to fetch',
  fetch_failed: "the step's fetch failed, and will be tried again",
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
  condition_error: 'its condition could not be evaluated',
  superseded: 'a later repeat, or a later firing of the reminder, took its place',
  step_removed: 'the mended workflow no longer has this step',
  tenant_rate: "held by its tenant's rate",
  tenant_quota: "held by its tenant's daily quota",
  rate_limited: "held by the provider's rate limit",
  temporary_failure: 'the provider refused it for now',
  provider_unavailable: 'the provider cannot be reached',
  provider_throttled: 'the provider asked us to slow down',
  provider_misconfigured: 'the provider refuses our credentials or settings',
  provider_refusing: 'kept, because the provider refused several recipients in a row in the same way',
  checking_refusal: 'refused; it is about to fail, unless others are refused in the same way',
  checking_address:
    'its address was called dead; it is about to fail, unless many others are called dead too',
  invalid_address: 'the provider says that the address does not exist',
  unsubscribed: 'the recipient has opted out with the provider',
  undelivered: 'the provider took it and could not deliver it',
  account_fault: 'the provider took it, and then refused it because of our account or sender',
  hard_bounce: 'the mail bounced for good',
  soft_bounce: 'the mail bounced, perhaps only for now',
  complaint: 'the recipient reported it as spam',
  endpoint_disabled: 'the endpoint is disabled',
  unreadable_secrets: 'a stored secret cannot be decrypted',
  internal_error: 'Belfry failed each time that it worked on this',
} satisfies Record<DeliveryReason | RoutingOutcome, string | null>;

const why = (code: string | null, detail: string | null) =>
  [code && (IN_WORDS[code] ? `${IN_WORDS[code]} (${code})` : code), detail].filter(Boolean).join(': ');

const times = (count: number) => (count > 1 ? ` (${count} times)` : '');

const trackingLines = ({ openedAt, opens, clickedAt, clicks, links }: Tracking): string[] => [
  ...(openedAt ? [`    ${openedAt}  opened${times(opens)}`] : []),
  ...(clickedAt ? [`    ${clickedAt}  clicked${times(clicks)}`] : []),
  ...links.map((link) => `      ${link.url}${times(link.clicks)}`),
];

export function deliveryLines(delivery: DeliveryView): string[] {
  const { id, channel, to, userId, state, reason, detail, attempts, nextAttemptAt } = delivery;
  // An inbox's address is its user's id.
  const recipient =
    [...new Set([userId, to])].filter(Boolean).join(' at ') ||
    (reason === 'no_recipient' ? 'nobody' : 'a guest');
  const standing = nextAttemptAt ? `${state} (next at ${nextAttemptAt})` : state;
  return [
    `  ${id}  ${channel}${delivery.variant ? ` (variant ${delivery.variant})` : ''} to ${recipient}: ${[standing, why(reason, detail)].filter(Boolean).join(', ')}`,
    ...attempts.flatMap(({ at, provider, outcome, detail, repeats, copies, resent }) => [
      `    ${at}  ${provider && `${provider}: `}${outcome}${repeats ? ` (${repeats + 1} times)` : ''}${detail ? ` - ${detail}` : ''}`,
      ...(copies ? [`      copies: ${copies.included} included, ${copies.suppressed} suppressed`] : []),
      ...(resent
        ? [
            `    ${resent.at}  resent; it had ${resent.state === 'skipped' ? 'been ' : ''}${resent.state}${resent.to ? ` at ${resent.to}` : ''}, ${why(resent.reason, resent.detail)}`,
          ]
        : []),
    ]),
    ...(delivery.tracking ? trackingLines(delivery.tracking) : []),
  ];
}

export function acknowledgementText(acknowledgement: AcknowledgementView): string {
  const { at, via, userId, keyName, operatorName, deliveryId } = acknowledgement;
  const credential = operatorName ? `the account of ${operatorName}` : `the key ${keyName}`;
  const how = {
    api: `with ${credential}`,
    console: `in the console, with ${credential}`,
    token: 'with their token',
    link: deliveryId ? `with the link in ${deliveryId}` : 'with a link',
  }[via];
  return `acknowledged at ${at}${userId === null ? '' : ` by ${userId}`}, ${how}`;
}

export const routingLine = ({ workflow, version, outcome, detail }: Trace['routing'][number]) =>
  `  ${workflow ? `workflow ${workflow} v${version}: ` : ''}${why(outcome, detail)}`;
