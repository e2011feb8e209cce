import { z } from 'zod';
import { brandDefinition } from '#libs/channels/common/brand';
import { channelName } from '#libs/channels/list';
import { recipients } from '#libs/pipeline/events/routes';
import { locale } from '#libs/pipeline/users/routes';
import { phoneRegion } from '#libs/platform/contracts/phones';
import { durationBetween, jsonObject, timeZone } from '#libs/platform/contracts/primitives';
import { operatorSettings } from '#libs/platform/operators/settings';
import { MAX_WORKERS } from '#libs/platform/runtime/workers';
import { allowedNetworks } from '#libs/platform/service/allowed-networks';

// Coerced, because a value taken from the environment is always text.
export const settingCount = z.coerce.number().int().min(1);

export const keptFor = (least: string) =>
  z.union([z.literal('forever'), durationBetween(least, '3660d')], {
    error: `must be a duration from ${least} to 3660d, or forever`,
  });

export const rateLimit = z.strictObject({
  limit: settingCount,
  per: durationBetween('10ms', '1d'),
  burst: settingCount.optional(),
});
export type RateLimit = z.output<typeof rateLimit>;

/** How hard a provider is driven. Set on a channel, these are the defaults of its providers. */
export const sendLimits = {
  concurrency: settingCount
    .max(2000)
    .optional()
    .describe(
      'How many sends may run at once in each replica. A tenth of them are reserved for high priority.',
    ),
  timeout: durationBetween('10ms', '5m')
    .optional()
    .describe(
      'The deadline of one send. By default it is 60 seconds for email, and 15 for the other channels.',
    ),
  rateLimit: rateLimit
    .optional()
    .describe(
      'The most messages in a period, counted across all replicas, as `{ limit, per }` with an optional `burst`.',
    ),
};
export type SendLimits = z.output<z.ZodObject<typeof sendLimits>>;

const providerName = z
  .string()
  .regex(/^(?!sandbox$)[\w.-]{1,64}$/, 'must be 1 to 64 letters, digits, dots or dashes, and not "sandbox"');

/** What every entry in a channel's list of providers may have, beside its `type` and that type's own options. */
export const providerFields = {
  name: providerName
    .optional()
    .describe(
      'The name in deliveries and in `/v1/providers`. It must be unique within a channel, and is by default the type.',
    ),
  ...sendLimits,
};

export const channelConfig = z.strictObject({
  sandbox: z
    .union([z.boolean(), z.stringbool()])
    .optional()
    .describe(
      'With `true`, the channel delivers to the sandbox and sends nothing, whatever providers are set.',
    ),
  ...sendLimits,
  // Each provider's own fields are checked by the worker that knows its type.
  providers: z
    .array(jsonObject)
    .max(50)
    .optional()
    .describe(
      "The channel's [providers](docs/reference/providers.md#configuration), in failover order. They replace those that variables set up.",
    ),
});

/** The configuration file, apart from what features add to it. */
export const pipelineSettings = z.strictObject({
  $schema: z.string().optional(),
  workers: settingCount
    .max(MAX_WORKERS)
    .default(1)
    .describe(
      'How many [worker processes](docs/running/deployment.md#using-several-cores) `belfry start` runs behind its port.',
    ),
  plugins: z
    .array(z.string().min(1))
    .max(50)
    .optional()
    .describe(
      '[Modules that add providers](docs/contributing/adding-a-provider.md): packages, or paths that start with `./` and are relative to this file.',
    ),
  channels: z.partialRecord(channelName, channelConfig).default({}),
  defaultTimezone: timeZone
    .default('UTC')
    .describe(
      'The time zone of users who have none, such as for their [quiet hours](docs/reference/preferences.md#quiet-hours) and digest schedules.',
    ),
  defaultLocale: locale
    .optional()
    .describe(
      'The [language](docs/reference/templates.md#languages) of recipients who have none of their own.',
    ),
  brand: brandDefinition.optional().describe('The name, logo and colour of the built-in mail layout.'),
  users: z
    .strictObject({
      defaultRegion: phoneRegion
        .optional()
        .describe(
          'The country of a [phone number](docs/reference/users.md#phone-numbers-and-email-addresses) that has no country code.',
        ),
    })
    .prefault({}),
  suppressions: z
    .strictObject({
      complaintScope: z
        .enum(['all', 'optional'])
        .default('all')
        .describe(
          'What a [complaint](docs/reference/mail-services.md#complaints) stops. With `optional`, the mail of critical workflows still goes.',
        ),
    })
    .prefault({}),
  tenants: z
    .strictObject({
      allowNetworks: allowedNetworks
        .optional()
        .describe(
          "The address ranges that [tenants' own accounts](docs/reference/tenants.md#its-own-accounts) may reach although they are not public.",
        ),
      replaceable: z
        .array(z.string())
        .default([])
        .describe(
          "Those of your destinations and endpoints that a tenant's key may replace with its own. `mail` stands for your mail provider.",
        ),
    })
    .prefault({}),
  operators: operatorSettings,
  tokens: z
    .strictObject({
      chat: z
        .union([z.boolean(), z.stringbool()])
        .default(true)
        .describe("Whether [users' tokens](docs/reference/access.md#switching-chat-or-tasks-off) may chat."),
      tasks: z
        .union([z.boolean(), z.stringbool()])
        .default(true)
        .describe("Whether users' tokens may read and change tasks."),
      limits: z
        .strictObject({
          tasks: settingCount
            .default(20_000)
            .describe('The most tasks of one user, counting done and cancelled ones too.'),
          reminders: settingCount.default(20_000).describe('The most reminders in those tasks.'),
          firingsPerDay: settingCount
            .default(5000)
            .describe(
              'The most firings in a day of the enabled reminders of open tasks, leads included. Each reminder is counted on its busiest day.',
            ),
          taskBytes: settingCount
            .default(50_000_000)
            .describe(
              "The most bytes in those tasks. A task's title, description and data count once for the task and again for each reminder, and the reminders' rules are added.",
            ),
          chatMessagesPerDay: settingCount
            .default(10_000)
            .describe('The most chat messages that one user may have sent in the last 24 hours.'),
          blocks: settingCount.default(10_000).describe('The most users whom one user may block.'),
        })
        .prefault({})
        .describe('What one user may store with a token. Calls with a key are not limited.'),
    })
    .prefault({}),
  drafts: z
    .strictObject({
      requireApproval: z
        .union([z.boolean(), z.stringbool()])
        .default(false)
        .describe(
          'Whether a second person must [approve](docs/reference/drafts.md#approval) each change of a workflow or a layout, unless an admin key makes it.',
        ),
    })
    .prefault({}),
  retention: z
    .strictObject({
      // An event holds its idempotency key, which is promised for 7 days.
      history: keptFor('7d')
        .default('30d')
        .describe(
          'Removes events with their deliveries and idempotency keys, and attachments that no remaining event names.',
        ),
      deadLetters: keptFor('1h')
        .default('90d')
        .describe('Removes dead letters, except batches of expired items.'),
      sandbox: keptFor('1m').default('7d').describe('Removes sandbox messages.'),
      workflowVersions: keptFor('7d')
        .default('365d')
        .describe('Removes versions of workflows and layouts that were replaced that long ago.'),
      drafts: keptFor('7d')
        .default('365d')
        .describe('Removes [drafts](docs/reference/drafts.md) that nobody has changed for that long.'),
      stats: keptFor('35d').default('400d').describe('Removes the daily roll-ups of stats.'),
      alerts: keptFor('1d').default('90d').describe('Removes cleared alerts.'),
      actions: keptFor('1d').default('365d').describe('Removes entries of the log of actions.'),
      erasures: keptFor('1d')
        .default('90d')
        .describe(
          'Removes the records of finished [erasures](docs/reference/users.md#erasure) and deletions of tenants.',
        ),
      every: durationBetween('100ms', '1d')
        .default('10m')
        .describe('How often Belfry deletes older records.'),
    })
    .prefault({}),
  alerts: z
    .strictObject({
      recipients: recipients.optional().describe('The people whom the workflows that handle alerts notify.'),
      every: durationBetween('100ms', '1h')
        .default('15s')
        .describe('How often Belfry checks the conditions.'),
      window: durationBetween('1s', '1h')
        .default('15m')
        .describe('How far back Belfry looks for dead letters, refused messages and the success rate.'),
      backlogAge: durationBetween('1s', '7d').default('5m').describe('How long work that is due may wait.'),
      lowPriorityBacklogAge: durationBetween('1s', '7d')
        .default('1h')
        .describe('How long work of low priority may wait once it is due.'),
      successRate: z.coerce
        .number()
        .min(0)
        .max(1)
        .default(0.9)
        .describe("The lowest share of a channel's deliveries that must succeed, from 0 to 1."),
      successRateSample: z.coerce
        .number()
        .int()
        .min(1)
        .default(20)
        .describe('The fewest deliveries over which the success rate is judged.'),
      circuitOpenFor: durationBetween('0s', '1d')
        .default('1m')
        .describe('How long a provider or an endpoint may keep failing.'),
    })
    .prefault({}),
});
