import { existsSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { type Command, InvalidArgumentError } from 'commander';
import { readEnvironment } from '#libs/platform/runtime/environment';
import { UsageError } from '#libs/platform/runtime/errors';
import { createLogger, type Logger } from '#libs/platform/runtime/logger';
import type { Settings } from '#libs/platform/runtime/settings';
import { withDeadline } from '#libs/platform/runtime/waiting';
import { groupSize, MAX_WORKERS } from '#libs/platform/runtime/workers';
import type { Host } from '#libs/platform/service/host';
import type { StartService } from '#libs/platform/service/service';
import { greeting } from '../greeting.js';
import { examples } from '../help.js';

/** Kubernetes and our Compose file allow 30 seconds. Work that is unfinished by then is recovered as after a crash. */
const DRAIN_DEADLINE_MS = 25_000;

/** Makes the function that drains the host and ends the process. */
function drainer(host: Host, log: Logger, onFirstCall?: (signal?: string) => void) {
  let draining = false;
  return (signal?: string) => {
    // npm passes on a signal that the terminal has already sent to the whole group.
    if (draining) return;
    draining = true;
    onFirstCall?.(signal);
    withDeadline(host.drain(), DRAIN_DEADLINE_MS, 'Draining').then(
      () => process.exit(0),
      (err: unknown) => {
        log.error({ err }, 'Stopped before everything had drained');
        process.exit(1);
      },
    );
  };
}

async function prepare(names: string[]) {
  const { chooseServices } = await import('../services.js');
  const { readSettings } = await import('#libs/product/settings');
  const services = chooseServices(names);
  const settings = readSettings(readEnvironment());
  return { services, settings, log: createLogger(settings.logLevel) };
}
type Prepared = Awaited<ReturnType<typeof prepare>>;

/** Runs the services in this process, with any further `parts`. */
async function open({ services, settings, log }: Prepared, isFirst = true, parts: StartService[] = []) {
  if (isFirst && existsSync('.env')) {
    const { misspeltSettings } = await import('../misspelt-settings.js');
    for (const warning of await misspeltSettings(settings)) log.warn(warning);
  }
  // A client library's stray rejection must not end every other send in the process.
  process.on('unhandledRejection', (err) =>
    log.error({ err }, 'A promise was rejected and nobody was waiting'),
  );
  const { loadServices } = await import('../services.js');
  const { checkPlugins, startBelfry } = await import('#libs/product/start');
  // A broken plug-in is reported before anything is said about a database.
  await checkPlugins(settings);
  if (!settings.postgres && !existsSync(settings.dataDir))
    console.log(`Creating the embedded database in ${settings.dataDir}, which takes a moment.`);
  return startBelfry(settings, [...(await loadServices(services)), ...parts], log, services);
}

function logReady({ services, settings, log }: Prepared, url: string, workers?: number): void {
  const queues = settings.redis ? 'redis' : 'postgres';
  log.info(
    { url, services, database: settings.postgres ? 'postgres' : 'embedded', queues, workers },
    'Ready',
  );
}

async function startAlone(prepared: Prepared): Promise<void> {
  const { settings, log } = prepared;
  const host = await open(prepared);
  const drain = drainer(host, log, (signal) => log.info({ signal }, 'Draining'));
  process.on('SIGTERM', drain).on('SIGINT', drain);
  logReady(prepared, host.url);
  if (!settings.postgres) console.log(greeting(host, settings));
}

async function startAsWorker(names: string[]): Promise<void> {
  const { runAsWorker } = await import('../workers/worker.js');
  await runAsWorker(async (isFirst, parts) => {
    const prepared = await prepare(names);
    const host = await open(prepared, isFirst, parts);
    return { url: host.url, drain: drainer(host, prepared.log) };
  });
}

function countWorkers(flag: number | undefined, { workers, config, postgres }: Settings): number {
  const count = flag ?? workers ?? config.workers;
  if (count === 1 || postgres) return count;
  const source = flag ? '--workers' : workers ? 'BELFRY_WORKERS' : 'workers, in the configuration file';
  throw new UsageError(
    `${source}: only one process can open the embedded database. To run ${count} workers, set DATABASE_URL.`,
  );
}

async function start(names: string[], options: { workers?: number }): Promise<void> {
  // Liquid's date filter reads wall time through the process's zone, and is an hour off near its clock changes.
  process.env.TZ = 'UTC';
  // Batches outlive the young generation, and V8 would let that garbage grow to several times the live heap.
  setFlagsFromString('--heap-growing-percent=50');
  // V8 would put query results straight into the old generation, where they keep their rows until a full collection.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // Helper threads make each young collection a little shorter, but take more CPU from the other work than they save.
  setFlagsFromString('--no-parallel-scavenge');
  if (groupSize() > 0) return startAsWorker(names);
  const prepared = await prepare(names);
  const workers = countWorkers(options.workers, prepared.settings);
  if (workers === 1) return startAlone(prepared);
  const { Supervisor } = await import('../workers/supervisor.js');
  logReady(prepared, await new Supervisor(workers, prepared.log).start(), workers);
}

function parseWorkers(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_WORKERS) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${MAX_WORKERS}.`);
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
    .option(
      '--workers <count>',
      'run this many processes behind the one port, to use more cores',
      parseWorkers,
    )
    .addHelpText(
      'after',
      examples('belfry start', 'belfry start ingest email-worker', 'belfry start --workers 4'),
    )
    .action(start);
}
