import { Group, Progress, Stack, Text } from '@mantine/core';
import { useState } from 'react';
import type { EventView, EventReport } from '#libs/pipeline/events/view-schemas';
import { useMay } from '../../access.js';
import { route, useApi } from '../../api.js';
import { Panel, Screen, StateBadge, TraceLink } from '../../parts/basics.js';
import { ActionButton } from '../../parts/confirm.js';
import { UrlTabs } from '../../parts/filters.js';
import { isFailure, ResendFailed } from '../../parts/resend.js';
import { List } from '../../parts/tables.js';
import { describeAudience } from '../../words/audiences.js';
import { count, moment, NONE } from '../../words/format.js';
import { t } from '../../words/language.js';
import { STATES } from '../../words/names.js';
import { Notices } from '../notices/notices.js';
import { BroadcastForm } from './broadcast-form.js';

/** Shows a broadcast's progress. Polling stops when it has ended, and starts again after a resend. */
function Following({ id }: { id: string }) {
  const [ended, setEnded] = useState(false);
  const report = useApi<EventReport>(route`/v1/events/${id}`, { refresh: !ended }).data;
  if (!report) return NONE;
  const { status, counts, progress } = report;
  const isOver = ['done', 'cancelled'].includes(status) && progress.finished === progress.total;
  if (ended !== isOver) setEnded(isOver);
  const paused = status === 'paused';
  return (
    <Stack gap={4}>
      <Group gap="xs">
        <StateBadge state={status} />
        {!ended && (
          <ActionButton
            needs="pauseEvent"
            result={paused ? t('Resumed', '已恢复') : t('Paused', '已暂停')}
            run={(send) => send('POST', route`/v1/events/${id}/${paused ? 'resume' : 'pause'}`)}
          >
            {paused ? t('Resume', '恢复') : t('Pause', '暂停')}
          </ActionButton>
        )}
        {!ended && (
          <ActionButton
            needs="cancelEvents"
            question={t(`Stop all of ${id} that is unsent?`, `停止 ${id} 所有尚未发送的消息？`)}
            result={t(`${id} is cancelled`, `已取消 ${id}`)}
            run={(send) => send('POST', '/v1/events/cancel', { id })}
          >
            {t('Cancel', '取消')}
          </ActionButton>
        )}
        {status !== 'cancelled' && Object.keys(counts).some(isFailure) && <ResendFailed eventId={id} />}
      </Group>
      {!ended && progress.total > 0 && (
        <Progress value={(100 * progress.finished) / progress.total} aria-label={t('Progress', '进度')} />
      )}
      <Text size="xs" c="dimmed">
        {Object.entries(counts)
          .map(([state, number]) => `${STATES[state]?.[0] ?? state} ${count(number)}`)
          .join(' · ')}
      </Text>
    </Stack>
  );
}

function EventBroadcasts() {
  // Publishing to an audience needs the scope `broadcast`, which is all that publishing a notice needs.
  const mayBroadcast = useMay()('createNotice');
  return (
    <Stack>
      {mayBroadcast && <BroadcastForm />}
      <Panel title={t('Broadcasts', '群发')}>
        <List<EventView>
          path="/v1/broadcasts"
          empty={t('There are no broadcasts yet.', '还没有群发。')}
          columns={[
            [
              t('Event', '事件'),
              (event) => (
                <>
                  <TraceLink id={event.id} /> {event.type}
                </>
              ),
            ],
            [t('Audience', '受众'), ({ audience, tenant }) => describeAudience(audience ?? {}, tenant)],
            [
              t('Time', '时间'),
              ({ sendAt, localTime, createdAt }) =>
                localTime
                  ? t(`${moment(localTime.local)}, local time`, `当地时间 ${moment(localTime.local)}`)
                  : moment(sendAt ?? createdAt),
            ],
            [
              t('Reached', '已覆盖'),
              ({ fanOut }) => (fanOut?.total ? `${count(fanOut.reached)} / ${count(fanOut.total)}` : NONE),
            ],
            [t('Deliveries', '投递'), ({ id }) => <Following id={id} />],
          ]}
        />
      </Panel>
    </Stack>
  );
}

export default function Broadcasts() {
  return (
    <Screen title={t('Broadcasts and notices', '群发与公告')}>
      <UrlTabs
        tabs={[
          ['broadcasts', t('Broadcasts', '群发'), <EventBroadcasts />],
          ['notices', t('Notices', '公告'), <Notices />],
        ]}
      />
    </Screen>
  );
}
