import { sql } from 'drizzle-orm';
import { Counter, Gauge, Histogram } from 'prom-client';
import type { HistoryEntry } from '#libs/features/reminders/catch-up';
import { HEARTBEAT_EVERY_MS, recordHeartbeat, schedulerHealth } from '#libs/features/reminders/health';
import { TIMER_WINDOW_MS } from '#libs/platform/queue/timers';
import { only } from '#libs/platform/runtime/collections';
import { ProcessGauge } from '#libs/platform/service/process-gauge';
import type { Context } from '#libs/platform/service/service';

/** Reports on a scheduler: the log line at its start, its heartbeat and its metrics. */
export class SchedulerMonitor {
  private readonly heartbeat: Gauge;
  private readonly firings: Counter<'outcome'>;
  private readonly lateness: Histogram;
  private heartbeatStoredAt = -Infinity;

  constructor(private readonly context: Context) {
    const registers = [context.metrics];
    this.heartbeat = new ProcessGauge({
      name: 'belfry_scheduler_heartbeat_timestamp_seconds',
      help: 'When this scheduler last finished looking for due reminders.',
      aggregator: 'max',
      registers,
    });
    this.firings = new Counter({
      name: 'belfry_reminder_firings_total',
      help: 'Firings that this scheduler recorded.',
      labelNames: ['outcome'],
      registers,
    });
    for (const outcome of ['fired', 'missed']) this.firings.inc({ outcome }, 0);
    this.lateness = new Histogram({
      name: 'belfry_reminder_lateness_seconds',
      help: "From a reminder's time until its event was committed.",
      buckets: [0.05, 0.1, 0.25, 1, 5, 30, 300, 3600],
      registers,
    });
    new Gauge({
      name: 'belfry_reminders_oldest_overdue_seconds',
      help: 'How long the oldest due reminder has waited. Every scheduler reports the same.',
      registers,
      async collect() {
        const health = await schedulerHealth(context.urgentDb).catch(() => undefined);
        this.set(health?.oldestOverdueSeconds ?? NaN);
      },
    });
  }

  async logStart(): Promise<void> {
    const { db, clock, log } = this.context;
    const now = new Date(clock.now());
    const windowEnd = new Date(now.getTime() + TIMER_WINDOW_MS);
    const counts = only(
      await db.query<{ overdue: number; dueInWindow: number }>(sql`
        select count(*) filter (where due_at <= ${now}) as overdue, count(*) filter (where due_at > ${now}) as "dueInWindow"
        from reminder_timers where due_at <= ${windowEnd}`),
    );
    log.info({ now, windowEnd, ...counts }, 'The scheduler started');
  }

  async batchFired(firings: { entry: HistoryEntry; dueAt: number }[], traceId: string): Promise<void> {
    const { clock, log } = this.context;
    const now = clock.now();
    const counts: Record<string, number> = {};
    for (const { entry, dueAt } of firings) {
      counts[entry.outcome] = (counts[entry.outcome] ?? 0) + entry.count;
      if (entry.outcome === 'fired') this.lateness.observe((now - dueAt) / 1000);
    }
    for (const [outcome, count] of Object.entries(counts)) this.firings.inc({ outcome }, count);
    if (counts.missed) log.warn({ traceId, ...counts }, 'Recorded reminders as missed');
    else log.debug({ traceId, ...counts }, 'Fired reminders');
    await this.sendHeartbeat();
  }

  async sendHeartbeat(): Promise<void> {
    const { clock, urgentDb } = this.context;
    this.heartbeat.set(clock.now() / 1000);
    if (performance.now() - this.heartbeatStoredAt < HEARTBEAT_EVERY_MS) return;
    this.heartbeatStoredAt = performance.now();
    await recordHeartbeat(urgentDb);
  }
}
