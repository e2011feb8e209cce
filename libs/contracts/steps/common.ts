import { z } from 'zod';
import { durationBetween } from '../primitives.js';

export const MAX_TEMPLATE_LENGTH = 200_000;

export const template = z.string().max(MAX_TEMPLATE_LENGTH);
export const condition = z
  .string()
  .min(1)
  .max(2000)
  .describe('A Liquid condition, such as data.total > 100.');

export const retryPolicy = z.strictObject({
  attempts: z.int().min(1).max(25).default(4).describe('The first try and its retries.'),
  backoff: durationBetween('1ms', '1d').default('15s'),
  factor: z.number().min(1).max(100).default(6),
  maxAge: durationBetween('100ms', '30d').default('24h'),
});
export type RetryPolicy = z.output<typeof retryPolicy>;

/** What a step has, whatever its channel. */
export const stepFields = {
  id: z
    .string()
    .regex(/^[\w.-]{1,64}$/, 'must be 1 to 64 letters, digits, dots, dashes or underscores')
    .optional(),
  when: condition.optional(),
  retry: retryPolicy.prefault({}),
  onUncertain: z.enum(['resend', 'hold']).default('resend'),
};
