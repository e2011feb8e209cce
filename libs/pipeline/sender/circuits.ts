import { and, eq, lte, sql } from 'drizzle-orm';
import type { ChannelName } from '#libs/channels/list';
import { epochMs } from '#libs/platform/db/database';
import { announceLane } from '#libs/platform/queue/wake-ups';
import type { QueueContext } from '#libs/platform/queue/context';
import type { ProviderFault } from './provider.js';
import { faultDelayMs } from './retries.js';
import { circuits, providers } from './tables.js';

export const circuitsTopic = (channel: ChannelName) => `circuits:${channel}`;
/** The present time, rounded down so that it has already passed by the clock of every replica. */
export const DUE_NOW = sql`date_trunc('seconds', now())`;
const MAX_OPEN_MS = 3_600_000;

/**
 * The state of a provider's circuit. `probe` means that it has been open long enough for one message to test the
 * provider. `suspected` means that only a run of identical refusals opened it, so the provider still gets the messages
 * that it has not refused when no other provider can take them.
 */
export type CircuitState = 'closed' | 'open' | 'probe' | 'suspected';

/** Which of a channel's providers are failing. The table is shared by all replicas; this is one process's copy. */
export class Circuits {
  private failing = new Map<string, { failures: number; openUntil: number; suspected: boolean }>();
  private disabled = new Set<string>();
  /** Counts this process's writes, so that a read that began before a write cannot overwrite its result. */
  private writes = { begun: 0, ended: 0 };

  constructor(
    private readonly context: QueueContext,
    private readonly channel: ChannelName,
    private readonly laneOf?: (provider: string) => string | undefined,
  ) {}

  stateOf(provider: string): CircuitState {
    if (this.disabled.has(provider)) return 'open';
    const circuit = this.failing.get(provider);
    if (!circuit) return 'closed';
    if (circuit.openUntil <= this.context.clock.now()) return 'probe';
    return circuit.suspected ? 'suspected' : 'open';
  }

  /** Whether ordinary messages, and not only a probe, may be sent to the provider. */
  admits(provider: string): boolean {
    const state = this.stateOf(provider);
    return state === 'closed' || state === 'suspected';
  }

  /** Whether the provider is suspected. This stays true while a probe is due. */
  isSuspected(provider: string): boolean {
    return this.failing.get(provider)?.suspected ?? false;
  }

  async refresh(): Promise<void> {
    const { ended } = this.writes;
    const rows = await this.context.urgentDb.query<{
      provider: string;
      failures: number | null;
      openUntil: number;
      suspected: boolean;
    }>(sql`
      select provider, failures, ${epochMs(sql`open_until`)} as "openUntil", suspected is true as suspected
      from circuits where channel = ${this.channel}
      union all select name, null, 0, false from providers where channel = ${this.channel} and disabled_at is not null`);
    if (this.writes.begun !== ended) return;
    const wereOpen = [...this.failing.keys(), ...this.disabled].filter(
      (name) => this.stateOf(name) === 'open',
    );
    this.failing = new Map();
    this.disabled = new Set();
    for (const { provider, failures, openUntil, suspected } of rows) {
      if (failures === null) this.disabled.add(provider);
      else this.failing.set(provider, { failures, openUntil, suspected });
    }
    for (const name of wereOpen) if (this.stateOf(name) !== 'open') this.wakeFeeders(name);
  }

  /** Keeps a fault for `/v1/providers` to show. */
  async noteError(provider: string, lastError: string): Promise<void> {
    await this.context.urgentDb.orm
      .update(providers)
      .set({ lastError, lastErrorAt: sql`now()` })
      .where(and(eq(providers.channel, this.channel), eq(providers.name, provider)));
  }

  /**
   * Opens the circuit. Many sends fail together when an outage begins, so only the first failure and each failed probe
   * lengthen the wait.
   */
  async open(
    provider: string,
    fault: ProviderFault,
    wasProbe: boolean,
    { suspected = false } = {},
  ): Promise<void> {
    const known = this.failing.get(provider);
    const endsSuspicion = known?.suspected && !suspected;
    if (known && !wasProbe && !endsSuspicion) return;
    const { urgentDb, clock, log } = this.context;
    const failures = (known?.failures ?? 0) + 1;
    const openMs = Math.min(MAX_OPEN_MS, faultDelayMs(fault, failures));
    const openUntil = clock.now() + openMs;
    this.failing.set(provider, { failures, openUntil, suspected });
    log.warn(
      { channel: this.channel, provider, cause: fault.kind, detail: fault.detail, openMs },
      'A provider is failing; its messages wait',
    );
    setTimeout(() => this.wakeFeeders(provider), openMs + 5).unref();
    const fields = {
      failures,
      openUntil: new Date(openUntil),
      cause: fault.kind,
      lastError: fault.detail,
      suspected,
    };
    await this.write(() =>
      urgentDb.orm
        .insert(circuits)
        .values({ channel: this.channel, provider, ...fields })
        .onConflictDoUpdate({ target: [circuits.channel, circuits.provider], set: fields }),
    );
    await this.noteError(provider, fault.detail);
  }

  async close(provider: string): Promise<void> {
    const { urgentDb, log } = this.context;
    if (this.failing.delete(provider))
      log.info({ channel: this.channel, provider }, 'A provider is in use again');
    await this.write(() => urgentDb.orm.delete(circuits).where(this.rowOf(provider)));
    this.wakeFeeders(provider);
  }

  /**
   * Claims the right to send the probe, which only one replica gets. The circuit stays open until the probe is
   * answered.
   */
  async claimProbe(provider: string, timeoutMs: number): Promise<boolean> {
    const { urgentDb, clock } = this.context;
    const circuit = this.failing.get(provider);
    if (!circuit || this.stateOf(provider) !== 'probe') return false;
    const now = clock.now();
    circuit.openUntil = now + timeoutMs + 2000;
    const isDue = and(this.rowOf(provider), lte(circuits.openUntil, new Date(now)));
    const claimed = await this.write(() =>
      urgentDb.orm
        .update(circuits)
        .set({ openUntil: new Date(circuit.openUntil) })
        .where(isDue)
        .returning(),
    );
    return claimed.length > 0;
  }

  /** The message that was to be the probe never reached the provider, so the next one may go at once. */
  async returnProbe(provider: string): Promise<void> {
    await this.write(() =>
      this.context.urgentDb.orm.update(circuits).set({ openUntil: DUE_NOW }).where(this.rowOf(provider)),
    );
  }

  /**
   * Makes a probe due for each provider whose credentials were refused. It runs at start-up, because the settings may
   * have been corrected.
   */
  async retryMisconfigured(): Promise<void> {
    const refused = and(eq(circuits.channel, this.channel), eq(circuits.cause, 'misconfigured'));
    await this.context.urgentDb.orm.update(circuits).set({ openUntil: DUE_NOW }).where(refused);
  }

  /** It names the lane where it can, so that hundreds of failing endpoints do not each have every lane read. */
  private wakeFeeders(provider: string): void {
    announceLane(this.context.urgentDb, this.channel, this.laneOf?.(provider));
  }

  private rowOf(provider: string) {
    return and(eq(circuits.channel, this.channel), eq(circuits.provider, provider));
  }

  private async write<Result>(statement: () => Promise<Result>): Promise<Result> {
    this.writes.begun++;
    try {
      return await statement();
    } finally {
      this.writes.ended++;
      this.context.signals.publish(circuitsTopic(this.channel));
    }
  }
}
