import { z } from 'zod';
import { subject } from '#libs/channels/common/event-payload';
import { eventType, MAX_RECIPIENTS, recipients } from '#libs/pipeline/events/routes';
import { audience } from '#libs/pipeline/users/audience-schema';
import { sampledRecord } from '#libs/platform/contracts/long-lists';
import {
  durationBetween,
  externalId,
  idParams,
  instant,
  jsonObject,
  pageOf,
  pageQuery,
  queryFlag,
  shortText,
  tenantId,
  utcInstant,
} from '#libs/platform/contracts/primitives';
import { defineRoute } from '#libs/platform/contracts/route';
import {
  MAX_PREVIEW_FIRINGS,
  schedule,
  scheduleOverride,
  schedulePreview,
} from '#libs/platform/contracts/schedules';
import { reminderImportQuery, reminderImportReport } from './import-schemas.js';

/** The `source` of every event that a reminder or a task emits. */
export const REMINDER_SOURCE = 'belfry.reminders';

export const catchUp = durationBetween('0s', '366d').describe(
  'How late a firing may still go out after downtime. By default 1h, and 24h for a one-off.',
);
export const snoozeLength = durationBetween('1s', '366d');

const reminderFields = z.strictObject({
  type: eventType,
  tenant: tenantId
    .nullish()
    .describe('The tenant of its events, whose time zone is the default for its schedule.'),
  recipients: recipients.nullish(),
  audience: audience.nullish().describe('In place of `recipients`. Needs the `broadcast` scope.'),
  subject: subject.nullish(),
  data: jsonObject.nullish(),
  schedule,
  localTime: z
    .boolean()
    .nullish()
    .describe("For an audience: the schedule's times are read in each member's own zone."),
  overrides: sampledRecord(z.record(shortText, scheduleOverride))
    .refine((people) => Object.keys(people).length <= MAX_RECIPIENTS, `takes at most ${MAX_RECIPIENTS} users`)
    .nullish()
    .describe("People's own times, by user id."),
  catchUp: catchUp.nullish(),
});
export type ReminderInput = z.output<typeof reminderFields>;

function checkLocalTime({ audience, schedule }: ReminderInput, context: z.RefinementCtx): void {
  const refuse = (message: string) => context.addIssue({ code: 'custom', path: ['localTime'], message });
  const { at, start, also = [], exceptAt = [] } = schedule;
  if (!audience) refuse('needs an audience');
  else if ([at, start, ...also, ...exceptAt].some((time) => /(Z|[+-]\d\d:\d\d)$/.test(time ?? '')))
    refuse('needs a schedule of wall times, with no Z or offset');
}

function checkReach(reminder: ReminderInput, context: z.RefinementCtx): void {
  const { recipients, audience } = reminder;
  if (reminder.localTime) checkLocalTime(reminder, context);
  const refuse = (message: string) => context.addIssue({ code: 'custom', path: ['recipients'], message });
  if (recipients && audience) refuse('cannot be used with audience');
  else if (!recipients?.length && !audience) refuse('must name someone, unless there is an audience');
}

const reminderStatus = z.enum(['active', 'paused', 'finished']);

export const reminderView = z
  .object({
    id: z.string(),
    type: z.string(),
    tenant: z.string().optional().describe('Present if it has one.'),
    recipients: z.array(z.unknown()).nullable(),
    audience: jsonObject.nullable(),
    subject: jsonObject.nullable(),
    data: jsonObject.nullable(),
    schedule,
    localTime: z.boolean().optional(),
    overrides: z.record(z.string(), scheduleOverride).nullable(),
    catchUp: z.string(),
    status: reminderStatus,
    nextFireAt: utcInstant.nullable().describe("The earliest of anyone's, leads and snoozes included."),
    nextFireAtByUser: z.record(z.string(), utcInstant.nullable()).describe('For those with an override.'),
    snoozedUntil: utcInstant.nullable(),
    createdAt: utcInstant,
    updatedAt: utcInstant,
  })
  .meta({ id: 'Reminder' });
export type ReminderView = z.infer<typeof reminderView>;

const savedReminder = reminderView.extend({ warnings: z.array(z.string()) }).meta({ id: 'SavedReminder' });
export type SavedReminder = z.infer<typeof savedReminder>;

export const FIRING_OUTCOMES = ['fired', 'missed', 'postponed', 'skipped'] as const;
export type FiringOutcome = (typeof FIRING_OUTCOMES)[number];

export const firingView = z
  .object({
    reminderId: z.string(),
    userId: z.string().nullable().describe("Set when it came from this user's override."),
    outcome: z.enum(FIRING_OUTCOMES),
    plannedAt: utcInstant,
    occursAt: utcInstant,
    lead: z.string().nullable(),
    snoozed: z.boolean().describe('Whether the end of a snooze was its planned time.'),
    count: z.int().describe('Above 1 where a long run that did not fire is folded into its first entry.'),
    firedAt: utcInstant.nullable(),
    recordedAt: utcInstant,
    eventId: z.string().nullable(),
    traceId: z.string().describe('Of the pass that recorded it.'),
  })
  .meta({ id: 'Firing' });
export type FiringView = z.infer<typeof firingView>;

const upcomingFiring = z
  .object({
    at: utcInstant,
    local: z.string().describe("The wall time of `at`, in the schedule's zone."),
    occursAt: utcInstant,
    lead: z.string().nullable(),
    snoozed: z.boolean().describe('Whether it is the end of a snooze.'),
    userId: z.string().nullable().describe("Set when it comes from this user's override."),
  })
  .meta({ id: 'UpcomingFiring' });
export type UpcomingFiring = z.infer<typeof upcomingFiring>;

export const firingFilter = z.strictObject({ ...pageQuery, outcome: z.enum(FIRING_OUTCOMES).optional() });

export const reminderFilter = z.strictObject({
  ...pageQuery,
  recipient: shortText.optional(),
  tenant: tenantId.optional(),
  type: shortText.optional(),
  paused: queryFlag.optional(),
});

const one = { service: 'scheduler', access: ['publish'], params: idParams, tenantKeys: 'narrowed' } as const;
const lookUp = {
  service: 'scheduler',
  access: ['publish', 'operate'],
  method: 'GET',
  tenantKeys: 'narrowed',
} as const;
const hold = {
  ...one,
  access: ['publish', 'broadcast', 'operate'],
  method: 'POST',
  response: reminderView,
} as const;
const versioned = {
  ignoring: ['status', 'nextFireAt', 'nextFireAtByUser', 'snoozedUntil', 'updatedAt', 'warnings'],
};
const override = {
  ...one,
  path: '/v1/reminders/{id}/overrides/{userId}',
  params: idParams.extend({ userId: shortText }),
} as const;

export const reminderRoutes = {
  putReminder: defineRoute({
    ...one,
    versioned,
    access: ['publish', 'broadcast'],
    method: 'PUT',
    path: '/v1/reminders/{id}',
    summary: 'Create or replace a reminder',
    body: reminderFields.superRefine(checkReach),
    response: savedReminder,
  }),
  putReminders: defineRoute({
    service: 'scheduler',
    access: ['publish', 'broadcast'],
    method: 'POST',
    path: '/v1/reminders/batch',
    tenantKeys: 'narrowed',
    summary: 'Create or replace many reminders',
    batch: { field: 'reminders', entry: reminderFields.extend({ id: externalId }).superRefine(checkReach) },
    alsoIgnores: [],
    response: savedReminder,
    repeatable: 'always',
  }),
  importReminders: defineRoute({
    service: 'scheduler',
    access: ['publish', 'broadcast'],
    method: 'POST',
    path: '/v1/reminders/import',
    summary: "Create or update reminders from an iCalendar file's timed events",
    query: reminderImportQuery,
    reads: ['text/calendar'],
    response: reminderImportReport,
    repeatable: 'always',
  }),
  listReminders: defineRoute({
    ...lookUp,
    path: '/v1/reminders',
    summary: 'List reminders, newest first',
    query: reminderFilter,
    response: pageOf(reminderView),
  }),
  getReminder: defineRoute({
    ...lookUp,
    versioned,
    path: '/v1/reminders/{id}',
    summary: 'Get a reminder',
    params: idParams,
    response: reminderView,
  }),
  deleteReminder: defineRoute({
    ...one,
    access: ['publish', 'broadcast'],
    method: 'DELETE',
    path: '/v1/reminders/{id}',
    summary: 'Delete a reminder and its history, and stop what it has not sent yet',
  }),
  putReminderOverride: defineRoute({
    ...override,
    access: ['publish', 'broadcast'],
    method: 'PUT',
    summary: 'Give one person their own time',
    body: scheduleOverride,
    response: savedReminder,
  }),
  deleteReminderOverride: defineRoute({
    ...override,
    access: ['publish', 'broadcast'],
    method: 'DELETE',
    summary: "Return one person to the reminder's own time",
  }),
  pauseReminder: defineRoute({
    ...hold,
    path: '/v1/reminders/{id}/pause',
    summary: 'Pause a reminder',
    repeatable: 'always',
  }),
  resumeReminder: defineRoute({
    ...hold,
    path: '/v1/reminders/{id}/resume',
    summary: 'Resume a reminder from now',
    repeatable: 'always',
  }),
  snoozeReminder: defineRoute({
    ...one,
    idempotent: true,
    access: ['publish', 'broadcast'],
    method: 'POST',
    path: '/v1/reminders/{id}/snooze',
    summary: 'Keep a reminder quiet for a while, and fire it then',
    body: z.strictObject({
      for: snoozeLength,
      userId: externalId.optional().describe('Only this user, who must have an override.'),
    }),
    response: reminderView,
  }),
  listReminderFirings: defineRoute({
    ...lookUp,
    path: '/v1/reminders/{id}/firings',
    summary: "List a reminder's firings, latest first",
    params: idParams,
    query: firingFilter,
    response: pageOf(firingView),
  }),
  getUpcomingFirings: defineRoute({
    ...lookUp,
    path: '/v1/reminders/{id}/upcoming',
    summary: 'List what a reminder will fire, given its pause, snooze, overrides and calendar',
    params: idParams,
    query: z.strictObject({
      limit: z.coerce.number().int().min(1).max(MAX_PREVIEW_FIRINGS).default(10),
      userId: shortText.optional().describe("Only this user's override, or else the shared time."),
      ifResumed: queryFlag
        .optional()
        .describe('For a paused reminder: what it would fire if it were resumed now.'),
    }),
    response: z.object({ firings: z.array(upcomingFiring), warnings: z.array(z.string()) }),
  }),
  previewSchedule: defineRoute({
    ...lookUp,
    method: 'POST',
    access: ['publish', 'operate', 'view'],
    path: '/v1/schedules/preview',
    summary: 'List the times at which a schedule would fire',
    body: z.strictObject({
      schedule,
      from: instant.optional().describe('Inclusive. Now, by default.'),
      limit: z.int().min(1).max(MAX_PREVIEW_FIRINGS).default(10),
      userId: externalId.optional().describe("Takes this user's time zone, if the schedule names none."),
      tenant: tenantId.optional().describe("Takes this tenant's time zone, if neither names one."),
    }),
    response: schedulePreview,
    repeatable: 'always',
  }),
};
