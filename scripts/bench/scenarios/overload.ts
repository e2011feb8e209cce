import { randomBytes } from 'node:crypto';
import { type Bench, inParallel, memoryMb, shown } from '../bench.js';
import { SAMPLE_TYPE } from '../sample-events.js';
import { WebhookLoad } from '../webhook-load.js';

const PATIENCE_MS = 600_000;
const EVENTS_IN_BATCH = 1000;

/** Just under the limit of 10 MB, and with no keys, so that it is new each time. */
function fullBatch(): Buffer {
  const event = () => ({
    type: SAMPLE_TYPE,
    recipients: ['someone'],
    data: { text: randomBytes(5000).toString('hex') },
  });
  return Buffer.from(JSON.stringify({ events: Array.from({ length: EVENTS_IN_BATCH }, event) }));
}

/** Each connection posts one batch, all at once. Gives the peak memory, once all that was accepted has gone out. */
const flood = (bench: Bench, connections: number) =>
  WebhookLoad.during(bench, async ({ stack, sink, belfry }) => {
    const body = fullBatch();
    let accepted = 0;
    let refused = 0;
    await inParallel(connections, connections, async () => {
      const reply = await stack.api.request('POST', '/v1/events/batch', body).catch(() => undefined);
      if (reply?.status === 200) accepted++;
      else if (reply && [429, 503].includes(reply.status) && reply.headers['retry-after']) refused++;
    });
    await stack.idle(PATIENCE_MS);
    const peakMb = memoryMb(belfry, 'peak');
    bench.report({
      name: `${shown(connections)} batches of 10 MB at once: accepted`,
      value: accepted,
      unit: '',
      atLeast: 1,
    });
    bench.report({ name: '  refused with Retry-After', value: refused, unit: '' });
    bench.report({
      name: '  ended in any other way',
      value: connections - accepted - refused,
      unit: '',
      atMost: 0,
    });
    const differ = Math.abs(accepted * EVENTS_IN_BATCH - sink.count);
    bench.report({
      name: '  events accepted and events delivered differ by',
      value: differ,
      unit: '',
      atMost: 0,
    });
    bench.report({ name: '  peak memory, all services in one process', value: peakMb, unit: 'MB' });
    return peakMb;
  });

export async function run(bench: Bench): Promise<void> {
  const connections = bench.size(30);
  const [heavy, tenfold] = [await flood(bench, connections), await flood(bench, 10 * connections)];
  bench.report({
    name: 'Peak memory under ten times the load',
    value: tenfold / heavy,
    unit: 'times',
    atMost: 1.5,
  });
}
