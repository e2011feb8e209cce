// The fields that Belfry's own destinations share with the accounts of a tenant.
import { PasswordInput, TextInput } from '@mantine/core';
import type { DestinationTest, DestinationView } from '#libs/pipeline/destinations/routes';
import type { Send } from '../api.js';
import { t } from '../words/language.js';
import { DurationInput, type FormWith, SideBySide, WholeNumberInput } from './inputs.js';

export const PRODUCT_NAMES: Record<DestinationView['type'], string> = {
  slack: 'Slack / Mattermost',
  teams: 'Microsoft Teams',
  discord: 'Discord',
  telegram: 'Telegram',
  dingtalk: t('DingTalk', '钉钉'),
  feishu: t('Feishu / Lark', '飞书 / Lark'),
};

export const rateValuesOf = (rate?: { limit: number; per: string; burst?: number } | null) => ({
  limit: (rate?.limit ?? '') as string | number,
  per: rate?.per ?? '1s',
  burst: rate?.burst,
});
type RateValues = ReturnType<typeof rateValuesOf>;

export const rateOf = ({ limit, per, burst }: RateValues) =>
  limit === '' ? undefined : { limit: Number(limit), per, burst };

export const RateFields = ({ form, unlimited }: { form: FormWith<RateValues>; unlimited: string }) => (
  <SideBySide>
    <WholeNumberInput
      label={t('Most messages', '消息数上限')}
      placeholder={unlimited}
      {...form.field('limit')}
    />
    <DurationInput label={t('Within', '周期')} {...form.field('per')} />
  </SideBySide>
);

export const destinationValuesOf = (saved?: DestinationView) => ({
  ...rateValuesOf(saved?.rateLimit),
  type: (saved?.type ?? 'slack') as string,
  url: saved?.url ?? '',
  secret: '',
  chatId: saved?.chatId ?? '',
  threadId: (saved?.threadId ?? '') as string | number,
});
type DestinationValues = ReturnType<typeof destinationValuesOf>;

const canSign = (type: string) => type === 'dingtalk' || type === 'feishu';

export const destinationOf = ({ type, url, secret, chatId, threadId, ...rate }: DestinationValues) => ({
  type,
  url,
  secret: canSign(type) ? secret || undefined : null,
  ...(type === 'telegram' && { chatId, threadId: Number(threadId) || undefined }),
  rateLimit: rateOf(rate),
});

export function DestinationFields({ form }: { form: FormWith<DestinationValues> }) {
  const isTelegram = form.values.type === 'telegram';
  return (
    <>
      <TextInput
        label={isTelegram ? t("URL with the bot's token", '含机器人令牌的 URL') : 'Webhook URL'}
        placeholder={isTelegram ? 'https://api.telegram.org/bot123456:ABC-DEF' : undefined}
        autoComplete="off"
        {...form.field('url')}
      />
      {canSign(form.values.type) && (
        <PasswordInput label={t('Signing secret', '加签密钥')} autoComplete="off" {...form.field('secret')} />
      )}
      {isTelegram && (
        <SideBySide>
          <TextInput label={t('Chat id', '会话 ID')} {...form.field('chatId')} />
          <WholeNumberInput label={t('Topic id', '话题 ID')} {...form.field('threadId')} />
        </SideBySide>
      )}
    </>
  );
}

export const TEST_ACCEPTED = t('The test message was accepted.', '测试消息已被接收。');

/** Sends a test through the account at `path`, and fails with the provider's answer if it is refused. */
export async function sendTest(send: Send, path: string, to?: string): Promise<void> {
  const text = t('This is a test message from Belfry.', '这是来自 Belfry 的测试消息。');
  const { sent, detail, outcome } = await send<DestinationTest>('POST', `${path}/test`, { text, to });
  if (!sent) throw new Error(t(`Not sent: ${detail ?? outcome}`, `未发送：${detail ?? outcome}`));
}
