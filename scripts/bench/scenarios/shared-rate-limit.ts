import type { Bench } from '../bench.js';
import { Sink } from '../sink.js';

const LIMIT = 500;
const REPLICAS = 3;

export async function run(bench: Bench): Promise<void> {
  const count = bench.size(LIMIT * 30);
  const config = { channels: { webhook: { rateLimit: { limit: LIMIT, per: '1s' } } } };
  await bench.withStack({ config }, (stack) =>
    Sink.during(async (sink) => {
      await stack.start(['ingest', 'console']);
      const replicas = await Promise.all(
        Array.from({ length: REPLICAS }, () => stack.start(['webhook-worker'])),
      );
      await stack.api.put('/v1/endpoints/sink', { url: sink.url });
      await stack.api.put('/v1/workflows/bench', {
        on: 'bench',
        category: 'orders',
        steps: [{ channel: 'webhook', endpoint: 'sink' }],
      });
      await stack.api.post('/v1/queues/webhook/pause');
      await stack.publishMany(Array.from({ length: count }, () => ({ type: 'bench' })));
      await stack.api.post('/v1/queues/webhook/resume');

      await sink.reaches(1);
      const [startedAt, before] = [performance.now(), sink.count];
      await sink.reaches(count);
      const rate = ((count - before) * 1000) / (performance.now() - startedAt);
      bench.report({
        name: `${REPLICAS} replicas under one limit of ${LIMIT} a second`,
        value: rate,
        unit: '/s',
      });
      bench.report({
        name: '  distance from the limit',
        value: Math.abs(rate / LIMIT - 1) * 100,
        unit: '%',
        atMost: 5,
      });
      const busy = replicas.filter(({ text }) => text.includes('"state":"sent"'));
      bench.report({ name: '  replicas that sent', value: busy.length, unit: '', atLeast: REPLICAS });
    }),
  );
}
