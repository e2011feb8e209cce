import { z } from 'zod';
import type { Feature } from '#libs/pipeline/feature';
import { keptFor, settingCount } from '#libs/pipeline/settings';
import { durationBetween } from '#libs/platform/contracts/primitives';
import { refusalView, sourceRoutes } from './routes.js';
import { sourcesSection } from './settings.js';

export default {
  name: 'sources',
  service: 'ingest',
  parts: ['monitoring', 'personal-data', 'retention', 'tenant-data'],
  hasDoctor: true,
  api: {
    Sources: {
      introduction:
        'A source is an outbox table, Kafka topics or a RabbitMQ queue that Belfry reads events from.',
      routes: sourceRoutes,
    },
  },
  settings: {
    sources: sourcesSection,
    alerts: z
      .strictObject({
        sourceLag: durationBetween('1s', '7d').default('5m').describe('How far behind a source may be.'),
        sourceBacklog: settingCount.default(100_000).describe("How many of a source's messages may wait."),
        sourceFailingFor: durationBetween('0s', '1d')
          .default('1m')
          .describe('How long a source may be unreadable.'),
      })
      .prefault({}),
    retention: z
      .strictObject({
        refusedMessages: keptFor('1h')
          .default('30d')
          .describe(
            'Removes the messages of a [source](docs/reference/sources.md#refused-messages) that did not become events.',
          ),
      })
      .prefault({}),
  },
  alerts: { source_failing: 'critical', source_lag: 'warning', refused_messages: 'warning' },
  exported: { refusedMessages: z.array(refusalView) },
} as const satisfies Feature;
