import type { EventReport } from '#libs/pipeline/events/view-schemas';
import { sleep } from '#libs/platform/runtime/waiting';
import { eventually } from '#libs/testing/waiting';
import { Caller } from './caller.js';
import { Escalations } from './escalations.js';
import type { Recovery } from './judge.js';
import type { Ledger } from './ledger.js';
import { Load } from './load.js';
import { Random } from './random.js';
import { APP_USERS, setUp } from './set-up.js';
import type { Installation } from './world.js';

const TICK_MS = 400;
/** Of one fault's share of the load, in each tick. The rest comes in a burst just before the fault. */
const TICK_SHARE = 0.03;
const MIN_BURST_SHARE = 0.3;
const MAX_TICKS_UNANSWERED = 4;
const FAULTS_PER_BROADCAST = 21;

export interface RunOptions {
  seed: string;
  deliveries: number;
  /** How long to wait for work that shows no sign of coming. */
  patienceMs: number;
  timed: boolean;
}

/** The faults in their order, each with its name. */
export type Plan = [string, (random: Random) => Promise<unknown>][];

/** One seeded run: a load that never stops, and one fault after another. */
export class Run {
  readonly caller: Caller;
  readonly load: Load;
  readonly patienceMs: number;
  private readonly escalations: Escalations;
  private readonly users: number;
  private readonly publishing = new Set<Promise<unknown>>();
  private failure?: Error;

  constructor(
    readonly world: Installation,
    readonly ledger: Ledger,
    private readonly options: RunOptions,
  ) {
    this.patienceMs = options.patienceMs;
    // In a full run that is more than one page of a broadcast.
    this.users = Math.max(10 * APP_USERS, Math.ceil(options.deliveries / 35));
    this.caller = new Caller(world);
    this.escalations = new Escalations(this.caller, ledger, new Random(`${options.seed} escalations`));
    this.load = new Load(this.caller, ledger, new Random(`${options.seed} load`), this.users);
  }

  /** Gives each fault's recovery as it comes, and ends early if work does not resume. */
  async *strike(plan: Plan): AsyncGenerator<Recovery & { inFlight: number }> {
    const { load, ledger, options } = this;
    await setUp(this.caller, this.world.farEnds, this.users);
    await load.startRecurring();
    const share = options.deliveries / plan.length;
    const ticker = setInterval(() => {
      // On a machine that cannot keep up, more load would only bury the recovery.
      const keepsUp = this.publishing.size < MAX_TICKS_UNANSWERED && ledger.overdue().length < share / 2;
      if (keepsUp) this.publish(load.trickle(Math.max(5, share * TICK_SHARE)));
    }, TICK_MS);
    const met = new Set<string>();
    try {
      for (const [index, [name, fault]] of plan.entries()) {
        // Each fault draws from a source of its own, so that a seed gives the same ones at any speed.
        const random = new Random(`${options.seed} fault ${index}`);
        if (index % FAULTS_PER_BROADCAST === 1) this.publish(load.broadcast());
        const burst = Math.max(share * MIN_BURST_SHARE, share * (index + 1) - load.published);
        this.publish(Promise.all([load.mix(burst), load.sundries()]));
        this.publish(this.escalations.burst());
        await this.untilMoment(random, burst);
        const inFlight = ledger.overdue().length;
        await fault(random);
        const recovery = await this.recover(options.timed && !met.has(name));
        met.add(name);
        if (this.failure) throw this.failure;
        yield { fault: `${name} (${index + 1})`, inFlight, ...recovery };
        await this.world.mend?.();
        if (recovery.resumedMs === Infinity) return;
      }
      this.publish(load.mix(Math.max(0, options.deliveries - load.published) + 10));
    } finally {
      clearInterval(ticker);
    }
  }

  private publish(calls: Promise<unknown>): void {
    const settled = calls
      .catch((error: Error) => (this.failure ??= error))
      .finally(() => this.publishing.delete(settled));
    this.publishing.add(settled);
  }

  /** Either while a burst is being accepted and routed, or part of the way through its sending. */
  private async untilMoment(random: Random, burst: number): Promise<void> {
    if (random.fraction() < 0.4) return sleep(random.between(0, 120));
    const enough = this.ledger.arrivedCount + burst * random.fraction() * 0.5;
    const giveUpAt = Date.now() + this.world.leaseMs;
    while (this.ledger.arrivedCount < enough && Date.now() < giveUpAt) await sleep(2);
  }

  /** @param catchUp Whether also to wait for all that the fault interrupted, before the next one can add to it. */
  private async recover(catchUp: boolean): Promise<Omit<Recovery, 'fault'>> {
    const { caller, ledger, load, world } = this;
    const endedAt = Date.now();
    const interrupted = ledger.overdue();
    const msUntil = async (check: () => boolean | Promise<boolean>) => {
      for (let waitedMs = 0; waitedMs < this.patienceMs; waitedMs = Date.now() - endedAt) {
        if (await check()) return Date.now() - endedAt;
        await sleep(20 + waitedMs / 20);
      }
      return Infinity;
    };
    const { tags, inboxEventId } = await load.probe();
    const paths: [string, () => boolean | Promise<boolean>][] = [
      ...tags.map((tag): [string, () => boolean] => [
        `${ledger.expectations.get(tag)?.kind} ${tag}`,
        () => !ledger.awaited.has(tag),
      ]),
      [
        'the inbox',
        async () => (await caller.get<EventReport>(`/v1/events/${inboxEventId}`)).counts.sent === 1,
      ],
      // Its twin would hide a replica that never came back.
      ...world.replicas.map(({ api, child }): [string, () => Promise<boolean>] => [
        `process ${child.pid}`,
        () =>
          api.get('/readyz').then(
            ({ status }) => status === 'ok',
            () => false,
          ),
      ]),
    ];
    const [times, caughtUpMs] = await Promise.all([
      Promise.all(paths.map(([, check]) => msUntil(check))),
      catchUp ? msUntil(() => ledger.stillDue(interrupted).length === 0) : undefined,
    ]);
    const resumedMs = Math.max(...times);
    return { resumedMs, last: paths[times.indexOf(resumedMs)]?.[0] ?? '', caughtUpMs };
  }

  /** Waits for as long as work goes on. If some never ends, the judge says what is missing. */
  async comeToRest(): Promise<void> {
    const { ledger, load } = this;
    await Promise.all(this.publishing);
    if (this.failure) throw this.failure;
    load.expectRecurring();
    const allArrived = await this.drains(() => ledger.awaited.size);
    await load.stopRecurring();
    if (!allArrived) return;
    // What must not be sent gets its chance to be, and outcomes are recorded.
    await sleep(Math.max(0, Math.max(load.lastDueAt, this.escalations.lastDueAt) - Date.now()));
    await this.drains(
      async () => (await this.world.stack.sql('select from backlog union all select from batches')).length,
    );
  }

  private async drains(remaining: () => number | Promise<number>): Promise<boolean> {
    try {
      for (let left = await remaining(); left > 0; left = await remaining())
        await eventually(async () => (await remaining()) < left, this.patienceMs);
      return true;
    } catch {
      return false;
    }
  }
}
