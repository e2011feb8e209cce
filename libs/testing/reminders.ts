import type { FiringView } from '#libs/features/reminders/routes';
import { chunksOf } from '#libs/platform/runtime/collections';
import type { Stack } from './stack.js';
import { eventually, inMs } from './waiting.js';

/** The time of day in UTC, with seconds, that far from now. */
export const timeInMs = (ms: number) => inMs(ms).slice(11, 19);

/** Waits for at least `count` entries in the history of `/v1/reminders/{id}` or `/v1/tasks/{id}`. Oldest first. */
export function firingsOf({ api }: Stack, path: string, count = 1): Promise<FiringView[]> {
  return eventually(async () => {
    const firings = await api.list<FiringView>(`${path}/firings`);
    if (firings.length < count) throw new Error(`${path} has only ${JSON.stringify(firings)}`);
    return firings.reverse();
  });
}

export async function putReminders({ api }: Stack, reminders: object[]): Promise<void> {
  for (const chunk of chunksOf(reminders, 1000)) {
    const { results } = await api.post<{ results: object[] }>('/v1/reminders/batch', { reminders: chunk });
    const refused = results.find((result) => 'error' in result);
    if (refused) throw new Error(`A reminder was refused: ${JSON.stringify(refused)}`);
  }
}

/** Leaves a reminder as if it had been waiting since `time`, with no scheduler running. A task's is `task/id`. */
export async function dueSince(stack: Stack, name: string, time: string): Promise<void> {
  await stack.sql(
    `update reminder_timers set due_at = $2, fire_at = $2, occurs_at = $2
     where reminder_id = (select id from reminders where name = $1)`,
    [name, time],
  );
}
