import { sleep } from '#libs/platform/runtime/waiting';
import { Program } from '#libs/testing/programs';
import { type Bench, median, memoryMb, secondsFor } from '../bench.js';
import { cpuSeconds, postgresCpuSeconds, redisUsage } from '../usage.js';

const STARTS = 3;
const BARE_SERVER = `require('node:http').createServer().listen(0, '127.0.0.1', () => console.log('ready'))`;

async function reportBareNode(bench: Bench): Promise<void> {
  const start = performance.now();
  const bare = new Program(process.execPath, ['-e', BARE_SERVER]);
  await bare.line(/^ready$/);
  bench.report({
    name: 'An empty Node server, ready in',
    value: (performance.now() - start) / 1000,
    unit: 's',
  });
  bench.report({ name: '  its memory', value: memoryMb(bare), unit: 'MB' });
  await bare.stop();
}

export const run = (bench: Bench) =>
  bench.withStack({}, async (stack) => {
    await reportBareNode(bench);
    const restart = async () => {
      await stack.processes.at(-1)?.stop();
      return secondsFor(async () => (await stack.start()).api.get('/readyz'));
    };
    bench.report({
      name: 'All services, ready on an empty database in',
      value: await restart(),
      unit: 's',
      atMost: 3,
    });
    const starts: number[] = [];
    while (starts.length < STARTS) starts.push(await restart());
    bench.report({ name: '  and on later starts in', value: median(starts), unit: 's', atMost: 1.5 });

    const belfry = stack.processes.at(-1);
    if (!belfry) throw new Error('Belfry did not start.');
    const used = async () => [
      cpuSeconds(belfry.child.pid),
      await postgresCpuSeconds(stack),
      (await redisUsage(stack)).cpuSeconds,
    ];
    async function sharesOfACore(): Promise<number[]> {
      const before = await used();
      const seconds = await secondsFor(() => sleep(bench.size(30_000)));
      return (await used()).map((after, index) => (100 * (after - (before[index] ?? NaN))) / seconds);
    }
    await sleep(bench.size(10_000));
    const [own = NaN, postgres = NaN, redis = NaN] = await sharesOfACore();
    bench.report({ name: 'Idle, its memory', value: memoryMb(belfry), unit: 'MB', atMost: 250 });
    bench.report({ name: 'Idle, its share of a core', value: own, unit: '%', atMost: 2 });
    bench.report({ name: "  PostgreSQL's", value: postgres, unit: '%' });
    bench.report({ name: "  Redis's", value: redis, unit: '%' });
    // V8 collects the garbage of the start once, within the first half minute.
    const [later = NaN] = await sharesOfACore();
    bench.report({ name: '  its own in the next half minute', value: later, unit: '%', atMost: 2 });
  });
