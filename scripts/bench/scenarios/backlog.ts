import { type Bench, median, memoryMb, secondsFor, shown } from '../bench.js';
import { layBacklog } from '../copied-rows.js';
import { reportGrowth, type Run } from '../growth.js';
import { WebhookLoad } from '../webhook-load.js';

const ROUNDS = 5;

/** Both backlogs are timed over the same number of messages, after one stretch that warms up. */
const drain = (bench: Bench, waiting: number): Promise<Run> =>
  WebhookLoad.during(bench, async (load) => {
    const { sink } = load;
    const stretch = bench.size(15_000);
    await layBacklog(load, waiting);
    const rates: number[] = [];
    for (let round = 0; round <= ROUNDS; round++) {
      const before = sink.count;
      const seconds = await secondsFor(() => sink.reaches(stretch * (round + 1)));
      if (round > 0) rates.push((sink.count - before) / seconds);
    }
    return {
      name: `Sending from a backlog of ${shown(waiting)}`,
      rate: median(rates),
      peakMb: memoryMb(load.belfry, 'peak'),
    };
  });

export async function run(bench: Bench): Promise<void> {
  const waiting = bench.size(100_000);
  reportGrowth(bench, await drain(bench, waiting), await drain(bench, 10 * waiting));
}
