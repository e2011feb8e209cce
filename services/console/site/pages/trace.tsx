import { Anchor, Code, Group, Text, Timeline } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Fragment } from 'react';
import type { DeliveryView } from '#libs/pipeline/deliveries/routes';
import type { Trace } from '#libs/pipeline/deliveries/search-routes';
import { isPending } from '#libs/pipeline/deliveries/states';
import type { EventView, EventReport } from '#libs/pipeline/events/view-schemas';
import { route, useApi } from '../api.js';
import { Acknowledge, Acknowledgement } from '../parts/acknowledgement.js';
import { Empty, Loaded, Panel, Small, StateBadge, TraceLink, UserLink } from '../parts/basics.js';
import { DeadLetterButtons } from '../parts/dead-letter-buttons.js';
import { Waiting, Why } from '../parts/deliveries.js';
import { isFailure, ResendDelivery, ResendFailed, ResentLine } from '../parts/resend.js';
import { OpensAndClicks } from '../parts/tracking.js';
import { explainRouting } from '../words/explanations.js';
import { asText, moment } from '../words/format.js';
import { t } from '../words/language.js';
import { channelLabel, STATES } from '../words/names.js';

/** A timeline spaces its items, and draws its line, by this variable. */
const TIGHT = { '--mantine-spacing-xl': 'var(--mantine-spacing-md)' };

/** Search results do not include an event's data, so it is fetched when the operator asks to see it. */
function Payload({ id }: { id: string }) {
  const [shown, { toggle }] = useDisclosure();
  const event = useApi<EventView>(shown ? route`/v1/events/${id}` : undefined, { refresh: false });
  return (
    <>
      <Anchor component="button" size="xs" aria-expanded={shown} onClick={toggle}>
        {shown ? t('Hide its content', '收起内容') : t('Show its content', '查看内容')}
      </Anchor>
      {shown && (
        <Loaded query={event}>
          {({ recipients, audience, actor, subject, data }) => {
            const fields = Object.entries({ recipients, audience, actor, subject, data });
            return (
              <Code block mah={360} tabIndex={0}>
                {JSON.stringify(Object.fromEntries(fields.filter(([, value]) => value !== null)), null, 2)}
              </Code>
            );
          }}
        </Loaded>
      )}
    </>
  );
}

function DeliveryStory({ delivery }: { delivery: DeliveryView }) {
  const { id, channel, state, userId, to, workflow, step, attempts, nextAttemptAt, reason, detail } =
    delivery;
  return (
    <>
      <Group gap="xs">
        <Text fw={600} size="sm">
          {channelLabel(channel)}
        </Text>
        <Text size="sm" lineClamp={2} maw={480} style={{ overflowWrap: 'anywhere' }}>
          {userId && <UserLink id={userId} />} {to !== userId && to}
        </Text>
        <StateBadge state={state} />
        <ResendDelivery delivery={delivery} />
        {state === 'dead' && <DeadLetterButtons id={id} />}
      </Group>
      <Small
        parts={[
          id,
          `${workflow} / ${step}`,
          delivery.variant && `${t('variant', '变体')} ${delivery.variant}`,
          nextAttemptAt && `${t('next', '下次')} ${moment(nextAttemptAt)}`,
        ]}
      />
      <Why reason={reason} detail={detail === attempts.at(-1)?.detail ? null : detail} />
      <Waiting {...delivery} />
      {attempts.map((attempt, index) => (
        <Fragment key={index}>
          <Group gap="xs" mt={4}>
            <Text size="xs">
              {index + 1}. {moment(attempt.at)}
              {attempt.provider && ` · ${attempt.provider}`}
              {attempt.repeats ? ` ×${attempt.repeats + 1}` : ''}
            </Text>
            <StateBadge state={attempt.outcome} />
            <Why reason={null} detail={attempt.detail} />
          </Group>
          {attempt.copies && (
            <Small
              parts={[
                `${t('Copies', '抄送与密送')} ${attempt.copies.included}`,
                attempt.copies.suppressed > 0 && `${t('suppressed', '已屏蔽')} ${attempt.copies.suppressed}`,
              ]}
            />
          )}
          <ResentLine resent={attempt.resent} />
        </Fragment>
      ))}
      <OpensAndClicks {...delivery} />
    </>
  );
}

function whyUnrouted({ sendAt, cancelledAt }: Trace['event']): string {
  if (cancelledAt) return t('It was cancelled before it was routed.', '在路由前已被取消。');
  return sendAt && Date.parse(sendAt) > Date.now()
    ? t(`It waits until ${moment(sendAt)}, and is routed then.`, `将等到 ${moment(sendAt)} 再路由。`)
    : t('It has not been routed yet.', '尚未路由。');
}

export function Story({
  trace: { event, routing, deliveries, presses = [], moreDeliveries },
}: {
  trace: Trace;
}) {
  const labelled = (label: string, instant: string | null) => instant && `${label} ${moment(instant)}`;
  // A trace shows only the first deliveries, so the counts have to tell whether any of the rest failed.
  const report = useApi<EventReport>(moreDeliveries ? route`/v1/events/${event.id}` : undefined).data;
  const states = report ? Object.keys(report.counts) : deliveries.map(({ state }) => state);
  return (
    <Panel
      title={event.type}
      actions={
        <>
          {!event.acknowledgement && states.some(isPending) && <Acknowledge eventId={event.id} />}
          {states.some(isFailure) && <ResendFailed eventId={event.id} />}
          <Text size="sm">
            <TraceLink id={event.id} />
          </Text>
        </>
      }
    >
      <Timeline style={TIGHT} bulletSize={12} lineWidth={2} active={routing.length + deliveries.length}>
        <Timeline.Item color="gray">
          <Text size="sm">
            {t('Accepted', '接收于')} {moment(event.createdAt)}
          </Text>
          <Small
            parts={[
              event.source,
              event.tenant && `${t('tenant', '租户')} ${event.tenant}`,
              event.idempotencyKey,
              event.subject && asText(event.subject.title ?? event.subject.id),
              event.sendAtLocal
                ? t(
                    `for ${event.sendAtLocal} in each recipient's zone`,
                    `按收件人当地时间 ${event.sendAtLocal} 发送`,
                  )
                : labelled(t('held until', '定时于'), event.sendAt),
              labelled(t('expires', '过期于'), event.expiresAt),
              labelled(t('cancelled', '取消于'), event.cancelledAt),
              `${t('trace', '追踪')} ${event.traceId}`,
            ]}
          />
          <Payload id={event.id} />
          {routing.length === 0 && <Text size="sm">{whyUnrouted(event)}</Text>}
        </Timeline.Item>
        {event.acknowledgement && (
          <Timeline.Item color="green">
            <Acknowledgement {...event.acknowledgement} />
          </Timeline.Item>
        )}
        {routing.map(({ workflow, version, outcome, detail }) => (
          <Timeline.Item key={workflow} color="gray">
            <Text size="sm">
              {workflow && (
                <b>
                  {workflow} v{version}{' '}
                </b>
              )}
              {explainRouting(outcome)}
            </Text>
            <Why reason={null} detail={detail} />
          </Timeline.Item>
        ))}
        {deliveries.map((delivery) => (
          <Timeline.Item key={delivery.id} color={STATES[delivery.state]?.[1]}>
            <DeliveryStory delivery={delivery} />
            {presses
              .filter(({ deliveryId }) => deliveryId === delivery.id)
              .map(({ action, label, at }) => (
                <Text key={action} size="xs" mt={4}>
                  {t(`Pressed “${label}”`, `点击了“${label}”`)} {moment(at)}
                </Text>
              ))}
          </Timeline.Item>
        ))}
      </Timeline>
      {moreDeliveries && (
        <Empty>
          {t(
            'It has more deliveries. Search for a person to see theirs.',
            '还有更多投递，可搜索具体的人来查看。',
          )}
        </Empty>
      )}
    </Panel>
  );
}
