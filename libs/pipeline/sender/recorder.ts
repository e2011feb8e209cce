import { Counter, Histogram, type Registry } from 'prom-client';
import type { ChannelName } from '#libs/channels/list';
import { deliveryIds } from '#libs/pipeline/deliveries/routes';
import { isPending } from '#libs/pipeline/deliveries/states';
import type { Transition } from '#libs/pipeline/deliveries/transition';
import { applyTransitions } from '#libs/pipeline/deliveries/transitions';
import { traceTransitions } from '#libs/pipeline/tracing/delivery-spans';
import { isDataError, isOutage, tookTooLong } from '#libs/platform/db/faults';
import { Batcher } from '#libs/platform/runtime/batcher';
import { groupBy } from '#libs/platform/runtime/collections';
import { throttledWarning } from '#libs/platform/runtime/logger';
import { sleep } from '#libs/platform/runtime/waiting';
import type { Context } from '#libs/platform/service/service';
import type { Candidate } from './candidate.js';

const RETRY_WRITE_MS = 200;

/** The workers of one process share these, each under its own `channel` label. */
function deliveryMetrics(registry: Registry) {
  const shared = <Metric>(name: string, create: (base: { name: string; registers: Registry[] }) => Metric) =>
    (registry.getSingleMetric(name) as Metric | undefined) ?? create({ name, registers: [registry] });
  return {
    ended: shared(
      'belfry_deliveries_total',
      (base) => new Counter({ ...base, help: 'Deliveries that ended.', labelNames: ['channel', 'state'] }),
    ),
    attempts: shared(
      'belfry_attempts_total',
      (base) => new Counter({ ...base, help: 'Attempts to send.', labelNames: ['channel', 'outcome'] }),
    ),
    duration: shared(
      'belfry_send_duration_seconds',
      (base) =>
        new Histogram({
          ...base,
          help: 'How long providers took to answer.',
          labelNames: ['channel'],
          buckets: [0.005, 0.025, 0.1, 0.25, 1, 5, 30],
        }),
    ),
  };
}

/** Writes a channel's outcomes in groups as they come. While PostgreSQL is away it keeps them and tries again. */
export class Recorder {
  readonly observeSendSeconds: (seconds: number) => void;
  private readonly metrics;
  private readonly warn;
  private readonly batcher = new Batcher({
    // A send keeps its place in the provider's window until it is written, so a larger group would stall the sending.
    maxWeight: 128,
    concurrency: 2,
    // Each write has a fixed cost equal to some dozens of rows, so a busy channel waits briefly to make fewer and
    // larger writes.
    spacingMs: 25,
    isolates: (error) => isDataError(error) || tookTooLong(error),
    flush: (transitions: Transition[]) => this.write(transitions, tookTooLong).then(() => []),
  });

  constructor(
    private readonly context: Context,
    private readonly channel: ChannelName,
  ) {
    this.metrics = deliveryMetrics(context.metrics);
    this.metrics.ended.inc({ channel, state: 'sent' }, 0);
    const duration = this.metrics.duration.labels({ channel });
    this.observeSendSeconds = (seconds) => duration.observe(seconds);
    this.warn = throttledWarning(context.log, 'Outcomes cannot be written yet, and are kept');
  }

  record(transition: Transition): Promise<void> {
    return this.batcher.add(transition).catch((error: unknown) => {
      if (!tookTooLong(error)) throw error;
      // The write timed out even by itself. Giving up would send the message again, so it is retried outside the
      // batcher, where it delays no other write.
      return this.write([transition], () => false);
    });
  }

  private async write(transitions: Transition[], givesUp: (error: unknown) => boolean): Promise<void> {
    for (;;) {
      try {
        return this.report(await applyTransitions(this.context.db.hot, transitions));
      } catch (error) {
        if (!isOutage(error) || givesUp(error)) throw error;
        this.warn(error);
        await sleep(RETRY_WRITE_MS);
      }
    }
  }

  /** One log line for each trace and result in the group. Addresses and content stay out of the log. */
  private report(applied: Transition[]): void {
    const { channel } = this;
    traceTransitions(applied);
    const traceOf = ({ delivery }: Transition) => (delivery as Candidate).traceId;
    const outcomeOf = ({ attempts }: Transition) => attempts?.at(-1)?.outcome;
    for (const group of groupBy(
      applied,
      (change) => `${traceOf(change)}${change.state}${change.reason}${outcomeOf(change)}`,
    ).values()) {
      const [first] = group;
      const { state, reason } = first;
      const outcome = outcomeOf(first);
      if (outcome) this.metrics.attempts.inc({ channel, outcome }, group.length);
      if (!isPending(state)) this.metrics.ended.inc({ channel, state }, group.length);
      const facts = {
        traceId: traceOf(first),
        channel,
        state,
        reason,
        count: group.length,
        firstId: deliveryIds.format(first.delivery.id),
      };
      this.context.log[state === 'dead' ? 'warn' : 'info'](facts, 'Deliveries changed state');
    }
  }
}
