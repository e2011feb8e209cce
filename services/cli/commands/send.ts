import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, InvalidArgumentError } from 'commander';
import type { DeliveryView } from '#libs/pipeline/deliveries/routes';
import { isPending } from '#libs/pipeline/deliveries/states';
import type { EventReceipt } from '#libs/pipeline/events/routes';
import type { EventReport } from '#libs/pipeline/events/view-schemas';
import { DURATION_PATTERN, durationMs } from '#libs/platform/contracts/durations';
import { errorMessage, UsageError } from '#libs/platform/runtime/errors';
import { didYouMean } from '#libs/platform/runtime/suggestions';
import { Server } from '../api.js';
import { FAILED, NOT_YET } from '../exit-codes.js';
import { examples } from '../help.js';
import { deliveryLines, routingLine } from '../outcomes.js';
import { type Options, plain, print, serverCommand } from '../output.js';

const FIRST_POLL_MS = 25;
const SLOWEST_POLL_MS = 1000;
const JSON_FIELDS = ['data', 'subject', 'actor', 'secrets'] as const;

interface SendOptions extends Options, Partial<Record<(typeof JSON_FIELDS)[number], string>> {
  to?: string[];
  tenant?: string;
  idempotencyKey?: string;
  timeout: string;
  wait: boolean;
}

interface Progress {
  event: EventReport;
  deliveries: DeliveryView[];
}

function recipientOf(to: string) {
  if (to.startsWith('id:')) return to.slice('id:'.length);
  if (to.startsWith('+')) return { phone: to };
  return to.includes('@') ? { email: to } : to;
}

/** `@name` reads a JSON or YAML file, which spares Windows shells the quoting. */
async function objectOf(flag: string, text: string | undefined): Promise<unknown> {
  if (text === undefined) return undefined;
  if (text.startsWith('@')) {
    const { YamlFile } = await import('#libs/platform/runtime/yaml-file');
    return new YamlFile(text.slice(1)).value;
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UsageError(
      `--${flag}: must be JSON, such as '{"id":"A-1001"}', or @ and a file's name. ${errorMessage(error)}`,
    );
  }
}

const isScheduledPast = ({ state, nextAttemptAt }: DeliveryView, deadline: number) =>
  state === 'scheduled' && (!nextAttemptAt || Date.parse(nextAttemptAt) > deadline);

/** Whether there is nothing left to wait for: every delivery has ended, or is scheduled for after the deadline. */
const hasSettled = ({ event, deliveries }: Progress, deadline: number) =>
  event.status !== 'accepted' &&
  deliveries.every((delivery) => !isPending(delivery.state) || isScheduledPast(delivery, deadline));

async function follow(server: Server, id: string, deadline: number): Promise<Progress> {
  for (let pauseMs = FIRST_POLL_MS; ; pauseMs = Math.min(pauseMs * 1.5, SLOWEST_POLL_MS)) {
    const event = await server.call<EventReport>('GET', `/v1/events/${id}`);
    const deliveries = (await server.list<DeliveryView>('/v1/deliveries', { eventId: id })).reverse();
    const progress = { event, deliveries };
    if (hasSettled(progress, deadline) || Date.now() >= deadline) return progress;
    await sleep(Math.min(pauseMs, deadline - Date.now()));
  }
}

function verdictOn(progress: Progress, deadline: number): { exitCode: number; words: string } {
  const { event, deliveries } = progress;
  const count = (...states: DeliveryView['state'][]) =>
    deliveries.filter(({ state }) => states.includes(state)).length;
  const [sent, scheduled] = [count('sent', 'delivered'), count('scheduled')];
  const failed =
    count('failed', 'bounced', 'dead') + event.routing.filter(({ outcome }) => outcome === 'error').length;
  if (failed > 0) return { exitCode: FAILED, words: `${failed} failed, ${sent} sent.` };
  if (!hasSettled(progress, deadline))
    return {
      exitCode: NOT_YET,
      words: `Not finished yet. Belfry goes on: see \`belfry trace ${event.id}\`.`,
    };
  if (sent + scheduled === 0) return { exitCode: FAILED, words: 'Nothing was sent.' };
  const sandboxed = deliveries.filter(({ provider }) => provider === 'sandbox').length;
  const parts = [
    `${sent} sent${sandboxed > 0 ? ` (${sandboxed} only to the sandbox, which the console shows)` : ''}`,
    ...(scheduled > 0 ? [`${scheduled} scheduled`] : []),
  ];
  return { exitCode: 0, words: `${parts.join(', ')}.` };
}

async function typeSuggestion(server: Server, type: string): Promise<string> {
  const workflows = await server.list<{ on: string | string[] }>('/v1/workflows');
  const types = workflows.flatMap(({ on }) => on).filter((known) => !known.endsWith('*'));
  return didYouMean(type, types);
}

async function send(type: string, options: SendOptions): Promise<void> {
  const { to, tenant, idempotencyKey } = options;
  const body: Record<string, unknown> = { type, tenant, recipients: to?.map(recipientOf), idempotencyKey };
  for (const field of JSON_FIELDS) body[field] = await objectOf(field, options[field]);
  const server = new Server(options);
  const receipt = await server.call<EventReceipt>('POST', '/v1/events', body);
  if (!options.json)
    console.log(`${receipt.id}  ${plain(type)}  ${receipt.duplicate ? 'was published before' : 'accepted'}`);
  if (!options.wait) return print(options, receipt, () => receipt.warnings.map(plain).join('\n'));

  const deadline = Date.now() + durationMs(options.timeout);
  const progress = await follow(server, receipt.id, deadline).catch((error: unknown) => {
    throw new UsageError(`${receipt.id} was accepted, but cannot be followed. ${errorMessage(error)}`);
  });
  const { event, deliveries } = progress;
  const isUnhandled = event.routing.some(({ outcome }) => outcome === 'no_workflow');
  const suggestion = isUnhandled ? await typeSuggestion(server, type) : '';
  const { exitCode, words } = verdictOn(progress, deadline);
  const routing = event.routing.map((note) => routingLine(note) + suggestion);
  print(options, { ...receipt, ...progress }, () =>
    [...routing, ...deliveries.flatMap(deliveryLines), words].map(plain).join('\n'),
  );
  process.exitCode = exitCode;
}

function duration(text: string): string {
  if (!DURATION_PATTERN.test(text)) throw new InvalidArgumentError('Give a duration such as 30s or 5m.');
  return text;
}

export function addSendCommand(program: Command): void {
  serverCommand(program, 'send')
    .summary('Publish an event and follow it to its outcome.')
    .description(
      'Publish an event and follow it to its outcome. Exits with 1 if a delivery fails or nobody is reached, and with 2 if the time runs out first.',
    )
    .argument('<type>', 'such as order.shipped')
    .option(
      '--to <recipient>',
      'a user id, an email address, or a phone number that starts with +; id: marks an id that looks like an address. May be repeated',
      (to, earlier: string[] = []) => [...earlier, to],
    )
    .option('--tenant <id>', 'the customer of yours whose event it is')
    .option('--data <json>', "the event's data; this and the next three also take @file")
    .option('--subject <json>', 'what it is about, such as {"type":"order","id":"A-1001"}')
    .option('--actor <json>', 'who caused it, such as {"name":"Ada"}')
    .option('--secrets <json>', 'values that reach only templates')
    .option('--idempotency-key <key>', 'a repeat with the same key follows the first event')
    .option('--timeout <duration>', 'how long to follow it', duration, '30s')
    .option('--no-wait', 'only publish it, which needs no operate scope')
    .addHelpText(
      'after',
      examples(
        'belfry send belfry.welcome --to you@example.com',
        `belfry send order.shipped --to user-42 --data '{"orderId":"A-1001","carrier":"DHL"}'`,
      ),
    )
    .action(send);
}
