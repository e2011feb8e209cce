import { Button, Group, Select, Tabs, TextInput } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { useFilter } from '../url-state.js';
import { t } from '../words/language.js';
import { CHANNEL_OPTIONS } from '../words/names.js';

function SearchForm({
  label,
  initial,
  onSearch,
}: {
  label: string;
  initial: string;
  onSearch: (text: string) => void;
}) {
  const [text, setText] = useState(initial);
  return (
    <form
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        onSearch(text.trim());
      }}
    >
      <Group gap="xs" wrap="nowrap">
        <TextInput
          type="search"
          flex={1}
          aria-label={label}
          placeholder={label}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <Button type="submit">{t('Search', '搜索')}</Button>
      </Group>
    </form>
  );
}

export function SearchBox({ name, label }: { name: string; label: string }) {
  const [value, setValue] = useFilter(name);
  return <SearchForm key={value} label={label} initial={value} onSearch={setValue} />;
}

export function ChannelFilter() {
  const [channel, setChannel] = useFilter('channel');
  return (
    <Select
      aria-label={t('Channel', '渠道')}
      placeholder={t('All channels', '全部渠道')}
      data={CHANNEL_OPTIONS}
      value={channel || null}
      onChange={setChannel}
      clearable
      w={160}
    />
  );
}

/** Tabs whose choice is in the URL. Each starts with no filters, and only the open one reads anything. */
export function UrlTabs({ tabs }: { tabs: [name: string, label: string, content: ReactNode][] }) {
  const [tab] = useFilter('tab', tabs[0]?.[0]);
  const navigate = useNavigate();
  return (
    <Tabs value={tab} onChange={(name) => void navigate(`?tab=${name}`)}>
      <Tabs.List mb="md">
        {tabs.map(([name, label]) => (
          <Tabs.Tab key={name} value={name}>
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {tabs.map(([name, , content]) => (
        <Tabs.Panel key={name} value={name}>
          {name === tab && content}
        </Tabs.Panel>
      ))}
    </Tabs>
  );
}
