import { z } from 'zod';
import { eventInput } from '#libs/pipeline/events/routes';
import { settingCount } from '#libs/pipeline/settings';
import { durationBetween, MAX_BATCH_ENTRIES, settingName } from '#libs/platform/contracts/primitives';

const MAX_SOURCES = 50;

const flag = z.union([z.boolean(), z.stringbool()]);
const pem = z.string().optional().describe('PEM text, or the path of a file.');
const certificates = z.strictObject({ ca: pem, cert: pem, key: pem });
export type Certificates = z.output<typeof certificates>;

const eventFields = Object.keys(eventInput.shape).map((field) => [field, z.unknown().optional()] as const);

const mapping = z.strictObject({
  ...Object.fromEntries(eventFields),
  type: z.string(),
  if: z.string().optional().describe('A condition. A message that fails it is passed over.'),
});
export type Mapping = z.output<typeof mapping> & { secrets?: unknown };

export const common = {
  mapping: mapping
    .optional()
    .describe(
      '[Makes events of messages](docs/reference/sources.md#mapping-existing-messages) that have a shape of their own. It is an event whose texts are Liquid templates, which see `body`, `headers` and `key`.',
    ),
  batchSize: settingCount
    .max(MAX_BATCH_ENTRIES)
    .default(MAX_BATCH_ENTRIES)
    .describe(
      'The most messages in one commit. A batch never waits to fill, and the source holds back what Belfry is not ready for.',
    ),
  allowBroadcasts: flag
    .default(false)
    .describe("Whether the source's events may have an [`audience`](docs/reference/audiences.md)."),
};

const column = z.string().min(1).max(63);

const outbox = z.strictObject({
  type: z.literal('postgres'),
  url: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'must start with postgres://')
    .describe(
      "The database's URL. It is read as `psql` reads it, with `sslmode`, `sslrootcert`, `sslcert` and `sslkey`.",
    ),
  table: z
    .string()
    .regex(/^[^.]+(\.[^.]+)?$/, 'must be a name such as belfry_outbox or shop.outbox')
    .default('belfry_outbox')
    .describe("The table's name, or `schema.table`. Case matters."),
  columns: z
    .strictObject({
      id: column
        .default('id')
        .describe("The table's primary key, of any type. Rows are taken in this order."),
      body: column
        .default('event')
        .describe('The column that holds the message, as `jsonb`, `json`, `text` or `bytea`.'),
      createdAt: column
        .optional()
        .describe(
          'A `timestamptz` column, from which the lag is measured. By default it is `created_at`, if the table has that.',
        ),
      processedAt: column
        .optional()
        .describe(
          'If you name this column, Belfry writes the time there and leaves the row, so index the rows where it is null. Otherwise Belfry deletes the row.',
        ),
    })
    .prefault({}),
  pollEvery: durationBetween('10ms', '1m')
    .default('250ms')
    .describe('How long Belfry pauses after finding no row.'),
  ...common,
});
export type OutboxSettings = z.output<typeof outbox>;

const BROKER = /^\S+:\d{1,5}$/;

const kafka = z.strictObject({
  type: z.literal('kafka'),
  brokers: z
    .array(z.string().regex(BROKER, 'must be a host and a port, such as kafka-1:9092'))
    .min(1)
    .describe('A list of brokers, each as `host:port`.'),
  topics: z
    .array(z.string().regex(/^[\w.-]{1,249}$/, 'must be the name of a topic'))
    .min(1)
    .describe('A list of the topics to read.'),
  // There is no default, because one choice would notify people of a topic's whole history and the other would skip it.
  since: z
    .union([z.literal('beginning'), z.iso.datetime({ offset: true })], {
      error:
        'must be "beginning", or a time such as 2027-03-01T09:00:00Z before which records are passed over',
    })
    .describe(
      'Records from before this time are passed over. `beginning` notifies people of all that the topics still hold.',
    ),
  group: z
    .string()
    .min(1)
    .optional()
    .describe('The consumer group, whose partitions the replicas share. By default it is `belfry-<name>`.'),
  sessionTimeout: durationBetween('1s', '30m')
    .default('30s')
    .describe("How long a killed replica's partitions wait for another replica."),
  tls: z
    .union([flag, certificates])
    .default(false)
    .describe('Either `true`, or any of `ca`, `cert` and `key`, each as PEM text or the path of a file.'),
  sasl: z
    .strictObject({
      mechanism: z.enum(['plain', 'scram-sha-256', 'scram-sha-512']),
      username: z.string(),
      password: z.string(),
    })
    .optional()
    .describe(
      'A `username`, a `password` and a `mechanism`, which is `plain`, `scram-sha-256` or `scram-sha-512`.',
    ),
  ...common,
});
export type KafkaSettings = z.output<typeof kafka>;

const rabbitmq = z
  .strictObject({
    type: z.literal('rabbitmq'),
    url: z
      .url({ protocol: /^amqps?$/, hostname: /./, error: 'must be an amqp:// or amqps:// URL' })
      .describe("The broker's `amqp://` or `amqps://` URL."),
    queue: z.string().min(1).max(255).describe('The name of the queue to read.'),
    tls: certificates
      .optional()
      .describe(
        'With an `amqps` URL, any of `ca`, `cert` and `key`, each as PEM text or the path of a file.',
      ),
    sasl: z
      .strictObject({ mechanism: z.enum(['plain', 'external']) })
      .optional()
      .describe('With `{ mechanism: external }`, Belfry signs in with the certificate in `tls`.'),
    ...common,
  })
  .refine(({ url, tls }) => !tls || url.startsWith('amqps:'), {
    path: ['tls'],
    error: 'needs a URL that starts with amqps://',
  });
export type RabbitSettings = z.output<typeof rabbitmq>;

export const source = z.discriminatedUnion('type', [outbox, kafka, rabbitmq], {
  error: 'must have the type postgres, kafka or rabbitmq',
});
export type SourceSettings = z.output<typeof source>;

export const sourcesSection = z
  .object({})
  .catchall(source)
  .superRefine((sources, context) => {
    const names = Object.keys(sources);
    if (names.length > MAX_SOURCES) context.addIssue(`must have at most ${MAX_SOURCES} entries`);
    for (const name of names)
      for (const { message } of settingName.safeParse(name).error?.issues ?? [])
        context.addIssue({ code: 'custom', path: [name], message });
  })
  .describe('Outbox tables, Kafka topics and RabbitMQ queues to read events from, each under a name.')
  .prefault({});
