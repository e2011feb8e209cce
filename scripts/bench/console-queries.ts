import { hash } from 'node:crypto';
import type { StatsView } from '#libs/contracts/stats';
import { only } from '#libs/runtime/collections';
import { type Bench, median, secondsFor } from './bench.js';
import { storeHistory } from './stored-history.js';

const TARGET_MS = 300;
const TRIES = 5;

const queriesFor = (broadcastId: number): Record<string, string> => ({
  'stats, an hour': '/v1/stats?last=1h',
  'stats, 6 hours by minute': '/v1/stats?last=6h',
  'stats, a day': '/v1/stats',
  'stats, a week by workflow': '/v1/stats?last=7d&groupBy=workflow',
  'stats, 30 days by provider': '/v1/stats?last=30d&groupBy=provider',
  "the database's writes": '/v1/stats/database',
  queues: '/v1/queues',
  alerts: '/v1/alerts?active=true',
  actions: '/v1/actions',
  providers: '/v1/providers',
  'search by user': '/v1/search?q=user-7',
  'search by email address': '/v1/search?q=User-7@example.com',
  'search by phone number': '/v1/search?q=%2B14150000007',
  'search by order id': '/v1/search?q=order-70',
  'search by idempotency key': '/v1/search?q=order-70-shipped',
  'search by trace id': `/v1/search?q=${hash('md5', '1')}`,
  'search for the broadcast': `/v1/search?q=evt_${broadcastId}`,
  'search that finds nothing': '/v1/search?q=nobody@example.com',
  'dead letters': '/v1/dead-letters',
  'dead letters, none matching': '/v1/dead-letters?reason=no_provider',
  'dead letters by cause': '/v1/dead-letters/groups',
  deliveries: '/v1/deliveries',
  "a user's deliveries": '/v1/deliveries?userId=user-7',
  "an event's deliveries": '/v1/deliveries?eventId=evt_70',
  "the broadcast's deliveries": `/v1/deliveries?eventId=evt_${broadcastId}`,
  'failed deliveries': '/v1/deliveries?state=failed',
  'queued deliveries': '/v1/deliveries?state=queued',
  "a user's events": '/v1/events?recipient=user-7',
  'an event': '/v1/events/evt_70',
  'the broadcast and its counts': `/v1/events/evt_${broadcastId}`,
  '/metrics': '/metrics',
});

/** Times what the console asks, each as the median of five calls. */
export function measureConsole(bench: Bench, size: number): Promise<void> {
  return bench.withStack({}, async (stack) => {
    await stack.cli(['migrate']).exited;
    const { broadcastId } = await storeHistory(stack, size);
    const { stored, ended } = only(
      await stack.sql<{ stored: number; ended: number }>(
        `select count(*)::int as stored, count(*) filter (where state <> 'queued')::int as ended from deliveries`,
      ),
    );
    bench.report({ name: 'deliveries stored', value: stored, unit: '', atLeast: size });
    const { totals } = await stack.api.get<StatsView>('/v1/stats?last=30d');
    bench.report({
      name: 'stats differ from the deliveries by',
      value: Math.abs(totals.total - ended),
      unit: '',
      atMost: 0,
    });
    for (const [name, path] of Object.entries(queriesFor(broadcastId))) {
      const seconds: number[] = [];
      while (seconds.length < TRIES) seconds.push(await secondsFor(() => stack.api.get(path)));
      bench.report({ name, value: median(seconds) * 1000, unit: 'ms', atMost: TARGET_MS });
    }
  });
}
