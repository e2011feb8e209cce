import { NativeSelect, PasswordInput, TextInput } from '@mantine/core';
import type { AccountView } from '#libs/features/tenants/account-routes';
import { type Page, route } from '../../api.js';
import {
  DestinationFields,
  destinationOf,
  destinationValuesOf,
  PRODUCT_NAMES,
  RateFields,
  rateOf,
} from '../../parts/account-fields.js';
import { agreesTo } from '../../parts/confirm.js';
import { Declined, Form, useForm } from '../../parts/form.js';
import { MoreFields, optionsOf, SideBySide } from '../../parts/inputs.js';
import { faultOf, NamedValuesInput } from '../../parts/named-values-input.js';
import { fieldsOf, rowsOf } from '../../parts/named-values.js';
import { t } from '../../words/language.js';

const OPTION_LABELS = {
  url: t('SMTP URL, such as smtps://user:password@host', 'SMTP URL，如 smtps://user:password@host'),
  apiKey: t('API key', 'API 密钥'),
  serverToken: t('Server token', '服务器令牌'),
  accessKeyId: t('Access key id', '访问密钥 ID'),
  secretAccessKey: t('Secret access key', '私有访问密钥'),
  region: t('Region', '区域'),
  domain: t('Domain', '域名'),
  from: t('Sender', '发件人'),
};
type Option = keyof typeof OPTION_LABELS;
const NOT_SECRET: Option[] = ['region', 'domain', 'from', 'accessKeyId'];

/** The options that each mail service needs for sending. Any others are typed by name. */
const MAIL_SERVICES: Record<string, { label: string; options: Option[] }> = {
  smtp: { label: 'SMTP', options: ['url', 'from'] },
  ses: { label: 'Amazon SES', options: ['region', 'accessKeyId', 'secretAccessKey', 'from'] },
  sendgrid: { label: 'SendGrid', options: ['apiKey', 'from'] },
  postmark: { label: 'Postmark', options: ['serverToken', 'from'] },
  mailgun: { label: 'Mailgun', options: ['apiKey', 'domain', 'region', 'from'] },
  resend: { label: 'Resend', options: ['apiKey', 'from'] },
};
const TYPES = [
  ...Object.entries(MAIL_SERVICES).map(([value, { label }]) => ({ value, label })),
  ...optionsOf({ endpoint: 'Webhook', ...PRODUCT_NAMES }),
];

const channelOf = (type: string) =>
  type in MAIL_SERVICES ? 'email' : type === 'endpoint' ? 'webhook' : 'messenger';

export function pathOfAccount(
  tenant: string,
  { channel, key }: Pick<AccountView, 'channel' | 'key'>,
): string {
  if (channel === 'email') return route`/v1/tenants/${tenant}/mail-provider`;
  return route`/v1/tenants/${tenant}/${channel === 'webhook' ? 'endpoints' : 'destinations'}/${key}`;
}

/** An account's credentials are never shown again, so it is changed by saving it anew. */
export function AccountForm({
  tenant,
  onSecret,
}: {
  tenant: string;
  onSecret: (secret: string | undefined) => void;
}) {
  const form = useForm({
    initial: {
      ...(Object.fromEntries(Object.keys(OPTION_LABELS).map((name) => [name, ''])) as Record<Option, string>),
      ...destinationValuesOf(),
      type: 'smtp',
      key: '',
      further: rowsOf({}),
    },
    check: ({ type, key, further }) => ({
      key: channelOf(type) !== 'email' && !key && t('Fill this in.', '请填写此项。'),
      further: channelOf(type) === 'email' && faultOf(further),
    }),
    async submit(values, send) {
      const { type, key, url, further } = values;
      const channel = channelOf(type);
      const { items } = await send<Page<AccountView>>('GET', route`/v1/tenants/${tenant}/accounts?limit=500`);
      const old = items.find(
        (account) => account.channel === channel && (channel === 'email' || account.key === key),
      );
      if (old) {
        const name = [old.type, old.host].join(' ').trim();
        const question = t(
          `This replaces the account ${name}, with all its settings.`,
          `这将替换账号 ${name} 及其全部设置。`,
        );
        if (!(await agreesTo(t('Replace the account', '替换账号'), question))) throw new Declined();
      }
      const given = (MAIL_SERVICES[type]?.options ?? [])
        .filter((name) => values[name])
        .map((name) => [name, values[name]] as const);
      const bodies = {
        email: {
          type,
          options: { ...fieldsOf(further), ...Object.fromEntries(given) },
          rateLimit: rateOf(values),
        },
        webhook: { url },
        messenger: destinationOf(values),
      };
      return send<{ secret?: string }>('PUT', pathOfAccount(tenant, { channel, key }), bodies[channel]);
    },
    onDone: ({ secret }) => onSecret(secret),
  });
  const { type } = form.values;
  const channel = channelOf(type);
  return (
    <Form form={form}>
      <SideBySide>
        <NativeSelect label={t('Type', '类型')} data={TYPES} {...form.field('type')} />
        {channel !== 'email' && (
          <TextInput label={t('Key', '标识')} placeholder="alerts" {...form.field('key')} />
        )}
      </SideBySide>
      {MAIL_SERVICES[type]?.options.map((name) => {
        const Field = NOT_SECRET.includes(name) ? TextInput : PasswordInput;
        return <Field key={name} label={OPTION_LABELS[name]} autoComplete="off" {...form.field(name)} />;
      })}
      {channel !== 'email' && <DestinationFields form={form} />}
      {channel !== 'webhook' && (
        <MoreFields label={t('Further settings', '其他设置')} isInUse={false}>
          <RateFields form={form} unlimited={t('The default', '默认')} />
          {channel === 'email' && (
            <NamedValuesInput
              label={t('Other options of this service', '该服务的其他选项')}
              {...form.field('further')}
            />
          )}
        </MoreFields>
      )}
    </Form>
  );
}
