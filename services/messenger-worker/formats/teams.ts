import type { MessengerContent } from '#libs/channels/messenger/channel';
import type { Block, Span } from '#libs/channels/messenger/markdown';
import { ZERO_WIDTH_SPACE } from '#libs/channels/messenger/native';
import { jsonBytes } from '#libs/platform/runtime/collections';
import { fitted, linesOf } from './fitting.js';

/** Teams takes 28 kB, which includes what the workflow adds. */
const MAX_BYTES = 24_000;

/** A user principal name, or an object id of Microsoft Entra. */
const USER_ID = /^([a-z\d][\w.+'-]*@[a-z\d.-]+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})$/i;

/** A card reads no Markdown in a text run, but it does read functions such as `{{DATE()}}`, and Teams reads `<at>`. */
const literal = (text: string) => text.replace(/\{(?=\{)|<(?=\/?at\b)/gi, `$&${ZERO_WIDTH_SPACE}`);

const runOf = ({ text, bold, italic, strike, code, url }: Span, type: Block['type']) => ({
  type: 'TextRun',
  text: literal(text),
  ...(bold && { weight: 'Bolder' }),
  ...(italic && { italic }),
  ...(strike && { strikethrough: true }),
  ...((code ?? type === 'code') && { fontType: 'Monospace' }),
  ...(url && { color: 'Accent', selectAction: { type: 'Action.OpenUrl', url } }),
});

/** Not every client of Teams breaks a line inside a text run, so each line is an element. An empty line becomes space. */
function elementsOf(block: Block): object[] {
  const lines = linesOf(block);
  const items = lines.flatMap((spans, index) => {
    const spacing = index === 0 || lines[index - 1]?.length === 0 ? 'Default' : 'None';
    const inlines = spans.map((span) => runOf(span, block.type));
    return inlines.length > 0 ? [{ type: 'RichTextBlock', spacing, inlines }] : [];
  });
  return block.type === 'text' ? items : [{ type: 'Container', style: 'emphasis', items }];
}

export function teamsMessage({ title, blocks, button, mentions }: MessengerContent) {
  const entities = mentions
    .filter((id) => USER_ID.test(id))
    .map((id) => ({ type: 'mention', text: `<at>${id}</at>`, mentioned: { id, name: id } }));
  const heading = title && { type: 'TextRun', text: literal(title), weight: 'Bolder', size: 'Medium' };
  const mentioning = entities.map(({ text }) => text).join(' ');
  const write = (body: Block[]) => ({
    type: 'message',
    attachments: [
      {
        contentType: 'application/vnd.microsoft.card.adaptive',
        contentUrl: null,
        content: {
          type: 'AdaptiveCard',
          version: '1.4',
          body: [
            ...(heading ? [{ type: 'RichTextBlock', inlines: [heading] }] : []),
            ...body.flatMap(elementsOf),
            ...(mentioning ? [{ type: 'TextBlock', wrap: true, text: mentioning }] : []),
          ],
          ...(button && { actions: [{ type: 'Action.OpenUrl', title: button.label, url: button.url }] }),
          msteams: { width: 'Full', ...(mentioning && { entities }) },
        },
      },
    ],
  });
  return fitted(blocks, write, (message) => jsonBytes(message) <= MAX_BYTES);
}
