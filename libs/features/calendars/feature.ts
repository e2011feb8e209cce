import { z } from 'zod';
import type { Feature } from '#libs/pipeline/feature';
import { durationBetween } from '#libs/platform/contracts/primitives';
import { calendarRoutes } from './routes.js';

export default {
  name: 'calendars',
  service: 'scheduler',
  parts: ['hooks', 'retention'],
  api: {
    Calendars: {
      introduction: 'A calendar tells schedules which days are workdays. `cn` is built in.',
      routes: calendarRoutes,
    },
  },
  settings: {
    calendars: z
      .strictObject({
        fetchTimeout: durationBetween('10ms', '2m')
          .default('10s')
          .describe("How long Belfry waits for one mirror's whole answer."),
        warnAhead: durationBetween('0s', '366d')
          .default('30d')
          .describe('How long before a calendar runs out of days Belfry warns of it.'),
      })
      .prefault({}),
  },
  boundKeys: { sourceless: Object.keys(calendarRoutes) },
} as const satisfies Feature;
