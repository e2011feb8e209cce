import { z } from 'zod';
import type { Feature } from '#libs/pipeline/feature';
import { keptFor } from '#libs/pipeline/settings';
import { exportedRecipient } from '#libs/pipeline/users/exported-recipient';
import { jsonObject, utcInstant } from '#libs/platform/contracts/primitives';
import { schedule, scheduleOverride } from '#libs/platform/contracts/schedules';
import { REMINDER_SOURCE, reminderRoutes } from './routes.js';

const exportedReminder = z.object({
  id: z.string(),
  type: z.string(),
  recipient: exportedRecipient,
  subject: jsonObject.nullish(),
  data: jsonObject.nullish(),
  schedule,
  override: scheduleOverride.optional(),
  paused: z.boolean(),
  createdAt: utcInstant,
});

export default {
  name: 'reminders',
  service: 'scheduler',
  parts: ['hooks', 'monitoring', 'personal-data', 'retention', 'tenant-data'],
  api: {
    Reminders: {
      introduction: 'A reminder emits an event at each occurrence of its schedule.',
      routes: reminderRoutes,
    },
  },
  settings: {
    retention: z
      .strictObject({ firings: keptFor('7d').default('90d').describe("Removes reminders' past firings.") })
      .prefault({}),
  },
  alerts: { scheduler_silent: 'critical', calendar_ending: 'warning' },
  audit: {
    counts: {
      duplicateFirings: z.int().describe('Events beyond the first that one firing emitted.'),
      overdueReminders: z.int().describe('Reminders whose time had passed with nothing recorded.'),
      missedFirings: z.int().describe('Recorded as missed under `catchUp`. They do not affect `ok`.'),
    },
    examples: {
      duplicateFirings: z.array(z.string()).describe('Event ids.'),
      overdueReminders: z.array(z.string()).describe('Reminder ids.'),
    },
    labels: {
      faults: { duplicateFirings: 'Duplicate firings', overdueReminders: 'Overdue reminders' },
      others: { missedFirings: 'Recorded as missed' },
    },
  },
  exported: { reminders: z.array(exportedReminder) },
  boundKeys: { source: REMINDER_SOURCE, sourceless: ['previewSchedule'] },
} as const satisfies Feature;
