import { type Bench, median, percentile, shown } from '../bench.js';
import { layBacklog } from '../copied-rows.js';
import { Probes } from '../probes.js';
import { WebhookLoad } from '../webhook-load.js';

const EVERY_MS = 20;
const WARM_UP = 50;

export const run = (bench: Bench) =>
  WebhookLoad.during(bench, async (load) => {
    const { sink } = load;
    const [bulk, samples] = [bench.size(1_000_000), bench.size(1000)];
    const probes = await Probes.beside(load, 'high');
    const sample = (count: number) => probes.sample(EVERY_MS, (sent) => sent < count);
    const report = (name: string, delays: number[], atMost?: number) => {
      bench.report({ name: `${name}, p50`, value: median(delays), unit: 'ms' });
      bench.report({
        name: `  p99 of ${shown(delays.length)}`,
        value: percentile(delays, 0.99),
        unit: 'ms',
        atMost,
      });
    };

    await sample(WARM_UP);
    report('An urgent message with nothing before it', await sample(samples / 2));

    const before = sink.count;
    await layBacklog(load, bulk);
    await sink.reaches(before + bulk / 100);
    await sample(WARM_UP);
    const [start, sentBefore] = [performance.now(), sink.count];
    const delays = await sample(samples);
    const rate = (sink.count - sentBefore - samples) / ((performance.now() - start) / 1000);
    report(`Behind ${shown(bulk)} bulk messages to the same endpoint`, delays, 250);
    bench.report({ name: 'Bulk messages sent meanwhile', value: rate, unit: '/s' });
    const waiting = bulk - (sink.count - before - samples - WARM_UP - 1);
    bench.report({
      name: 'Bulk messages still waiting at the end',
      value: waiting,
      unit: '',
      atLeast: bulk / 2,
    });
  });
