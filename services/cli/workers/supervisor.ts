// The first process of `belfry start --workers`. It holds the port and looks after the workers, and runs no service.
import cluster, { type Worker } from 'node:cluster';
import { RateLimiterClusterMaster } from 'rate-limiter-flexible';
import { UsageError } from '#libs/platform/runtime/errors';
import type { Logger } from '#libs/platform/runtime/logger';
import { sleep } from '#libs/platform/runtime/waiting';
import { WORKER_MARK } from '#libs/platform/runtime/workers';
import { FAILED } from '../exit-codes.js';
import { CombinedMetrics } from './combined-metrics.js';
import type { FromSupervisor, FromWorker } from './messages.js';

/** Each worker gives up draining after 25 seconds. This is for one whose thread is stuck. */
const KILL_AFTER_MS = 28_000;
const FIRST_PAUSE_MS = 500;
/** The pause before a replacement doubles up to this. After a worker that has lived so long, there is none. */
const MAX_PAUSE_MS = 30_000;

interface Ending {
  code: number | null;
  signal: string | null;
}

interface Started {
  url: string;
  workerPid: number | undefined;
  ended: Promise<Ending>;
}

const tell = (worker: Worker, message: FromSupervisor) => void worker.send(message);

export class Supervisor {
  private readonly running = new Map<Worker, Promise<Ending>>();
  private readonly ready = new Set<Worker>();
  private readonly metrics = new CombinedMetrics();
  private isStopping = false;

  constructor(
    private readonly size: number,
    private readonly log: Logger,
  ) {}

  /** Gives the address once every worker is ready. If one cannot start, it stops the others and throws the reason. */
  async start(): Promise<string> {
    if (cluster.isWorker)
      throw new UsageError(
        'A process manager already runs Belfry as one of a cluster. Set the number of processes there, or use its fork mode.',
      );
    // JSON would turn a gauge's Infinity or NaN into null.
    cluster.setupPrimary({ serialization: 'advanced' });
    // The workers count failed sign-ins here, so that more workers do not allow more tries.
    new RateLimiterClusterMaster();
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => void this.drain(signal));
    const startAndKeep = async () => {
      const started = await this.startWorker();
      void this.keepReplacing(started);
      return started.url;
    };
    try {
      // The first starts alone, so that it alone migrates the database or meets a mistake in the settings.
      const url = await startAndKeep();
      await Promise.all(Array.from({ length: this.size - 1 }, startAndKeep));
      return url;
    } catch (error) {
      await this.stopWorkers();
      throw error;
    }
  }

  /** Once the supervisor is stopping, the promise never settles, because the process is about to end. */
  private startWorker(): Promise<Started> {
    return new Promise((resolve, reject) => {
      if (this.isStopping) return;
      const worker = cluster.fork({ [WORKER_MARK]: this.size });
      let reason: string | undefined;
      // This is a failure to spawn the worker or to write to it. In both cases `close` follows.
      worker.on('error', (error) => (reason ??= error.message));
      // Unlike `exit`, `close` comes after the worker's last message.
      const ended = new Promise<Ending>((end) =>
        worker.process.once('close', (code, signal) => {
          this.running.delete(worker);
          this.ready.delete(worker);
          this.metrics.retire(worker);
          end({ code, signal });
          reason ??= `A worker ended with ${signal ?? `code ${code}`} before it was ready.`;
          if (!this.isStopping) reject(new UsageError(reason));
        }),
      );
      this.running.set(worker, ended);
      worker.on('message', (message: FromWorker) => {
        if (message.kind === 'failed') reason = message.reason;
        else if (message.kind === 'measured') this.metrics.record(worker, message.id, message.own);
        else if (message.kind === 'scrape')
          this.metrics.scrape([...this.ready], message.shared).then(
            (text) => tell(worker, { kind: 'scraped', id: message.id, text }),
            (err: unknown) => this.log.error({ err }, "Could not combine the workers' metrics"),
          );
        else if (message.kind === 'ready' && !this.isStopping) {
          this.ready.add(worker);
          resolve({ url: message.url, workerPid: worker.process.pid, ended });
        }
      });
    });
  }

  private async keepReplacing(first: Started): Promise<void> {
    let pauseMs = 0;
    const pause = async () => {
      await sleep(pauseMs);
      pauseMs = Math.min(MAX_PAUSE_MS, Math.max(FIRST_PAUSE_MS, 2 * pauseMs));
    };
    for (let current = first; ;) {
      const readyAt = performance.now();
      const ending = await current.ended;
      if (this.isStopping) return;
      this.log.error({ workerPid: current.workerPid, ...ending }, 'A worker ended, and will be replaced');
      if (performance.now() - readyAt > MAX_PAUSE_MS) pauseMs = 0;
      current = await this.startReplacement(pause);
      this.log.info({ workerPid: current.workerPid }, 'A worker was replaced');
    }
  }

  /** Keeps trying for as long as another worker serves, because the cause may pass, as an outage of the database does. */
  private async startReplacement(pause: () => Promise<void>): Promise<Started> {
    for (let isFirstTry = true; ; isFirstTry = false) {
      await pause();
      try {
        return await this.startWorker();
      } catch (error) {
        const reason = (error as UsageError).message;
        if (this.ready.size === 0) {
          this.log.error({ reason }, 'No worker is left, and a new one cannot start');
          await this.stopWorkers();
          process.exit(FAILED);
        }
        if (isFirstTry) this.log.error({ reason }, 'A new worker cannot start. Belfry keeps trying');
      }
    }
  }

  /** Says whether every worker that was serving has drained. */
  private async stopWorkers(): Promise<boolean> {
    this.isStopping = true;
    const workers = [...this.running];
    setTimeout(() => workers.forEach(([worker]) => worker.process.kill('SIGKILL')), KILL_AFTER_MS);
    const stop = async ([worker, ended]: (typeof workers)[number]) => {
      const wasReady = this.ready.has(worker);
      // A message works on Windows too, where a signal ends a process at once.
      if (wasReady) tell(worker, { kind: 'drain' });
      else worker.process.kill('SIGTERM');
      return (await ended).code === 0 || !wasReady;
    };
    return (await Promise.all(workers.map(stop))).every(Boolean);
  }

  private async drain(signal: string): Promise<void> {
    if (this.isStopping) return;
    this.log.info({ signal }, 'Draining');
    process.exit((await this.stopWorkers()) ? 0 : FAILED);
  }
}
