import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { marked } from 'marked';
import { type MessengerContent, plainContent } from '#libs/channels/messenger/channel';
import { parseMarkdown } from '#libs/channels/messenger/markdown';
import { jsonBytes } from '#libs/platform/runtime/collections';
import { shield } from '#libs/platform/templates/shielding';
import { dingtalkAppMessage, dingtalkRobotMessage } from './dingtalk.js';
import { discordMessage } from './discord.js';
import { feishuMessage } from './feishu.js';
import { slackMessage } from './slack.js';
import { teamsMessage } from './teams.js';
import { telegramMessage } from './telegram.js';

const button = { label: 'Open', url: 'https://ci.example/42' };
const message = (markdown: string, more?: Partial<MessengerContent>): MessengerContent => ({
  ...plainContent(markdown),
  blocks: parseMarkdown(markdown),
  ...more,
});
const deploy = (...mentions: string[]) =>
  message('**Mei** broke [it](https://ci.example/)\n> why', { title: 'Deploy failed', button, mentions });

const feishuText = (content: MessengerContent) =>
  feishuMessage(content)
    .card.body.elements.flatMap((element) => ('content' in element ? element.content : []))
    .join('\n');

describe('one message', () => {
  it('is rich text in Slack, with words for its notification and for Mattermost', () => {
    const { text, blocks } = slackMessage(deploy('@all', 'U01', 'S01', '<!here>'));
    expect(text).toBe(
      'Deploy failed\nMei broke <https://ci.example/|it>\nwhy\n<https://ci.example/42|Open>\n<!channel> <@U01> <!subteam^S01>',
    );
    expect(blocks).toMatchObject([
      { type: 'header', text: { text: 'Deploy failed' } },
      {
        elements: [
          {
            elements: [
              { text: 'Mei', style: { bold: true } },
              { text: ' broke ' },
              { type: 'link', text: 'it' },
            ],
          },
          { type: 'rich_text_quote', elements: [{ text: 'why' }] },
          { elements: [{ range: 'channel' }, {}, { user_id: 'U01' }, {}, { usergroup_id: 'S01' }, {}] },
        ],
      },
      { type: 'actions', elements: [{ url: button.url }] },
    ]);
  });

  it('is an Adaptive Card in Teams', () => {
    expect(teamsMessage(deploy('@all', 'mei@shop.example')).attachments[0]?.content).toMatchObject({
      body: [
        { inlines: [{ text: 'Deploy failed' }] },
        {
          inlines: [{ text: 'Mei', weight: 'Bolder' }, {}, { selectAction: { url: 'https://ci.example/' } }],
        },
        { type: 'Container', items: [{ inlines: [{ text: 'why' }] }] },
        { text: '<at>mei@shop.example</at>' },
      ],
      actions: [{ type: 'Action.OpenUrl', url: button.url }],
      msteams: { entities: [{ text: '<at>mei@shop.example</at>', mentioned: { id: 'mei@shop.example' } }] },
    });
  });

  it('allows Discord only the mentions of the step', () => {
    const [user, role] = ['100000000000000001', '100000000000000002'];
    expect(discordMessage(deploy('@here', user, `&${role}`))).toMatchObject({
      content: `**Deploy failed**\n**Mei** broke [it](https://ci.example/)\n> why\n@here <@${user}> <@&${role}>`,
      allowed_mentions: { parse: ['everyone'], users: [user], roles: [role] },
      components: [{ components: [button] }],
    });
    expect(discordMessage(deploy()).allowed_mentions).toEqual({ parse: [], users: [], roles: [] });
  });

  it('has entities in Telegram, counted in UTF-16', () => {
    const { text, entities, reply_markup } = telegramMessage({
      ...deploy('@all', '@mei_li', '42'),
      title: '🔥 Fire',
    });
    expect(text).toBe('🔥 Fire\nMei broke it\nwhy\n@mei_li 42');
    expect(
      entities.map(({ type, offset, length }) => `${type} ${text.slice(offset, offset + length)}`),
    ).toEqual(['bold 🔥 Fire', 'bold Mei', 'text_link it', 'blockquote why', 'text_link 42']);
    expect(reply_markup).toEqual({ inline_keyboard: [[{ text: 'Open', url: button.url }]] });
    const local = telegramMessage(message('Hi', { button: { label: 'Open', url: 'http://localhost/' } }));
    expect([local.text, local.reply_markup]).toEqual(['Hi\nOpen (http://localhost/)', undefined]);
  });

  it('is a card in DingTalk, or Markdown if it mentions someone', () => {
    const text = '**Deploy failed**  \n**Mei** broke [it](https://ci.example/)  \n> why';
    const card = { title: 'Deploy failed', text, singleTitle: 'Open', singleURL: button.url };
    expect(dingtalkRobotMessage(deploy())).toEqual({ msgtype: 'actionCard', actionCard: card });
    expect(dingtalkAppMessage(deploy())).toEqual({ msgKey: 'sampleActionCard', msgParam: card });
    expect(dingtalkRobotMessage(deploy('manager1', '13800138000'))).toEqual({
      msgtype: 'markdown',
      markdown: {
        title: 'Deploy failed',
        text: `${text}\n\n[Open](${button.url})\n\n@manager1 @13800138000`,
      },
      at: { isAtAll: false, atUserIds: ['manager1'], atMobiles: ['13800138000'] },
    });
  });

  it('is a card in Feishu', () => {
    expect(feishuMessage(deploy('@all', 'ou_1', 'x></at>')).card).toMatchObject({
      header: { title: { content: 'Deploy failed' } },
      body: {
        elements: [
          { content: '**Mei** broke [it](https://ci.example/)\n> why' },
          { content: '<at id=all></at> <at id=ou_1></at>' },
          { tag: 'button', behaviors: [{ default_url: button.url }] },
        ],
      },
    });
  });
});

describe("a user's text", () => {
  const hostile = '<!channel> <@U01> @everyone @channel <at id=all></at> [x](y)';
  const content = message(`${shield(hostile)}\n> ${shield(hostile)}`, { title: hostile });

  it('reaches everyone neither through an address nor through an id', () => {
    expect(discordMessage(message('https://a.example/@everyone')).content).toBe(
      '<https://a.example/%40everyone>',
    );
    expect(slackMessage(message('Hi', { mentions: ['@channel.x', '@allan'] })).text).toBe('Hi\n@allan');
  });

  it('hides no mention of everyone from Discord or Mattermost', () => {
    expect(discordMessage(message('a@\u202Eeveryone a@every\u202Eone a@b.c')).content).toBe(
      'a@\u200B\u202Eeveryone a@\u200Bevery\u202Eone a@b.c',
    );
    const { text } = slackMessage(message(shield('\\https://a.example/@channel https://a.example/@allan')));
    expect(text).not.toContain('@channel');
    expect(text).toContain('<https://a.example/@allan|');
  });

  it('gives Telegram no link that it would refuse, and no mention in place of one', () => {
    const { text, entities } = telegramMessage(
      message(`${shield('http://localhost:3000/@mei_li http://a.example:0/')} [Ask](mailto:a@b.example)`),
    );
    expect(text).toBe('http://localhost:3000/@\u200Bmei_li http://a.example:0/ Ask (a@b.example)');
    expect(entities).toEqual([]);
  });

  it('mentions nobody and makes no link', () => {
    const texts = [
      slackMessage(content).text,
      discordMessage(content).content,
      dingtalkAppMessage(content).msgParam.text,
    ];
    for (const text of texts) expect(text).not.toMatch(/(?<!\\)<[!@a]|@\w|(?<!\\)\]\(/);
    expect(telegramMessage(content).text).not.toMatch(/@\w/);
    expect(JSON.stringify([teamsMessage(content), feishuMessage(content)])).not.toContain('<at');
  });

  it.each([
    ['Discord', (given: MessengerContent) => discordMessage(given).content],
    ['DingTalk', (given: MessengerContent) => dingtalkAppMessage(given).msgParam.text],
    ['Feishu', feishuText],
  ])('adds no markup to what goes to %s, as a CommonMark parser reads it', (_name, write) => {
    const piece = fc.constantFrom(
      ...'*_~`[]()\\<>#-+=|&!\n a梅',
      '**',
      '```',
      '](',
      '1. ',
      '<b>',
      '    ',
      '---',
    );
    fc.assert(
      fc.property(fc.string({ unit: piece, maxLength: 20 }), (text) => {
        const html = marked.parse(write(message(`${shield(text)}\nx**${shield(`${text}a`)}**x`)), {
          async: false,
        });
        const tags = new Set([...html.matchAll(/<(\w+)/g)].map(([, name]) => name));
        expect([...tags].filter((name) => name !== 'p' && name !== 'br')).toEqual(['strong']);
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe('a long message', () => {
  const long = (...mentions: string[]) =>
    message(`**${shield('梅*👨‍👩‍👧 '.repeat(2500))}**`, { title: 'Long', button, mentions });

  it('is cut between characters, with its markup closed and its mentions kept', () => {
    const { content } = discordMessage(long('@all'));
    expect(content).toMatch(/^\*\*Long\*\*\n\*\*(梅\\\*👨‍👩‍👧 )+(梅(\\\*(👨‍👩‍👧)?)?)?\u200B?\*\*…\n@everyone$/u);
    expect(content.length).toBeLessThanOrEqual(2000);
    expect(content.length).toBeGreaterThan(1980);
  });

  it.each([
    ['Slack', () => slackMessage(long()).text.length, 4000],
    ['Telegram', () => telegramMessage(long()).text.length, 4096],
    ['Teams', () => jsonBytes(teamsMessage(long())), 24_000],
    ['DingTalk', () => dingtalkAppMessage(long()).msgParam.text.length, 5000],
    ['Feishu', () => jsonBytes(feishuMessage(long())), 19_000],
  ])('fills the limit of %s and does not pass it', (_name, sizeOf, limit) => {
    const size = sizeOf();
    expect(size).toBeLessThanOrEqual(limit);
    expect(size).toBeGreaterThan(limit * 0.98);
  });
});
