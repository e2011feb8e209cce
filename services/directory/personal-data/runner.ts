import { Counter, Gauge } from 'prom-client';
import type { ErasureStep } from '#libs/pipeline/personal-data/declaration';
import { erasureIds } from '#libs/pipeline/personal-data/routes';
import type { Task } from '#libs/platform/runtime/loop';
import type { Context } from '#libs/platform/service/service';
import { startJobRunner } from '../stored-jobs.js';
import { runErasure } from './erasure.js';
import { claimErasure, ERASURES_TOPIC, type Job, openErasures, updateClaimed } from './jobs.js';

function registerMetrics({ db, metrics }: Context): Counter {
  const registers = [metrics];
  const gauge = (name: string, help: string, field: 'count' | 'oldestSeconds') =>
    new Gauge({
      name,
      help,
      registers,
      async collect() {
        // The other metrics are still worth a scrape while the database is away.
        const open = await openErasures(db).catch(() => undefined);
        if (open) this.set(open[field]);
      },
    });
  gauge('belfry_erasures_open', 'Erasures that have not finished.', 'count');
  gauge(
    'belfry_erasures_oldest_seconds',
    'The age of the oldest erasure that has not finished.',
    'oldestSeconds',
  );
  return new Counter({
    name: 'belfry_users_erased_total',
    help: 'Users that this process erased.',
    registers,
  });
}

export function startErasureRunner(context: Context, steps: ErasureStep[]): Task {
  const { db, log } = context;
  const erased = registerMetrics(context);
  return startJobRunner<Job>(context, {
    loopNames: { running: 'Running erasures', renewing: "Renewing an erasure's lease" },
    topic: ERASURES_TOPIC,
    claim: claimErasure,
    updateClaimed,
    async run(job, stopping) {
      const finished = await runErasure(db, job, steps, stopping);
      if (finished) erased.inc(job.userCount);
      return finished;
    },
    logFailure: ({ id }, err) =>
      log.error({ err, erasure: erasureIds.format(id) }, 'An erasure failed and will be tried again'),
    afterRun: () => db.announce(ERASURES_TOPIC),
  });
}
