import { z } from 'zod';
import { recipients } from '#libs/contracts/events';
import { durationBetween } from '#libs/contracts/primitives';

const keptFor = (least: string) =>
  z.union([z.literal('forever'), durationBetween(least, '3660d')], {
    error: `must be a duration from ${least} to 3660d, or forever`,
  });

export const operationsConfig = {
  retention: z
    .strictObject({
      /** Events and their deliveries. An event holds its idempotency key, which is promised for 7 days. */
      history: keptFor('7d').default('30d'),
      deadLetters: keptFor('1h').default('90d'),
      firings: keptFor('7d').default('90d'),
      sandbox: keptFor('1m').default('7d'),
      workflowVersions: keptFor('7d').default('365d'),
      stats: keptFor('35d').default('400d'),
      alerts: keptFor('1d').default('90d'),
      actions: keptFor('1d').default('365d'),
      /** How often the rules run. */
      every: durationBetween('100ms', '1d').default('10m'),
    })
    .prefault({}),
  alerts: z
    .strictObject({
      /** Named on the events that tell of an alert. */
      recipients: recipients.optional(),
      every: durationBetween('100ms', '1h').default('15s'),
      /** How far back new dead letters and the success rate are judged. */
      window: durationBetween('1s', '1h').default('15m'),
      backlogAge: durationBetween('1s', '7d').default('5m'),
      lowPriorityBacklogAge: durationBetween('1s', '7d').default('1h'),
      successRate: z.coerce.number().min(0).max(1).default(0.9),
      successRateSample: z.coerce.number().int().min(1).default(20),
      circuitOpenFor: durationBetween('0s', '1d').default('1m'),
      sweepTime: durationBetween('1s', '7d').default('30m'),
      unreportedExpiries: z.coerce.number().int().min(0).default(10_000),
    })
    .prefault({}),
};
