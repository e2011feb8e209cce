import { and, eq, lte, sql } from 'drizzle-orm';
import type { ChannelName } from '#libs/contracts/channels';
import { circuits } from '#libs/db/schema/providers';
import { workTopic } from '#libs/queue/backlog';
import type { QueueContext } from '#libs/queue/context';
import type { ProviderFault } from './provider.js';
import { faultDelayMs } from './retries.js';

export const circuitsTopic = (channel: ChannelName) => `circuits:${channel}`;
const MAX_OPEN_MS = 3_600_000;

/** `probe`: it has been open long enough for one message to test it. */
export type CircuitState = 'closed' | 'open' | 'probe';

/** Which of a channel's providers are failing. The table is shared by all replicas; this is one process's copy. */
export class Circuits {
  private failing = new Map<string, { failures: number; openUntil: number }>();
  /** Our own writes in progress or done, so that a slower read cannot undo one. */
  private writes = { begun: 0, ended: 0 };

  constructor(
    private readonly context: QueueContext,
    private readonly channel: ChannelName,
  ) {}

  stateOf(provider: string): CircuitState {
    const circuit = this.failing.get(provider);
    if (!circuit) return 'closed';
    return circuit.openUntil > this.context.clock.now() ? 'open' : 'probe';
  }

  async refresh(): Promise<void> {
    const { ended } = this.writes;
    const rows = await this.context.urgentDb.orm
      .select()
      .from(circuits)
      .where(eq(circuits.channel, this.channel));
    if (this.writes.begun !== ended) return;
    const recovered = [...this.failing.keys()].some(
      (name) => !rows.some(({ provider }) => provider === name),
    );
    this.failing = new Map(
      rows.map(({ provider, failures, openUntil }) => [
        provider,
        { failures, openUntil: openUntil.getTime() },
      ]),
    );
    if (recovered) this.context.signals.publish(workTopic(this.channel));
  }

  /** Many sends fail together when an outage begins. Only the first of them, and then each probe, counts. */
  async open(provider: string, fault: ProviderFault, wasProbe: boolean): Promise<void> {
    const known = this.failing.get(provider);
    if (known && !wasProbe) return;
    const { urgentDb, clock, log } = this.context;
    const failures = (known?.failures ?? 0) + 1;
    const openMs = Math.min(MAX_OPEN_MS, faultDelayMs(fault, failures));
    const openUntil = clock.now() + openMs;
    this.failing.set(provider, { failures, openUntil });
    log.warn(
      { channel: this.channel, provider, cause: fault.kind, detail: fault.detail, openMs },
      'A provider is failing; its messages wait',
    );
    setTimeout(() => this.context.signals.publish(workTopic(this.channel)), openMs + 5).unref();
    const fields = { failures, openUntil: new Date(openUntil), cause: fault.kind, lastError: fault.detail };
    await this.write(() =>
      urgentDb.orm
        .insert(circuits)
        .values({ channel: this.channel, provider, ...fields })
        .onConflictDoUpdate({ target: [circuits.channel, circuits.provider], set: fields }),
    );
  }

  async close(provider: string): Promise<void> {
    const { urgentDb, log } = this.context;
    if (this.failing.delete(provider))
      log.info({ channel: this.channel, provider }, 'A provider is in use again');
    await this.write(() => urgentDb.orm.delete(circuits).where(this.rowOf(provider)));
    urgentDb.announce(workTopic(this.channel));
  }

  /** Whether this caller, of all replicas, may send the probe. The circuit stays open while it is out. */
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

  /** Settings may have been mended since a credential was refused, so a restart tries it at once. */
  async retryMisconfigured(): Promise<void> {
    const refused = and(eq(circuits.channel, this.channel), eq(circuits.cause, 'misconfigured'));
    await this.context.urgentDb.orm
      .update(circuits)
      .set({ openUntil: sql`date_trunc('seconds', now())` })
      .where(refused);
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
