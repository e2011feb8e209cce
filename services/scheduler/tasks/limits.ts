import { setImmediate } from 'node:timers/promises';
import { sql } from 'drizzle-orm';
import { scheduleOf } from '#libs/features/tasks/repeats';
import type { TaskReminder } from '#libs/features/tasks/routes';
import { limitReached, type TokenLimits } from '#libs/pipeline/users/token-limits';
import type { Schedule } from '#libs/platform/contracts/schedules';
import { type Db, epochMs, lockUntilCommit } from '#libs/platform/db/database';
import { jsonBytes, only } from '#libs/platform/runtime/collections';
import { mostFiringsPerDay } from '#libs/platform/schedule/daily-firings';
import { DAY_MS } from '#libs/platform/schedule/wall-time';
import type { Task } from './lookup.js';

/** Parsing a rule can take a millisecond, so counting yields to the event loop after this many. */
const RULES_BETWEEN_YIELDS = 20;

const MEASURES = {
  tasks: 'tasks',
  reminders: 'reminders in their tasks',
  firingsPerDay: 'reminder firings a day',
  taskBytes: 'bytes in their tasks',
} as const;
type Usage = Record<keyof typeof MEASURES, number>;
const NOTHING: Usage = { tasks: 0, reminders: 0, firingsPerDay: 0, taskBytes: 0 };

type Content = Pick<Task, 'userId' | 'title' | 'description' | 'status' | 'dueAt' | 'data' | 'reminders'>;

/**
 * Whether a schedule has ended. Its end may be a local time in any zone, so it counts only once it is past in all of
 * them.
 */
function hasEnded({ at, until, also }: Schedule, now: number): boolean {
  const end = at ?? until;
  const isPast = (time: string) => Date.parse(time.slice(0, 10)) + 2 * DAY_MS < now;
  return end !== undefined && isPast(end) && (also ?? []).every(isPast);
}

async function firingsOf(open: { reminders: TaskReminder[]; dueAt: number | null }[], now: number) {
  let firings = 0;
  let rules = 0;
  for (const { reminders, dueAt } of open) {
    for (const reminder of reminders.filter(({ enabled }) => enabled)) {
      // One that waits for a due date is counted too, as it will fire once there is one.
      const schedule = reminder.repeat ? scheduleOf(reminder, dueAt ?? now) : reminder.schedule;
      if (!schedule) firings += dueAt !== null && dueAt >= now ? 1 : 0;
      else if (!hasEnded(schedule, now)) firings += mostFiringsPerDay(schedule);
      if ((schedule?.cron ?? schedule?.rrule) && ++rules % RULES_BETWEEN_YIELDS === 0) await setImmediate();
    }
  }
  return firings;
}

async function usageOf(
  { title, description, data, reminders, status, dueAt }: Content,
  now: number,
): Promise<Usage> {
  const text = title + (description ?? '') + (data ? JSON.stringify(data) : '');
  return {
    tasks: 1,
    reminders: reminders.length,
    firingsPerDay:
      status === 'open' ? await firingsOf([{ reminders, dueAt: dueAt?.getTime() ?? null }], now) : 0,
    // Each reminder is stored with its own copy of the task's text.
    taskBytes: Buffer.byteLength(text) * (1 + reminders.length) + jsonBytes(reminders),
  };
}

/** The same measures as `usageOf`, over the user's other tasks. */
async function usageOfOthers(
  tx: Db,
  userId: string,
  taskId: number,
  withFirings: boolean,
  now: number,
): Promise<Usage> {
  const others = sql`from tasks where user_id = ${userId} and id <> ${taskId}`;
  const stored = await tx.query<Omit<Usage, 'firingsPerDay'>>(sql`
    select count(*) as tasks, coalesce(sum(reminders), 0)::bigint as reminders,
      coalesce(sum(text * (1 + reminders) + rules), 0)::bigint as "taskBytes"
    from (
      select json_array_length(reminders)::bigint as reminders, octet_length(reminders::text) as rules,
        octet_length(title) + coalesce(octet_length(description), 0) + coalesce(octet_length(data::text), 0) as text
      ${others} offset 0) sizes`);
  const open = withFirings
    ? await tx.query<{ reminders: TaskReminder[]; dueAt: number | null }>(sql`
        select reminders, ${epochMs(sql`due_at`)} as "dueAt" ${others} and status = 'open' and reminders::text <> '[]'`)
    : [];
  return { ...only(stored), firingsPerDay: await firingsOf(open, now) };
}

/**
 * Refuses a task that would take its user past a limit. Only a measure that grows is checked, so a user who is over
 * a limit already can still finish, shorten and delete tasks.
 */
export async function requireRoom(
  tx: Db,
  limits: TokenLimits,
  task: Content,
  old: Task | undefined,
  now: number,
): Promise<void> {
  const [before, after] = [old ? await usageOf(old, now) : NOTHING, await usageOf(task, now)];
  const grown = (Object.keys(MEASURES) as (keyof Usage)[]).filter((name) => after[name] > before[name]);
  if (grown.length === 0) return;
  // This lock makes the user's writes commit one at a time, so that each one counts all of those before it.
  await lockUntilCommit(tx, `tasks of ${task.userId}`);
  const others = await usageOfOthers(tx, task.userId, old?.id ?? 0, grown.includes('firingsPerDay'), now);
  for (const name of grown) {
    const total = others[name] + after[name];
    if (total > limits[name]) throw limitReached(limits, name, MEASURES[name], total);
  }
}
