import { Code, Group, Stack, Text, TextInput, ThemeIcon } from '@mantine/core';
import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { StatsView } from '#libs/pipeline/monitoring/stats-routes';
import type { ProviderView } from '#libs/pipeline/sender/routes';
import { type Page, useApi, withQuery } from '../api.js';
import { PageLink, Panel } from '../parts/basics.js';
import { Form, useForm } from '../parts/form.js';
import { t } from '../words/language.js';

const sentThrough = ({ byProvider }: StatsView) =>
  byProvider.filter(({ counts }) => counts.sent + counts.delivered > 0).map(({ key }) => key);

/** These keep a message inside Belfry, so they do not show that a provider works. */
const BUILT_IN: (string | null)[] = ['sandbox', 'inbox'];

export const hasRealMessage = (stats: StatsView) =>
  sentThrough(stats).some((provider) => !BUILT_IN.includes(provider));

const Step = ({
  number,
  isDone,
  title,
  children,
}: {
  number: number;
  isDone: boolean;
  title: string;
  children: ReactNode;
}) => (
  <Group align="start" wrap="nowrap" role="listitem">
    <ThemeIcon radius="xl" variant="light" color={isDone ? 'teal' : 'gray'}>
      {isDone ? <Check size={16} role="img" aria-label={t('Done', '已完成')} /> : number}
    </ThemeIcon>
    <Stack gap={4} flex={1} miw={0}>
      <Text fw={600}>{title}</Text>
      {!isDone && (
        <Text size="sm" component="div">
          {children}
        </Text>
      )}
    </Stack>
  </Group>
);

function FirstMail() {
  const navigate = useNavigate();
  const form = useForm({
    initial: { email: '' },
    required: ['email'],
    fieldOf: { recipients: 'email' },
    submit: ({ email }, send) =>
      send<{ id: string }>('POST', '/v1/events', { type: 'belfry.welcome', recipients: [{ email }] }),
    result: () => t('Published. This is its trace.', '已发布，这是它的追踪记录。'),
    onDone: ({ id }) => void navigate(withQuery('/search', { q: id })),
  });
  return (
    <Form form={form} label={t('Send it', '发送')} needs="publishEvent">
      <TextInput
        type="email"
        label={t('Your email address', '你的邮箱')}
        maw={360}
        {...form.field('email')}
      />
    </Form>
  );
}

/** A checklist for a fresh installation. It goes away once a provider has accepted a message. */
export function FirstSteps() {
  const history = useApi<StatsView>('/v1/stats?last=365d', { refresh: false }).data;
  const isFresh = history !== undefined && !hasRealMessage(history);
  const providers = useApi<Page<ProviderView>>(isFresh ? '/v1/providers?channel=email' : undefined).data;
  if (!isFresh || !providers) return null;
  const hasProvider = providers.items.length > 0;
  return (
    <Panel title={t('First steps', '快速上手')}>
      <Stack role="list">
        <Step
          number={1}
          isDone={hasProvider || sentThrough(history).length > 0}
          title={t('Try Belfry without a provider', '不用服务商，先试一试')}
        >
          <PageLink to="/sandbox">{t('Send a first notification', '发送第一条通知')}</PageLink>
        </Step>
        <Step number={2} isDone={hasProvider} title={t('Connect a mail provider', '连接邮件服务商')}>
          {t(
            'Put these in the file .env or in the environment, and start Belfry again:',
            '把以下变量写入 .env 文件或环境变量，然后重新启动 Belfry：',
          )}
          <Code block mt={4} style={{ whiteSpace: 'pre-wrap', overflowWrap: 'anywhere' }}>
            {'SMTP_URL=smtp://user:password@smtp.example.com:587\nEMAIL_FROM=you@example.com'}
          </Code>
        </Step>
        <Step number={3} isDone={false} title={t('Send yourself a real mail', '给自己发一封真正的邮件')}>
          {hasProvider ? <FirstMail /> : t('This needs a provider.', '需要先连接服务商。')}
        </Step>
      </Stack>
    </Panel>
  );
}
