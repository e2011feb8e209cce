import type { Worker } from 'node:cluster';
import { EventEmitter, once } from 'node:events';
import { AggregatorRegistry } from 'prom-client';
import { type FromSupervisor, isGauge, type Metrics } from './messages.js';

/** A worker that is too busy to answer must not cost Prometheus the whole scrape. */
const ANSWER_DEADLINE_MS = 2000;

/**
 * The metrics of all workers, as those of one process. prom-client's own `clusterMetrics` would forget the counts of a
 * worker that ends. Prometheus reads a counter that falls as a restart, and would count all that is left of it again.
 */
export class CombinedMetrics {
  private readonly latest = new Map<Worker, Metrics>();
  private ofEndedWorkers: object[] = [];
  private readonly answers = new EventEmitter();
  private questions = 0;

  record(worker: Worker, id: number, own: Metrics): void {
    // prom-client would leave this one out.
    const start = own.find(({ name }) => name === 'process_start_time_seconds');
    if (start) start.aggregator = 'min';
    this.latest.set(worker, own);
    this.answers.emit(`answer ${id}`);
  }

  /** Keeps what a worker that has ended had counted when it was last asked. */
  retire(worker: Worker): void {
    const counts = (this.latest.get(worker) ?? []).filter((metric) => !isGauge(metric));
    this.latest.delete(worker);
    this.ofEndedWorkers = AggregatorRegistry.aggregate([this.ofEndedWorkers, counts]).getMetricsAsArray();
  }

  /** Gives the text of `/metrics`. For a worker that does not answer in time, its previous answer counts. */
  async scrape(workers: Worker[], shared: Metrics): Promise<string> {
    const ask = (worker: Worker) => {
      const id = this.questions++;
      worker.send({ kind: 'measure', id } satisfies FromSupervisor);
      return once(this.answers, `answer ${id}`, { signal: AbortSignal.timeout(ANSWER_DEADLINE_MS) });
    };
    await Promise.allSettled(workers.map(ask));
    return AggregatorRegistry.aggregate([...this.latest.values(), this.ofEndedWorkers, shared]).metrics();
  }
}
