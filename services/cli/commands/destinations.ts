import type { Command } from 'commander';
import { PRODUCTS } from '#libs/channels/common/products';
import type { DestinationTest, DestinationView } from '#libs/pipeline/destinations/routes';
import { Server } from '../api.js';
import { FAILED } from '../exit-codes.js';
import { examples } from '../help.js';
import { type Options, plain, print, serverCommand, table } from '../output.js';

interface SaveOptions extends Options {
  secret?: string;
  chatId?: string;
  threadId?: string;
}

const pathOf = (key: string) => `/v1/destinations/${encodeURIComponent(key)}`;

const describe = (destinations: DestinationView[]) =>
  table(destinations, {
    key: ({ key }) => key,
    type: ({ type }) => type,
    url: ({ url }) => url,
    chat: ({ chatId }) => chatId,
    signed: ({ signed }) => (signed ? 'yes' : 'no'),
  });

async function list(options: Options): Promise<void> {
  const items = await new Server(options).list<DestinationView>('/v1/destinations');
  print(options, { items }, () => (items.length > 0 ? describe(items) : 'No destination is saved.'));
}

async function save(key: string, type: string, url: string, options: SaveOptions): Promise<void> {
  const { secret, chatId, threadId } = options;
  // A thread that is no number goes as it was typed, so that the server names the mistake.
  const body = { type, url, secret, chatId, threadId: Number(threadId) || threadId };
  const saved = await new Server(options).call<DestinationView>('PUT', pathOf(key), body);
  print(options, saved, () => describe([saved]));
}

async function test(key: string, options: Options & { text?: string }): Promise<void> {
  const result = await new Server(options).call<DestinationTest>('POST', `${pathOf(key)}/test`, {
    text: options.text,
  });
  print(options, result, () =>
    result.sent ? `${plain(key)} accepted it.` : `Not sent (${result.outcome}): ${plain(result.detail)}`,
  );
  if (!result.sent) process.exitCode = FAILED;
}

async function remove(key: string, options: Options): Promise<void> {
  await new Server(options).call('DELETE', pathOf(key));
  print(options, { key }, () => `${plain(key)} is removed.`);
}

export function addDestinationsCommand(program: Command): void {
  const parent = program
    .command('destinations')
    .description('List, save, test and remove rooms in messengers.')
    .addHelpText(
      'after',
      examples('belfry destinations save ops slack "$SLACK_WEBHOOK"', 'belfry destinations test ops'),
    );
  serverCommand(parent, 'list', true)
    .description('List them (the default).')
    .addHelpText('after', examples('belfry destinations list'))
    .action(list);
  serverCommand(parent, 'save')
    .description('Add one, or replace it.')
    .argument('<key>', 'what steps call it, such as ops')
    .argument('<type>', PRODUCTS.join(', '))
    .argument('<webhook>', "the room's address")
    .option('--secret <secret>', 'for DingTalk and Feishu: the signing secret')
    .option('--chat-id <id>', 'for Telegram: the chat')
    .option('--thread-id <id>', 'for Telegram: a topic of the chat')
    .addHelpText('after', examples('belfry destinations save ops dingtalk "$WEBHOOK" --secret "$SECRET"'))
    .action(save);
  serverCommand(parent, 'test')
    .description('Post one message to it, and show the answer.')
    .argument('<key>', 'such as ops')
    .option('--text <text>', 'what to post (default: a short test message)')
    .addHelpText('after', examples('belfry destinations test ops'))
    .action(test);
  serverCommand(parent, 'remove')
    .description('Remove one. Its messages become dead letters.')
    .argument('<key>', 'such as ops')
    .addHelpText('after', examples('belfry destinations remove ops'))
    .action(remove);
}
