import { Box, Code, Group, Select } from '@mantine/core';
import { diffLines } from 'diff';
import { type Page, route, useApi } from '../api.js';
import { Empty, Loaded, Panel } from '../parts/basics.js';
import { useFilter } from '../url-state.js';
import { moment } from '../words/format.js';
import { t } from '../words/language.js';
import { type Workflow, workflowText } from './workflow-text.js';

function Comparison({ versions }: { versions: Workflow[] }) {
  const [from, setFrom] = useFilter('from', String(versions[1]?.version));
  const [to, setTo] = useFilter('to', String(versions[0]?.version));
  const textOf = (wanted: string) =>
    versions
      .filter(({ version }) => String(version) === wanted)
      .map(workflowText)
      .join('');
  const data = versions.map(({ version, updatedAt }) => ({
    value: String(version),
    label: `v${version} · ${moment(updatedAt)}`,
  }));
  return (
    <>
      <Group mb="sm">
        <Select label={t('From', '从')} data={data} value={from} onChange={setFrom} w={260} />
        <Select label={t('To', '到')} data={data} value={to} onChange={setTo} w={260} />
      </Group>
      <Code block>
        {diffLines(textOf(from), textOf(to)).map(({ added, removed, value }, index) => (
          <Box
            key={index}
            bg={
              added
                ? 'var(--mantine-color-teal-light)'
                : removed
                  ? 'var(--mantine-color-red-light)'
                  : undefined
            }
          >
            {value.trimEnd().replace(/^/gm, added ? '+ ' : removed ? '- ' : '  ')}
          </Box>
        ))}
      </Code>
    </>
  );
}

export function WorkflowVersions({ workflowKey }: { workflowKey: string }) {
  const versions = useApi<Page<Workflow>>(route`/v1/workflows/${workflowKey}/versions?limit=50`, {
    refresh: false,
  });
  return (
    <Panel title={t('Compare versions', '版本对比')}>
      <Loaded query={versions}>
        {({ items }) =>
          items.length > 1 ? (
            <Comparison versions={items} />
          ) : (
            <Empty>{t('There is only one version.', '只有一个版本。')}</Empty>
          )
        }
      </Loaded>
    </Panel>
  );
}
