import { type Logger, throttledWarning } from './logger.js';

/** Anything that runs until the process drains. */
export interface Task {
  stop(): Promise<void>;
}

export interface Loop extends Task {
  /** Runs a pass now, or straight after the one in progress. */
  wake(this: void): void;
}

interface LoopOptions {
  name: string;
  everyMs: number;
  log: Logger;
  runOnce(this: void, stopping: AbortSignal): Promise<unknown>;
}

const PAUSE_AFTER_FAILURE_MS = 250;

/** Runs one pass at a time: at once, whenever woken, and at least every `everyMs`. A failed pass is logged. */
export function startLoop({ name, everyMs, log, runOnce }: LoopOptions): Loop {
  const stopping = new AbortController();
  const warn = throttledWarning(log, `${name} failed and will be tried again`);
  let woken = false;
  let endRest = () => {};

  const rest = (ms: number) =>
    new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, ms);
      endRest = () => {
        clearTimeout(timer);
        resolve();
      };
    });

  async function run() {
    // The caller finishes wiring before the first pass.
    await Promise.resolve();
    while (!stopping.signal.aborted) {
      woken = false;
      let restMs = everyMs;
      try {
        await runOnce(stopping.signal);
      } catch (error) {
        if (stopping.signal.aborted) return;
        warn(error);
        woken = false;
        restMs = Math.min(everyMs, Math.max(PAUSE_AFTER_FAILURE_MS, everyMs / 10));
      }
      // Jitter keeps replicas from polling in step.
      if (!woken && !stopping.signal.aborted) await rest(restMs * (0.8 + Math.random() * 0.2));
    }
  }

  const running = run();
  return {
    wake() {
      woken = true;
      endRest();
    },
    stop() {
      stopping.abort();
      endRest();
      return running;
    },
  };
}
