import { cutToLength } from '#libs/channels/common/cut-text';
import type { MessengerContent } from '#libs/channels/messenger/channel';
import type { Block } from '#libs/channels/messenger/markdown';
import { ZERO_WIDTH_SPACE } from '#libs/channels/messenger/native';
import { EVERYONE } from '#libs/channels/messenger/step';
import { jsonBytes } from '#libs/platform/runtime/collections';
import { fitted, linkBlocks, titleBlocks } from './fitting.js';
import { type Dialect, markupOf, withoutMentions } from './markup.js';

const MAX_TEXT_LENGTH = 5000;
/** An app's message may have 15,000 bytes with its title and its button, and a robot's 20,000. */
const MAX_TEXT_BYTES = 12_000;
const MAX_SUMMARY_LENGTH = 60;
const MOBILE = /^(1\d{10}|\+\d{1,4}-\d{4,14})$/;

const FULL_WIDTH_OFFSET = 0xfee0;
const MARKUP = /[\\*`~<>[\]]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w+;)/gu;

/** DingTalk documents no way to escape its Markdown, so a mark is written as its full-width twin, which is no markup. */
const escape = (text: string) =>
  withoutMentions(text).replace(MARKUP, (mark) =>
    String.fromCharCode(mark.charCodeAt(0) + FULL_WIDTH_OFFSET),
  );

const DIALECT: Dialect = {
  escape,
  link: ({ text, url }) => `[${escape(text)}](${url})`,
  lineBreak: '  \n',
  afterQuote: '\n\n',
};

/** `title` is what the list of chats and the notification show. */
function wordsOf(content: MessengerContent, after: Block[], mentioning = '') {
  const write = (blocks: Block[]) =>
    [markupOf([...titleBlocks(content), ...blocks, ...after], DIALECT), mentioning]
      .filter(Boolean)
      .join('\n\n');
  const summary = content.title ?? cutToLength(content.body.replace(/\s+/g, ' '), MAX_SUMMARY_LENGTH);
  return {
    title: withoutMentions(summary) || ZERO_WIDTH_SPACE,
    text: fitted(
      content.blocks,
      write,
      (text) => text.length <= MAX_TEXT_LENGTH && jsonBytes(text) <= MAX_TEXT_BYTES,
    ),
  };
}

const cardOf = (content: MessengerContent, { label, url }: NonNullable<MessengerContent['button']>) => ({
  ...wordsOf(content, []),
  singleTitle: label,
  singleURL: url,
});

/** A card does not reliably mention anyone, so a message with mentions has a link in place of its button. */
export function dingtalkRobotMessage(content: MessengerContent) {
  const { button, mentions } = content;
  const isAtAll = mentions.includes(EVERYONE);
  const ids = mentions.filter((id) => MOBILE.test(id) || /^[a-z\d][\w-]{0,63}$/i.test(id));
  if (button && !isAtAll && ids.length === 0)
    return { msgtype: 'actionCard', actionCard: cardOf(content, button) };
  // DingTalk mentions a person only if they are both in `at` and in the text.
  const mentioning = ids.map((id) => `@${id}`).join(' ');
  return {
    msgtype: 'markdown',
    markdown: wordsOf(content, linkBlocks(content), mentioning),
    at: {
      isAtAll,
      atMobiles: ids.filter((id) => MOBILE.test(id)),
      atUserIds: ids.filter((id) => !MOBILE.test(id)),
    },
  };
}

export const dingtalkAppMessage = (content: MessengerContent) =>
  content.button
    ? { msgKey: 'sampleActionCard', msgParam: cardOf(content, content.button) }
    : { msgKey: 'sampleMarkdown', msgParam: wordsOf(content, []) };
