import { hash } from 'node:crypto';
import { DELIVERY_STATES } from '#libs/pipeline/deliveries/states';
import { eventIds } from '#libs/pipeline/events/routes';
import type { StatsView } from '#libs/pipeline/monitoring/stats-routes';
import { only } from '#libs/platform/runtime/collections';
import type { AuditReport } from '#libs/product/audit-routes';
import type { Stack } from '#libs/testing/stack';
import { eventually } from '#libs/testing/waiting';
import { IDS_PER_STEP } from '#services/console/audit/unfinished-lists';
import { type Bench, median, secondsFor } from './bench.js';
import { storeHistory } from './stored-history.js';

const TARGET_MS = 300;
const AUDIT_TARGET_MS = 1000;
const TRIES = 5;

const STATS = [
  'last=1h',
  'last=6h',
  'last=24h',
  'last=7d',
  'last=30d',
  'last=7d&groupBy=workflow',
  'last=30d&groupBy=provider',
];

const SEARCHES = [
  'user-7',
  'busy',
  'User-7@example.com',
  '%2B14150000007',
  'order-70',
  'standing-order',
  'order-70-shipped',
  hash('md5', 'standing-order'),
  'dlv_70',
  'nobody@example.com',
];

const DEAD_LETTER_FILTERS = ['', 'channel=email', 'channel=wecom', 'reason=no_provider', 'workflow=campaign'];

const DELIVERY_FILTERS = [
  '',
  'userId=user-7',
  'userId=busy&channel=wecom',
  'eventId=evt_70',
  'channel=sms',
  'channel=wecom',
  'workflow=campaign',
  'reason=rejected&channel=wecom',
  ...DELIVERY_STATES.map((state) => `state=${state}`),
];

/** Lists that do not grow with deliveries, and are empty here or nearly so. */
const SMALL_LISTS = ['providers', 'workflows', 'actions', 'suppressions', 'notices', 'sandbox/messages'];

type Request = [path: string, body?: object];

const requestsFor = (broadcast: string): Request[] => [
  ...[
    '/metrics',
    '/v1/queues',
    '/v1/alerts?active=true',
    '/v1/stats/database',
    ...STATS.map((query) => `/v1/stats?${query}`),
    ...[...SEARCHES, broadcast].map((text) => `/v1/search?q=${text}`),
    ...DEAD_LETTER_FILTERS.flatMap((query) => [
      `/v1/dead-letters?${query}`,
      `/v1/dead-letters/groups?${query}`,
    ]),
    ...DELIVERY_FILTERS.map((query) => `/v1/deliveries?${query}`),
    `/v1/deliveries?eventId=${broadcast}`,
    `/v1/deliveries?eventId=${broadcast}&state=sent`,
    '/v1/events?recipient=user-7',
    '/v1/events?recipient=busy',
    '/v1/events/evt_70',
    `/v1/events/${broadcast}`,
    '/v1/broadcasts',
    '/v1/users',
    '/v1/users/user-7',
    '/v1/users/user-7/devices',
    '/v1/users/user-7/preferences',
    ...SMALL_LISTS.map((name) => `/v1/${name}`),
  ].map((path): Request => [path]),
  ['/v1/dead-letters/replay', { filter: { channel: 'email' }, dryRun: true }],
  ['/v1/audiences/count', { audience: { all: true } }],
  ['/v1/audiences/count', { audience: { where: { plan: 'pro' } } }],
  ['/v1/audiences/count', { audience: { all: true, activeWithin: '7d' } }],
];

/** The audit is timed once the console has read the history, which it does as it starts. */
async function timeAudit(bench: Bench, stack: Stack): Promise<void> {
  const caughtUp = `select from unfinished_scan where read_to + ${IDS_PER_STEP} > (select max(id) from deliveries)`;
  await eventually(async () => (await stack.sql(caughtUp)).length > 0, 600_000);
  const timed = async (query: string) => {
    let stuck = NaN;
    const seconds = await secondsFor(async () => {
      stuck = (await stack.api.get<AuditReport>(`/v1/audit?${query}`)).stuckDeliveries;
    });
    return { ms: seconds * 1000, stuck };
  };
  const times: number[] = [];
  while (times.length < TRIES) times.push((await timed('')).ms);
  bench.report({ name: '/v1/audit', value: median(times), unit: 'ms', atMost: AUDIT_TARGET_MS });
  bench.report({ name: '/v1/audit?full=true', value: (await timed('full=true')).ms, unit: 'ms' });

  // Some of the backlog is lost on purpose, so that an audit that is quick because it overlooks things cannot pass.
  const lost = await stack.sql<{ size: number }>('delete from backlog where id % 50 = 1 returning size');
  const { ms, stuck } = await timed('');
  const overlooked = Math.abs(lost.reduce((sum, { size }) => sum + size, 0) - stuck);
  const name = `/v1/audit, finding ${stuck} stuck deliveries`;
  bench.report({ name, value: ms, unit: 'ms', atMost: AUDIT_TARGET_MS });
  bench.report({ name: 'stuck deliveries that it miscounted', value: overlooked, unit: '', atMost: 0 });
}

export async function timeRequests(bench: Bench, stack: Stack, broadcastId: number): Promise<void> {
  const { api } = stack;
  for (const [path, body] of requestsFor(eventIds.format(broadcastId))) {
    const seconds: number[] = [];
    while (seconds.length < TRIES)
      seconds.push(await secondsFor(() => (body ? api.post(path, body) : api.get(path))));
    const name = body ? `${path} ${JSON.stringify(body)}` : path;
    bench.report({ name, value: median(seconds) * 1000, unit: 'ms', atMost: TARGET_MS });
  }
  await timeAudit(bench, stack);
}

/** Times what the console asks, each as the median of five calls. */
export function measureConsole(bench: Bench, size: number): Promise<void> {
  return bench.withStack({}, async (stack) => {
    await stack.cli(['migrate']).exited;
    // Only reading is measured, which the write-ahead log plays no part in.
    await stack.sql('alter table deliveries set unlogged');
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
    await timeRequests(bench, stack, broadcastId);
  });
}
