import { z } from 'zod';
import type { Feature } from '#libs/pipeline/feature';
import { settingCount } from '#libs/pipeline/settings';
import { durationBetween } from '#libs/platform/contracts/primitives';
import { inboxRoutes, itemView, ticketRoutes } from './routes.js';

export default {
  name: 'inbox',
  service: 'inbox',
  folder: 'feed',
  parts: ['hooks', 'personal-data', 'tenant-data'],
  api: {
    Inbox: {
      introduction: "A user's notices and activity, with unread counts and a live stream.",
      userRoutes: inboxRoutes,
    },
    Tokens: { routes: ticketRoutes },
  },
  settings: {
    inbox: z
      .strictObject({
        keep: durationBetween('1s', '3660d')
          .default('180d')
          .describe('How long an inbox item is kept after its latest event.'),
        resumeWindow: durationBetween('1s', '3660d')
          .default('30d')
          .describe('How long removals are remembered. A client that has missed one for longer is reset.'),
        heartbeat: durationBetween('100ms', '10m')
          .default('15s')
          .describe('How often a live stream gets a heartbeat.'),
        stallTimeout: durationBetween('100ms', '10m')
          .default('30s')
          .describe('How long a stream may leave its data unread.'),
        maxStreams: settingCount
          .default(20_000)
          .describe('The most streams in one process. A further one gets 503.'),
        maxStreamsPerUser: settingCount
          .default(1000)
          .describe('The most streams of one user in one process. A further one gets 429.'),
      })
      .prefault({}),
  },
  exported: { inbox: z.array(itemView) },
} as const satisfies Feature;
