import { Button, Group, Stack } from '@mantine/core';
import type { ActionView } from '#libs/pipeline/monitoring/action-routes';
import { withQuery } from '../../api.js';
import { PageLink, Small } from '../../parts/basics.js';
import { ChoiceFilter } from '../../parts/filters.js';
import { List } from '../../parts/tables.js';
import { useFilter } from '../../url-state.js';
import { ACTIONS } from '../../words/actions.js';
import { moment, namedValues } from '../../words/format.js';
import { t } from '../../words/language.js';

const ACTION_OPTIONS = Object.entries(ACTIONS).map(([value, label = value]) => ({ value, label }));
const WAYS = { console: t('Console', '控制台'), api: 'API', command: t('Command line', '命令行') };
const KINDS = { person: t('Person', '成员'), key: t('Key', '密钥'), command: undefined };

export function ActionLog() {
  const [action] = useFilter('action');
  const [by, setBy] = useFilter('by');
  return (
    <Stack>
      <Group>
        <ChoiceFilter
          name="action"
          label={t('Action', '操作')}
          all={t('All actions', '全部操作')}
          options={ACTION_OPTIONS}
          width={260}
        />
        {by && (
          <Button variant="default" onClick={() => setBy(null)}>
            {t("Show everybody's actions", '显示所有人的操作')}
          </Button>
        )}
      </Group>
      <List<ActionView>
        path={withQuery('/v1/actions', { action, [by.startsWith('key_') ? 'keyId' : 'operatorId']: by })}
        empty={t('The log is empty.', '日志为空。')}
        columns={[
          [t('Time', '时间'), ({ at }) => moment(at)],
          [
            t('Who', '操作者'),
            ({ by: { kind, id, name }, via }) => (
              <>
                {id ? (
                  <PageLink to={withQuery('/team', { tab: 'actions', action, by: id })}>{name}</PageLink>
                ) : (
                  name
                )}
                <Small parts={[KINDS[kind], WAYS[via]]} />
              </>
            ),
          ],
          [
            t('Action', '操作'),
            ({ action, method, path }) => (
              <>
                {ACTIONS[action]}
                <Small parts={[`${method} ${path}`]} />
              </>
            ),
          ],
          [t('Details', '详情'), ({ details }) => namedValues(details)],
        ]}
      />
    </Stack>
  );
}
