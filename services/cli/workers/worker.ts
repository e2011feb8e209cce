// What a process does besides running its services, when it is one of several workers.
import cluster from 'node:cluster';
import { EventEmitter, once } from 'node:events';
import { inspect } from 'node:util';
import type { Registry } from 'prom-client';
import { UsageError } from '#libs/platform/runtime/errors';
import { ProcessGauge } from '#libs/platform/service/process-gauge';
import type { StartService } from '#libs/platform/service/service';
import { FAILED } from '../exit-codes.js';
import { warnOfFewConnections } from './connections.js';
import { type FromSupervisor, type FromWorker, isGauge, type Metrics } from './messages.js';

const SCRAPE_DEADLINE_MS = 5000;

const tell = (message: FromWorker) =>
  new Promise((sent) => process.send?.(message, undefined, undefined, sent));

function onMessage(listener: (message: FromSupervisor) => void): void {
  process.on('message', listener);
}

/** `shared` are the gauges that describe the database, and `own` is what this process has counted or holds. */
function measure(registry: Registry, which: 'shared' | 'own'): Promise<Metrics> {
  const chosen = registry.getMetricsAsArray().filter((metric) => {
    const isShared =
      isGauge(metric) && metric.name.startsWith('belfry_') && !(metric instanceof ProcessGauge);
    return isShared === (which === 'shared');
  });
  // The declarations leave out `get`, which every metric has.
  return Promise.all(
    chosen.map((metric) => (metric as unknown as { get(): Promise<Metrics[number]> }).get()),
  );
}

/** Answers `/metrics` for all workers, in place of the route that answers for one process. */
const serveMetrics: StartService = ({ metrics }) => {
  const answers = new EventEmitter();
  let scrapes = 0;
  onMessage((message) => {
    if (message.kind === 'scraped') answers.emit(`answer ${message.id}`, message.text);
    if (message.kind === 'measure')
      void measure(metrics, 'own').then((own) => tell({ kind: 'measured', id: message.id, own }));
  });
  return {
    mount(app) {
      app.get('/metrics', async (_request, response) => {
        const id = scrapes++;
        void tell({ kind: 'scrape', id, shared: await measure(metrics, 'shared') });
        const signal = AbortSignal.timeout(SCRAPE_DEADLINE_MS);
        const [text] = (await once(answers, `answer ${id}`, { signal })) as [string];
        response.type(metrics.contentType).send(text);
      });
    },
  };
};

/** Runs the services with further `parts`. The first worker, which starts before all others, also warns of settings. */
type Open = (isFirst: boolean, parts: StartService[]) => Promise<{ url: string; drain(this: void): void }>;

export async function runAsWorker(open: Open): Promise<void> {
  const { worker } = cluster;
  if (!worker) throw new Error('Only the supervisor starts a worker.');
  // Writing to a supervisor that has been killed fails. `disconnect` follows, and is handled below.
  worker.on('error', () => undefined);
  const isFirst = worker.id === 1;
  try {
    const { url, drain } = await open(
      isFirst,
      isFirst ? [serveMetrics, warnOfFewConnections] : [serveMetrics],
    );
    process.on('SIGTERM', drain).on('SIGINT', drain);
    onMessage(({ kind }) => void (kind === 'drain' && drain()));
    worker.once('disconnect', () => {
      // The supervisor was killed. Without this flag Node would exit at once, and the sends in progress would be repeated.
      worker.exitedAfterDisconnect = true;
      drain();
    });
    await tell({ kind: 'ready', url });
  } catch (error) {
    // The supervisor prints the reason, once, however many workers fail.
    await tell({ kind: 'failed', reason: error instanceof UsageError ? error.message : inspect(error) });
    process.exit(FAILED);
  }
}
