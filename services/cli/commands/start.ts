import { existsSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { readEnvironment } from '#libs/platform/runtime/environment';
import { createLogger, type Logger } from '#libs/platform/runtime/logger';
import { withDeadline } from '#libs/platform/runtime/waiting';
import type { Host } from '#libs/platform/service/host';
import { greeting } from '../greeting.js';
import { examples } from '../help.js';

/** Kubernetes and our Compose file allow 30 seconds. Work that is unfinished by then is recovered as after a crash. */
const DRAIN_DEADLINE_MS = 25_000;

function drainOnSignal(host: Host, log: Logger): void {
  let draining = false;
  const drain = (signal: string) => {
    // npm passes on a signal that the terminal has already sent to the whole group.
    if (draining) return;
    draining = true;
    log.info({ signal }, 'Draining');
    withDeadline(host.drain(), DRAIN_DEADLINE_MS, 'Draining').then(
      () => process.exit(0),
      (err: unknown) => {
        log.error({ err }, 'Stopped before everything had drained');
        process.exit(1);
      },
    );
  };
  process.on('SIGTERM', drain).on('SIGINT', drain);
}

async function start(names: string[]): Promise<void> {
  // Liquid's date filter reads wall time through the process's zone, and is an hour off near its clock changes.
  process.env.TZ = 'UTC';
  // Batches outlive the young generation, and V8 would let that garbage grow to several times the live heap.
  setFlagsFromString('--heap-growing-percent=50');
  // V8 would put query results straight into the old generation, where they keep their rows until a full collection.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // Helper threads make each young collection a little shorter, but take more CPU from the other work than they save.
  setFlagsFromString('--no-parallel-scavenge');
  const { chooseServices, loadServices } = await import('../services.js');
  const { readSettings } = await import('#libs/product/settings');
  const services = chooseServices(names);
  const settings = readSettings(readEnvironment());
  const log = createLogger(settings.logLevel);
  if (existsSync('.env')) {
    const { misspeltSettings } = await import('../misspelt-settings.js');
    for (const warning of await misspeltSettings(settings)) log.warn(warning);
  }
  // A client library's stray rejection must not end every other send in the process.
  process.on('unhandledRejection', (err) =>
    log.error({ err }, 'A promise was rejected and nobody was waiting'),
  );
  const { checkPlugins, startBelfry } = await import('#libs/product/start');
  // A broken plug-in is reported before anything is said about a database.
  await checkPlugins(settings);
  if (!settings.postgres && !existsSync(settings.dataDir))
    console.log(`Creating the embedded database in ${settings.dataDir}, which takes a moment.`);
  const host = await startBelfry(settings, await loadServices(services), log, services);
  drainOnSignal(host, log);
  const queues = settings.redis ? 'redis' : 'postgres';
  log.info(
    { url: host.url, services, database: settings.postgres ? 'postgres' : 'embedded', queues },
    'Ready',
  );
  if (!settings.postgres) console.log(greeting(host, settings));
}

export function addStartCommand(program: Command): void {
  program
    .command('start')
    .summary('Run Belfry, or some of its services.')
    .description('Run services in this process, after bringing the database up to date.')
    .argument(
      '[service...]',
      "ingest, directory, scheduler, inbox, console, or a channel's worker such as email-worker; all, if none is named",
    )
    .addHelpText('after', examples('belfry start', 'belfry start ingest email-worker'))
    .action(start);
}
