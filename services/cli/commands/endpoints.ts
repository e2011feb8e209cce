import type { Command } from 'commander';
import { DEFAULT_OVERLAP } from '#libs/pipeline/endpoints/default-overlap';
import type { EndpointView } from '#libs/pipeline/endpoints/routes';
import { Server } from '../api.js';
import { examples } from '../help.js';
import { type Options, plain, print, serverCommand, table } from '../output.js';

async function list(options: Options): Promise<void> {
  const items = await new Server(options).list<EndpointView>('/v1/endpoints');
  print(options, { items }, () =>
    table(items, {
      id: ({ id }) => id,
      url: ({ url }) => url,
      state: ({ disabled }) => (disabled ? 'disabled' : 'active'),
      'old secret ends': ({ oldSecretsExpireAt }) => oldSecretsExpireAt,
    }),
  );
}

async function rotate(id: string, options: Options & { overlap?: string }): Promise<void> {
  const rotated = await new Server(options).call<EndpointView & { secret: string }>(
    'POST',
    `/v1/endpoints/${encodeURIComponent(id)}/rotate-secret`,
    { overlap: options.overlap },
  );
  const { oldSecretsExpireAt: until, secret } = rotated;
  const old = until ? `The old one also signs until ${until}.` : 'The old one has stopped signing.';
  print(options, rotated, () => `${plain(id)} has a new secret. ${old}\n\n${secret}`);
}

export function addEndpointsCommand(program: Command): void {
  const parent = program
    .command('endpoints')
    .description('List webhook endpoints, and rotate their secrets.')
    .addHelpText('after', examples('belfry endpoints rotate-secret crm'));
  serverCommand(parent, 'list', true)
    .description('List them (the default).')
    .addHelpText('after', examples('belfry endpoints list'))
    .action(list);
  serverCommand(parent, 'rotate-secret')
    .description('Give one a new secret, and show it.')
    .argument('<id>', 'such as crm')
    .option('--overlap <duration>', `how long the old secret goes on signing (default: ${DEFAULT_OVERLAP})`)
    .addHelpText('after', examples('belfry endpoints rotate-secret crm --overlap 7d'))
    .action(rotate);
}
