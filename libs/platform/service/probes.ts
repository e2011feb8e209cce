import { type SQL, sql } from 'drizzle-orm';
import { Router } from 'express';
import { collectDefaultMetrics } from 'prom-client';
import { sendJson } from '#libs/platform/http/router';
import { withDeadline } from '#libs/platform/runtime/waiting';
import { ProcessGauge } from './process-gauge.js';
import type { Context } from './service.js';

const PROBE_DEADLINE_MS = 2000;

interface DatabaseState {
  overdueSeconds: number;
  readOnly: boolean;
}

/** `transaction_read_only` is on both on a standby and under `default_transaction_read_only`. */
async function databaseState({ urgentDb }: Context, dueTimes: SQL[]): Promise<DatabaseState | undefined> {
  const [state] = await urgentDb.query<DatabaseState>(sql`
    select current_setting('transaction_read_only')::boolean as "readOnly",
      greatest(0, date_part('epoch', now() - least(
        (select min(due_at) from backlog), (select min(due_at) from batches where size > 0)
        ${sql.join(dueTimes.map((query) => sql`, (${query})`))}))) as "overdueSeconds"`);
  return state;
}

/** `/healthz`, `/readyz` and `/metrics`, which every process answers. */
export function probeRouter(context: Context, dueTimes: SQL[], isDraining: () => boolean): Router {
  const { metrics, broker } = context;
  collectDefaultMetrics({ register: metrics, eventLoopMonitoringPrecision: 100 });
  new ProcessGauge({
    name: 'belfry_queues_up',
    help: 'Whether this process can reach the queues.',
    aggregator: 'min',
    registers: [metrics],
    collect() {
      this.set(Number(broker.isReady()));
    },
  });
  return Router()
    .get('/healthz', (_request, response) => sendJson(response, 200, { status: 'ok' }))
    .get('/readyz', async (_request, response) => {
      const state = await withDeadline(
        databaseState(context, dueTimes),
        PROBE_DEADLINE_MS,
        'The probe',
      ).catch(() => undefined);
      const database = !state ? 'down' : state.readOnly ? 'read-only' : 'up';
      // Without Redis a process still accepts work, so it stays in the load balancer.
      const ready = database === 'up' && !isDraining();
      sendJson(response, ready ? 200 : 503, {
        status: !ready ? 'unavailable' : broker.isReady() ? 'ok' : 'degraded',
        database,
        queues: broker.isReady() ? 'up' : 'down',
        oldestOverdueSeconds: state?.overdueSeconds ?? null,
      });
    })
    .get('/metrics', async (_request, response) => {
      response.type(metrics.contentType).send(await metrics.metrics());
    });
}
