import { sleep } from '#libs/platform/runtime/waiting';
import type { Stack } from '#libs/testing/stack';
import { type Bench, memoryMb } from '../bench.js';
import { burstToWebhook, storeReminders } from '../reminder-burst.js';

export const long = true;

/** Several polls, so that whatever a scheduler loads is loaded. */
const SETTLING_MS = 8000;

async function footprint(stack: Stack) {
  const scheduler = await stack.start(['scheduler']);
  await sleep(SETTLING_MS);
  const redisKb = await stack.withRedisKeys(async (redis, keys) => {
    const sizes = await Promise.all(keys.map((key) => redis.memory('USAGE', key)));
    return sizes.reduce<number>((sum, size) => sum + (size ?? 0), 0) / 1024;
  });
  const schedulerMb = memoryMb(scheduler);
  await scheduler.stop();
  return { redisKb, schedulerMb };
}

export async function run(bench: Bench): Promise<void> {
  const count = bench.size(1_000_000);
  const many = count.toLocaleString('en');
  await burstToWebhook(bench, count);

  await bench.withStack({}, async (stack) => {
    const first = Date.now() + 3_600_000;
    const secondApart = (index: number) => ({ at: new Date(first + index * 1000).toISOString() });
    const few = Math.min(1000, count);
    await storeReminders(stack, 0, few, secondApart);
    const before = await footprint(stack);
    await storeReminders(stack, few, count, secondApart);
    const after = await footprint(stack);
    bench.report({ name: 'Redis, with 1,000 future reminders', value: before.redisKb, unit: 'kB' });
    bench.report({
      name: `Redis, with ${many}`,
      value: after.redisKb,
      unit: 'kB',
      atMost: Math.ceil(before.redisKb) + 16,
    });
    bench.report({
      name: 'The scheduler, with 1,000 future reminders',
      value: before.schedulerMb,
      unit: 'MB',
    });
    bench.report({
      name: `The scheduler, with ${many}`,
      value: after.schedulerMb,
      unit: 'MB',
      atMost: Math.ceil(before.schedulerMb * 1.1),
    });
  });
}
