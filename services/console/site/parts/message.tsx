import { Code, Paper, Stack, Text } from '@mantine/core';
import type { JsonObject } from '#libs/contracts/primitives';
import { asText } from '../words/format.js';
import { t } from '../words/language.js';

const LOADS_NOTHING = `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:"><base target="_blank">`;

/** What a step rendered. A mail's HTML sits in a frame that runs nothing, loads nothing and opens nothing. */
export function RenderedMessage({ content }: { content: JsonObject }) {
  const { subject, title, html, text, body, ...rest } = content;
  const [heading, words] = [subject ?? title, text ?? body];
  const more = Object.entries(rest).filter(
    ([, value]) => value !== null && !['{}', '[]'].includes(asText(value)),
  );
  return (
    <Stack gap="xs">
      {heading !== undefined && <Text fw={600}>{asText(heading)}</Text>}
      {typeof html === 'string' && (
        <Paper
          withBorder
          component="iframe"
          sandbox=""
          title={t('The mail as HTML', '邮件的 HTML 内容')}
          srcDoc={LOADS_NOTHING + html}
          w="100%"
          h={260}
          bg="white"
        />
      )}
      {words !== undefined && (
        <Text size="sm" style={{ whiteSpace: 'pre-wrap', overflowWrap: 'anywhere' }}>
          {asText(words)}
        </Text>
      )}
      {more.length > 0 && <Code block>{JSON.stringify(Object.fromEntries(more), null, 2)}</Code>}
    </Stack>
  );
}
