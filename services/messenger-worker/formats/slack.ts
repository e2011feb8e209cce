import type { KnownBlock } from '@slack/types';
import { cutToLength } from '#libs/channels/common/cut-text';
import type { MessengerContent } from '#libs/channels/messenger/channel';
import type { Block, Span } from '#libs/channels/messenger/markdown';
import { ZERO_WIDTH_SPACE } from '#libs/channels/messenger/native';
import { EVERYONE, EVERYONE_ONLINE } from '#libs/channels/messenger/step';
import { jsonBytes } from '#libs/platform/runtime/collections';
import { fitted, linkBlocks } from './fitting.js';
import { withoutMentions } from './markup.js';

/** Slack asks for no more than this in `text`. */
const MAX_TEXT_LENGTH = 4000;
/** Slack documents no size for blocks, and is reported to refuse them from about 13,000 characters. */
const MAX_BODY_BYTES = 12_000;
const MAX_HEADER_LENGTH = 150;
const MAX_LABEL_LENGTH = 75;

const SECTIONS = {
  text: 'rich_text_section',
  quote: 'rich_text_quote',
  code: 'rich_text_preformatted',
} as const;

function elementOf({ text, url, ...marks }: Span) {
  const style = Object.keys(marks).length > 0 ? { style: marks } : {};
  return url ? ({ type: 'link', url, text, ...style } as const) : ({ type: 'text', text, ...style } as const);
}

/** Each mention as an element of rich text, and as markup. */
function mentionOf(id: string) {
  if (id === EVERYONE || id === EVERYONE_ONLINE) {
    const range = id === EVERYONE ? 'channel' : 'here';
    return { element: { type: 'broadcast', range } as const, markup: `<!${range}>` };
  }
  if (/^[UW][A-Z\d]+$/.test(id))
    return { element: { type: 'user', user_id: id } as const, markup: `<@${id}>` };
  if (/^S[A-Z\d]+$/.test(id))
    return { element: { type: 'usergroup', usergroup_id: id } as const, markup: `<!subteam^${id}>` };
  // Only Mattermost reads a name, and only in `text`.
  return /^@[a-z][\w.-]*$/i.test(id) && !/^@(all|here|channel|everyone)(?![a-z\d])/i.test(id)
    ? { element: { type: 'text', text: id } as const, markup: id }
    : undefined;
}

const withEntities = (text: string) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
const escape = (text: string) => withoutMentions(withEntities(text)).replaceAll(']', `]${ZERO_WIDTH_SPACE}`);

/** A backslash before a link makes Mattermost read its address as words, in which these would mention everyone. */
const address = (url: string) => withEntities(url).replace(/@(?=(all|here|channel)(?![a-z\d]))/gi, '%40');

const spanText = ({ text, url }: Span) =>
  url ? `<${address(url)}|${escape(text.replaceAll('\n', ' '))}>` : escape(text);

/** What a notification shows. Mattermost ignores blocks, so there it is the whole message. */
function fallbackText(content: MessengerContent, mentions: string[]): string {
  const title = content.title ? [escape(content.title)] : [];
  const write = (blocks: Block[]) =>
    [
      ...title,
      ...[...blocks, ...linkBlocks(content)].map(({ spans }) => spans.map(spanText).join('')),
      ...(mentions.length > 0 ? [mentions.join(' ')] : []),
    ].join('\n');
  return fitted(content.blocks, write, (text) => text.length <= MAX_TEXT_LENGTH);
}

/** The body goes as rich text, in which Slack reads no markup and no mention. */
export function slackMessage(content: MessengerContent) {
  const { title, button } = content;
  const mentions = content.mentions.flatMap((id) => mentionOf(id) ?? []);
  const sections = fitted(
    content.blocks,
    (blocks) => blocks.map(({ type, spans }) => ({ type: SECTIONS[type], elements: spans.map(elementOf) })),
    (written) => jsonBytes(written) <= MAX_BODY_BYTES,
  );
  const space = { type: 'text', text: ' ' } as const;
  const mentioning = { type: SECTIONS.text, elements: mentions.flatMap(({ element }) => [element, space]) };
  const elements = mentions.length > 0 ? [...sections, mentioning] : sections;
  const plain = (text: string, maxLength: number) =>
    ({
      type: 'plain_text',
      text: cutToLength(text.replaceAll('<', `<${ZERO_WIDTH_SPACE}`), maxLength),
      emoji: false,
    }) as const;
  return {
    text: fallbackText(
      content,
      mentions.map(({ markup }) => markup),
    ),
    blocks: [
      ...(title ? [{ type: 'header', text: plain(title, MAX_HEADER_LENGTH) } as const] : []),
      ...(elements.length > 0 ? [{ type: 'rich_text', elements } as const] : []),
      ...(button
        ? [
            {
              type: 'actions' as const,
              elements: [
                { type: 'button', text: plain(button.label, MAX_LABEL_LENGTH), url: button.url } as const,
              ],
            },
          ]
        : []),
    ] satisfies KnownBlock[],
    unfurl_links: false,
    unfurl_media: false,
  };
}
