import { sql } from 'drizzle-orm';
import type { ChannelName, ContentOf } from '#libs/channels/list';
import { lockDeliveries } from '#libs/pipeline/deliveries/refs';
import { applyTransitions } from '#libs/pipeline/deliveries/transitions';
import { watchSubscriptions } from '#libs/pipeline/endpoints/subscriptions';
import { hooksFor } from '#libs/pipeline/hooks';
import type { Fetcher } from '#libs/pipeline/late-decisions/fetcher';
import { TenantGate } from '#libs/pipeline/tenant-limits/gate';
import { suppress } from '#libs/pipeline/users/suppressions';
import { WorkflowCatalogue } from '#libs/pipeline/workflows/catalogue';
import type { Db } from '#libs/platform/db/database';
import { MAX_JOB_SIZE } from '#libs/platform/queue/backlog';
import { startWorkQueue } from '#libs/platform/queue/work-queue';
import { startLoop, type Task } from '#libs/platform/runtime/loop';
import type { Context } from '#libs/platform/service/service';
import { BatchRun } from './batch-run.js';
import { Circuits, circuitsTopic } from './circuits.js';
import { Composer } from './composer.js';
import { startDeadLetterQueue } from './dead-letter-queue.js';
import type { DeadAddress } from './dead-address.js';
import { DeliveryAttempts } from './delivery-attempts.js';
import type { ChannelProviders } from './limited-provider.js';
import { registerProviders } from './provider-states.js';
import { readersInProcess, ReceiptReader } from './receipt-reader.js';
import { Recorder } from './recorder.js';
import { RepeatedRefusals } from './repeated-refusals.js';
import { chooseProvider } from './sender-parts.js';

/**
 * This is high because batches spend most of their time waiting for a provider, and slow lanes must never fill the
 * worker. Hundreds of endpoints that hang can each hold several batches until their sends time out.
 */
const BATCHES_AT_ONCE = 10_000;

export interface SenderOptions<Content> {
  providers: ChannelProviders<Content>;
  /** What to do about an address that a provider calls dead. By default it is suppressed. */
  onDeadAddress?(this: void, tx: Db, dead: DeadAddress): Promise<void>;
}

async function abandon(tx: Db, id: number): Promise<void> {
  const stuck = await lockDeliveries(
    tx,
    sql`d.id = ${id} and d.state in ('scheduled', 'queued', 'sending', 'retrying')`,
    1,
  );
  const detail = 'Belfry failed each time that it worked on this delivery. Its log has the cause.';
  await applyTransitions(
    tx,
    stuck.map((delivery) => ({ delivery, state: 'dead', reason: 'internal_error', detail })),
  );
}

/** Runs a channel in this process: its queue, its delivery loop and its dead-letter queue. */
export async function startSender<Name extends ChannelName>(
  context: Context,
  channel: Name,
  {
    providers,
    onDeadAddress = (tx, { to, reason }) => suppress(tx, channel, to, reason),
  }: SenderOptions<ContentOf<Name>>,
): Promise<Task & { circuits: Circuits }> {
  const { clock, log, settings, signals } = context;
  watchSubscriptions(signals);
  const circuits = new Circuits(context, channel, providers.laneOf);
  const { configured } = providers;
  if (configured) {
    await registerProviders(
      context.db,
      channel,
      configured.map(({ type, provider }) => ({ type, name: provider.name })),
    );
    readersInProcess(context).set(
      channel,
      configured.map(({ type, provider }) => new ReceiptReader(context, channel, type, provider)),
    );
  }
  await circuits.retryMisconfigured();
  await circuits.refresh();
  const refreshing = startLoop({
    name: `Reading the circuits of ${channel}`,
    everyMs: settings.pollMs,
    log,
    runOnce: () => circuits.refresh(),
  });
  signals.subscribe(circuitsTopic(channel), refreshing.wake);

  const sendHooks = hooksFor('sending').flatMap((byChannel) => byChannel[channel]?.(signals) ?? []);
  const recorder = new Recorder(context, channel);
  const composer = new Composer(context);
  const refusals = new RepeatedRefusals(context, channel, circuits, onDeadAddress);
  const tenantGate = new TenantGate(context.urgentDb);
  const attempts = new DeliveryAttempts<ContentOf<Name>>(context, composer, circuits, refusals, recorder, {
    onDeadAddress,
    sendHooks,
    tenantGate,
  });
  let fetcher: Promise<Fetcher> | undefined;
  const loadFetcher = async () => new (await import('../late-decisions/fetcher.js')).Fetcher(context);
  const parts = {
    fetcher: () => (fetcher ??= loadFetcher()),
    channel,
    clock,
    catalogue: new WorkflowCatalogue(),
    providers,
    circuits,
    refusals,
    composer,
    attempts,
    recorder,
    sendHooks,
    tenantGate,
  };
  const queue = startWorkQueue(context, {
    queue: channel,
    concurrency: BATCHES_AT_ONCE,
    async jobSize(lane) {
      const provider = await chooseProvider(parts, lane);
      if (!provider) return 0;
      return 'reason' in provider ? MAX_JOB_SIZE : provider.jobSize;
    },
    process: (batch) => new BatchRun(parts, batch).run(),
    abandon,
  });
  const deadLetters = startDeadLetterQueue(context, channel);
  const pollers: Task[] = [];
  for (const { provider } of configured ?? []) {
    const polling = provider.adapter.receiptPolling;
    if (!polling) continue;
    const { startReceiptPoller } = await import('./receipt-poller.js');
    const noteError = (detail: string) => circuits.noteError(provider.name, detail);
    pollers.push(startReceiptPoller(context, { channel, provider, polling, onDeadAddress, noteError }));
  }

  return {
    circuits,
    async stop() {
      const stopping = [queue.stop(), deadLetters.stop(), ...pollers.map((poller) => poller.stop())];
      await Promise.all([...stopping, fetcher?.then((loaded) => loaded.stop())]);
      await Promise.all([refreshing.stop(), providers.close()]);
    },
  };
}
