import type { MessengerContent } from '#libs/channels/messenger/channel';
import type { Block } from '#libs/channels/messenger/markdown';
import { ZERO_WIDTH_SPACE } from '#libs/channels/messenger/native';
import { EVERYONE } from '#libs/channels/messenger/step';
import { jsonBytes } from '#libs/platform/runtime/collections';
import { fitted } from './fitting.js';
import { type Dialect, markupOf } from './markup.js';

/** A custom bot takes 20 kB, and the signature is added later. An app takes 30 kB. */
const MAX_BYTES = 19_000;

/** Feishu's cards read numeric entities. A colon would start the name of an emoji. */
const escape = (text: string) =>
  text.replace(/[&\\*_~`<>[\]|$]|:(?=\w+:)/g, (mark) => `&#${mark.charCodeAt(0)};`);
const withoutTags = (text: string) => text.replace(/<(?=\s*at\b)/gi, `<${ZERO_WIDTH_SPACE}`);

const DIALECT: Dialect = {
  escape,
  link: ({ text, url }) => `[${escape(text)}](${url})`,
  inCode: withoutTags,
  lineBreak: '\n',
  afterQuote: '\n\n',
};

const plain = (text: string) => ({ tag: 'plain_text', content: withoutTags(text) });

export function feishuMessage({ title, blocks, button, mentions }: MessengerContent) {
  const mentioning = mentions
    .filter((id) => id === EVERYONE || /^ou_\w+$/.test(id))
    .map((id) => `<at id=${id === EVERYONE ? 'all' : id}></at>`)
    .join(' ');
  const buttons = button
    ? [
        {
          tag: 'button',
          type: 'primary',
          text: plain(button.label),
          behaviors: [{ type: 'open_url', default_url: button.url }],
        },
      ]
    : [];
  const write = (body: Block[]) => {
    const texts = [markupOf(body, DIALECT), mentioning].filter(Boolean);
    return {
      msg_type: 'interactive',
      card: {
        schema: '2.0',
        ...(title && { header: { title: plain(title), template: 'blue' } }),
        body: { elements: [...texts.map((content) => ({ tag: 'markdown', content })), ...buttons] },
      },
    };
  };
  return fitted(blocks, write, (message) => jsonBytes(message) <= MAX_BYTES);
}
