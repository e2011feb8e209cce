import { Button, Group, Table } from '@mantine/core';
import type { ReactNode } from 'react';
import { type Page, useApi, withQuery } from '../api.js';
import { useFilter } from '../url-state.js';
import { t } from '../words/language.js';
import { Empty, Loaded } from './basics.js';

export type Column<Row> = [heading: string, cell: (row: Row) => ReactNode];

interface Layout<Row> {
  columns: Column<Row>[];
  empty: ReactNode;
  /** What tells rows apart, so that an open dialogue stays with its row while the list refreshes. */
  keyOf?: (row: Row) => string;
}

export function Rows<Row>({ rows, columns, empty, keyOf }: Layout<Row> & { rows: Row[] }) {
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  return (
    <Table.ScrollContainer minWidth={columns.length * 96} type="native">
      <Table highlightOnHover tabularNums>
        <Table.Thead>
          <Table.Tr>
            {columns.map(([heading], index) => (
              <Table.Th key={index} c="dimmed" fz="xs" style={{ whiteSpace: 'nowrap' }}>
                {heading}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row, place) => (
            <Table.Tr key={keyOf?.(row) ?? (row as { id?: string }).id ?? place}>
              {columns.map(([, cell], index) => (
                <Table.Td key={index} maw={380} style={{ overflowWrap: 'break-word', wordBreak: 'keep-all' }}>
                  {cell(row)}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Table.ScrollContainer>
  );
}

export function Pager({ nextCursor, name = 'cursor' }: { nextCursor: string | null; name?: string }) {
  const [cursor, setCursor] = useFilter(name);
  if (!cursor && !nextCursor) return null;
  return (
    <Group justify="end" mt="sm" gap="xs">
      <Button size="xs" variant="default" disabled={!cursor} onClick={() => setCursor(null)}>
        {t('First page', '第一页')}
      </Button>
      <Button size="xs" variant="default" disabled={!nextCursor} onClick={() => setCursor(nextCursor)}>
        {t('Next page', '下一页')}
      </Button>
    </Group>
  );
}

/** One of the API's lists, a page at a time. A second list on a screen needs a `cursorName` of its own. */
export function List<Row>({
  path,
  cursorName = 'cursor',
  ...layout
}: Layout<Row> & { path: string; cursorName?: string }) {
  const [cursor] = useFilter(cursorName);
  const query = useApi<Page<Row>>(withQuery(path, { limit: 20, cursor }), { keep: true });
  return (
    <Loaded query={query}>
      {({ items, nextCursor }) => (
        <>
          <Rows
            rows={items}
            {...layout}
            empty={
              nextCursor
                ? t(
                    'None in this stretch. The next page looks further back.',
                    '这一段没有匹配项，下一页会继续向前查找。',
                  )
                : layout.empty
            }
          />
          <Pager nextCursor={nextCursor} name={cursorName} />
        </>
      )}
    </Loaded>
  );
}

export const Facts = ({ facts }: { facts: [label: string, value: ReactNode][] }) => (
  <Table withRowBorders={false} verticalSpacing={3}>
    <Table.Tbody>
      {facts.map(([label, value]) => (
        <Table.Tr key={label}>
          <Table.Th c="dimmed" fw={400} w={140} scope="row">
            {label}
          </Table.Th>
          <Table.Td style={{ overflowWrap: 'anywhere' }}>{value}</Table.Td>
        </Table.Tr>
      ))}
    </Table.Tbody>
  </Table>
);
