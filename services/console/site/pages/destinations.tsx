import { NativeSelect, Stack, TextInput } from '@mantine/core';
import type { DestinationView } from '#libs/pipeline/destinations/routes';
import { route } from '../api.js';
import {
  DestinationFields,
  destinationOf,
  destinationValuesOf,
  PRODUCT_NAMES,
  RateFields,
  sendTest,
  TEST_ACCEPTED,
} from '../parts/account-fields.js';
import { ActionButton } from '../parts/confirm.js';
import { Form, useForm } from '../parts/form.js';
import { optionsOf, SideBySide } from '../parts/inputs.js';
import { AddButton, Buttons, EditButton, type Editing } from '../parts/record-buttons.js';
import { List } from '../parts/tables.js';
import { moment, NONE } from '../words/format.js';
import { t } from '../words/language.js';

const pathOf = (key: string) => route`/v1/destinations/${key}`;

function DestinationForm({ saved, etag }: Editing<DestinationView>) {
  const form = useForm({
    initial: { key: saved?.key ?? '', ...destinationValuesOf(saved) },
    etag,
    creates: saved ? undefined : 'key',
    required: ['key', 'url'],
    submit: (values, send) => send('PUT', pathOf(values.key), destinationOf(values)),
  });
  return (
    <Form form={form}>
      <SideBySide>
        {!saved && <TextInput label={t('Key', '标识')} placeholder="ops" {...form.field('key')} />}
        <NativeSelect label={t('Product', '产品')} data={optionsOf(PRODUCT_NAMES)} {...form.field('type')} />
      </SideBySide>
      <DestinationFields form={form} />
      <RateFields form={form} unlimited={t("The product's own limit", '该产品自身的限制')} />
    </Form>
  );
}

const buttonsOf = ({ key }: DestinationView) => (
  <Buttons>
    <ActionButton needs="testDestination" run={(send) => sendTest(send, pathOf(key))} result={TEST_ACCEPTED}>
      {t('Test', '测试')}
    </ActionButton>
    <EditButton<DestinationView>
      path={pathOf(key)}
      title={t(`Edit ${key}`, `编辑 ${key}`)}
      needs="putDestination"
    >
      {(editing) => <DestinationForm {...editing} />}
    </EditButton>
    <ActionButton
      needs="deleteDestination"
      question={t(
        `Remove ${key}? Its messages will become dead letters.`,
        `移除 ${key}？发往它的消息将成为死信。`,
      )}
      run={(send) => send('DELETE', pathOf(key))}
    >
      {t('Remove', '移除')}
    </ActionButton>
  </Buttons>
);

export const Destinations = () => (
  <Stack>
    <AddButton label={t('Add a destination', '添加群聊')} needs="putDestination">
      <DestinationForm />
    </AddButton>
    <List<DestinationView>
      path="/v1/destinations"
      keyOf={({ key }) => key}
      empty={t(
        'There are no destinations. Add a room for messenger steps to post to.',
        '还没有群聊。添加后，即时通讯步骤即可向其发送消息。',
      )}
      columns={[
        [t('Key', '标识'), (saved) => saved.key],
        [t('Product', '产品'), (saved) => PRODUCT_NAMES[saved.type]],
        ['URL', (saved) => [saved.url, saved.chatId].filter(Boolean).join(' · ')],
        [t('Signed', '加签'), (saved) => (saved.signed ? t('Yes', '是') : NONE)],
        [t('Saved', '保存时间'), (saved) => moment(saved.updatedAt)],
        ['', buttonsOf],
      ]}
    />
  </Stack>
);
