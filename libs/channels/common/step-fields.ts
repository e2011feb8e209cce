import { z } from 'zod';
import { durationBetween, externalId, shortText, timeZone } from '#libs/platform/contracts/primitives';
import { schedule, timeOfDay, weekday } from '#libs/platform/contracts/schedules';
import { delay, stepFetch } from './late-fields.js';

const MAX_TEMPLATE_LENGTH = 200_000;

export const template = z.string().max(MAX_TEMPLATE_LENGTH);
export const condition = z
  .string()
  .min(1)
  .max(2000)
  .describe('A Liquid condition, such as data.total > 100 and (data.rush or data.gift).');

/** Named values, each of them a template. */
export const templateMap = (key = shortText) =>
  z.record(key, z.union([template, z.number(), z.boolean()]).transform(String));

export const retryPolicy = z
  .strictObject({
    attempts: z.int().min(1).max(25).default(4).describe('The first try and its retries.'),
    backoff: durationBetween('1ms', '1d').default('15s'),
    factor: z.number().min(1).max(100).default(6),
    maxAge: durationBetween('100ms', '30d').default('24h'),
  })
  .meta({ id: 'RetryPolicy' });
export type RetryPolicy = z.output<typeof retryPolicy>;

/** The key of a digest or a throttle. One person's events are grouped together only if it renders to the same text. */
export const keyTemplate = z.string().min(1).max(2000);

export const MAX_DIGEST_EVENTS = 500;

const digest = z
  .strictObject({
    window: durationBetween('100ms', '31d').optional().describe('Counted from the first event.'),
    schedule: schedule.optional().describe("In the recipient's time zone, unless it names one."),
    key: keyTemplate.optional(),
    maxEvents: z
      .int()
      .min(1)
      .max(MAX_DIGEST_EVENTS)
      .default(100)
      .describe('How many of the latest events a template sees. `eventCount` counts them all.'),
  })
  .refine(({ window, schedule }) => !window !== !schedule, 'give either window or schedule')
  .meta({ id: 'Digest' });
export type Digest = z.output<typeof digest>;

const stepWindow = z
  .strictObject({
    from: timeOfDay.optional(),
    to: timeOfDay
      .optional()
      .describe('Exclusive. If it is earlier than `from`, the window runs past midnight.'),
    weekdays: z.array(weekday).min(1).max(7).optional(),
    calendar: externalId.optional().describe("Opens only on this calendar's workdays."),
    timezone: timeZone.optional().describe("By default the recipient's."),
  })
  .check(({ value, issues }) => {
    const { from, to, weekdays, calendar } = value;
    const refuse = (path: string[], message: string) =>
      issues.push({ code: 'custom', path, message, input: value });
    if (!from !== !to) refuse([from ? 'to' : 'from'], 'is required, because from and to go together');
    else if (from && from.padEnd(8, ':00') === to?.padEnd(8, ':00'))
      refuse(['to'], 'must differ from `from`; for whole days, leave both out');
    else if (!from && !weekdays && !calendar) refuse([], 'needs from and to, weekdays or a calendar');
  })
  .meta({ id: 'StepWindow' });

/** What can start a fallback step. Each is the state or the reason that the first delivery ended with. */
const FALLBACK_CAUSES = [
  'no_address',
  'failed',
  'bounced',
  'suppressed',
  'opted_out',
  'condition_false',
  'dead',
  'retries_exhausted',
  'max_age',
  'no_provider',
  'template_error',
  'uncertain',
] as const;
export type FallbackCause = (typeof FALLBACK_CAUSES)[number];
export const DEFAULT_FALLBACK_CAUSES: readonly FallbackCause[] = ['no_address', 'failed'];

export const stepName = z
  .string()
  .regex(/^[\w.-]{1,64}$/, 'must be 1 to 64 letters, digits, dots, dashes or underscores');

/** Where in an event to find recipients. */
export const recipientPath = z
  .string({ error: 'must be a path such as data.buyerId' })
  .regex(/^(data|actor|subject)(\.[^.\s{}]+)*$/, 'must be a path such as data.buyerId')
  .max(255);

const MAX_REPEATS = 50;

const repeat = z
  .strictObject({
    every: durationBetween('100ms', '31d'),
    times: z
      .int({ error: `must say how many messages to send in all, from 1 to ${MAX_REPEATS}` })
      .min(1)
      .max(MAX_REPEATS)
      .describe('How many messages in all, counting the first.'),
  })
  .meta({ id: 'Repeat' });

const UNLESS = ['read', 'acknowledged', 'opened', 'clicked'] as const;

/** What a step has, whatever its channel. */
export const stepFields = {
  id: stepName.optional(),
  when: condition.optional(),
  delay: delay.optional(),
  fetch: stepFetch.optional().describe('Asks an endpoint just before sending.'),
  sendIf: condition.optional().describe('A Liquid condition that is judged at the moment of sending.'),
  to: recipientPath.optional().describe("The step's own recipients: a path such as data.primary."),
  repeat: repeat.optional(),
  unless: z
    .enum(UNLESS, { error: `must be one of ${UNLESS.join(', ')}` })
    .optional()
    .describe(
      "Skips the step if by then the event's inbox item is read, the event is acknowledged, or its mail is opened or clicked.",
    ),
  digest: digest.optional(),
  window: stepWindow.optional().describe('Holds the step until these hours and days.'),
  fallbackFor: stepName.optional().describe('Runs only when that step could not reach the person.'),
  fallbackOn: z
    .array(z.enum(FALLBACK_CAUSES, { error: `must be one of ${FALLBACK_CAUSES.join(', ')}` }))
    .min(1)
    .max(FALLBACK_CAUSES.length)
    .optional()
    .describe('By default no_address and failed.'),
  retry: retryPolicy.prefault({}),
  onUncertain: z.enum(['resend', 'hold']).default('resend'),
};
