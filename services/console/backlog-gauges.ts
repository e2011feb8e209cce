import { Gauge } from 'prom-client';
import { PRIORITIES } from '#libs/contracts/channels';
import { queueDepths } from '#libs/queue/depths';
import type { Context } from '#libs/service/service';

/** Gauges of the shared backlog. Every replica that registers them reports the same, so take the `max`. */
export function registerBacklogGauges({ metrics, db }: Context): void {
  const gauge = (name: string, help: string, field: 'waiting' | 'delayed' | 'oldestWaitingSeconds') =>
    new Gauge({
      name,
      help,
      labelNames: ['channel', 'priority'],
      registers: [metrics],
      async collect() {
        const depths = await queueDepths(db).catch(() => []);
        this.reset();
        for (const depth of depths)
          this.set({ channel: depth.queue, priority: PRIORITIES[depth.priority] }, depth[field]);
      },
    });
  gauge('belfry_backlog_waiting', 'Items that are due and not yet started.', 'waiting');
  gauge('belfry_backlog_delayed', 'Items that are held until a later time.', 'delayed');
  gauge('belfry_backlog_oldest_seconds', 'How long the oldest due item has waited.', 'oldestWaitingSeconds');
}
