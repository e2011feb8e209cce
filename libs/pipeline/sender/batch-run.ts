import type { Transition } from '#libs/pipeline/deliveries/transition';
import { BatchDecisions, decidesLate } from '#libs/pipeline/late-decisions/batch-decisions';
import { isLimited } from '#libs/pipeline/tenant-limits/gate';
import type { Batch, UnfinishedItem } from '#libs/platform/queue/handler';
import { sortLike } from '#libs/platform/runtime/collections';
import { sleep } from '#libs/platform/runtime/waiting';
import type { Candidate } from './candidate.js';
import { loadCandidates } from './candidates.js';
import { markWithinThrottles, screenThrottles } from './category-throttles.js';
import { collect, collectedEvery } from './chosen-digests.js';
import { markAllStarted } from './claims.js';
import type { Dispatch } from './delivery-attempts.js';
import { type Room, roomFor } from './large-messages.js';
import type { LimitedProvider } from './limited-provider.js';
import { checkBeforeSending } from './policy.js';
import { burstOf, type RateLimiter } from './rate-limiter.js';
import { isBeingChecked } from './repeated-refusals.js';
import { afterAttempt } from './retries.js';
import { chooseProvider, type SenderParts } from './sender-parts.js';

const INTERRUPTED = { kind: 'uncertain', detail: 'The worker stopped during this attempt.' } as const;

/** Sends the deliveries of one batch. It claims them a group at a time, whenever the provider has room. */
export class BatchRun<Content> {
  private readonly unstarted: number[];
  private readonly started: Promise<unknown>[] = [];
  private readonly errors: unknown[] = [];
  private reportedUnstarted: number;
  /** True if the last group had to be shortened for its size. The next group is then measured before it is read. */
  private expectsLarge = false;
  /** Set while it is this batch's turn to ask a rate limiter for tokens. The turn lasts until it gets some. */
  private turn: { limiter: RateLimiter; end(): void } | undefined;
  /** Made for the first delivery whose step has `fetch` or `sendIf`. */
  private decisions: BatchDecisions | undefined;

  constructor(
    private readonly parts: SenderParts<Content>,
    private readonly batch: Batch,
  ) {
    // Backlog rows that were merged can name one delivery twice.
    this.unstarted = [...new Set(batch.itemIds)];
    this.reportedUnstarted = this.unstarted.length;
  }

  async run(): Promise<void> {
    const { batch } = this;
    let rest;
    try {
      do rest = await this.startAll();
      while (rest.length === 0 && (await this.awaitAnswer()));
      // Answers that came after the last pass are dropped, and their deliveries go back to the backlog.
      if (this.decisions) {
        const listed = new Set(rest.map(({ id }) => id));
        const others = [...this.decisions.abandon(), ...this.unstarted].filter((id) => !listed.has(id));
        rest.push(...others.map((id) => ({ id })));
      }
      if (this.reportedUnstarted > 0 && this.started.length > 0) await markAllStarted(batch);
      batch.announceRoom();
    } finally {
      this.endTurn();
      this.decisions?.abandon();
      // The batch must not finish before its sends do, because a `sending` delivery with no batch is taken to be
      // interrupted.
      await Promise.all(this.started);
    }
    if (this.errors.length > 0) throw this.errors[0];
    await (rest.length > 0 ? batch.finish(batch.db, rest) : batch.close());
  }

  /** Starts every delivery that it can, and gives those that must go back to the backlog. */
  private async startAll(): Promise<UnfinishedItem[]> {
    const { batch, unstarted } = this;
    while (unstarted.length > 0 && !batch.stopping.aborted && batch.holdsLease()) {
      const provider = await chooseProvider(this.parts, batch.lane);
      const limiter = provider && 'limiter' in provider ? provider.limiter : undefined;
      if (this.turn?.limiter !== limiter) {
        this.endTurn();
        if (limiter) this.turn = { limiter, end: await limiter.line.join(batch.priority) };
      }
      if (provider && 'reason' in provider) {
        await this.withGroup(Infinity, (group) => {
          for (const delivery of group) this.settle({ delivery, state: 'dead', ...provider });
        });
      } else if (!provider || !(await this.startGroup(provider))) {
        return this.leaveWaiting();
      }
    }
    return unstarted.map((id) => ({ id }));
  }

  /** Waits for an endpoint's answer, and lets the lane go on meanwhile. Gives false if there is no more to do. */
  private async awaitAnswer(): Promise<boolean> {
    const { batch, decisions, unstarted } = this;
    if (!decisions || batch.stopping.aborted || !batch.holdsLease()) return false;
    if (unstarted.length > 0) return true;
    if (!decisions.isAsking) return false;
    this.endTurn();
    if (this.reportedUnstarted > 0) {
      this.reportedUnstarted = 0;
      await markAllStarted(batch);
      batch.announceRoom();
    }
    if (unstarted.length === 0) await decisions.next();
    return true;
  }

  private decideLate(group: Candidate[]): Candidate[] {
    this.decisions ??= new BatchDecisions(this.parts.fetcher, {
      settle: (transition) => this.settle(transition),
      resume: (id) => this.unstarted.push(id),
      fail: (error) => this.errors.push(error),
    });
    return this.decisions.screen(group);
  }

  private endTurn(): void {
    this.turn?.end();
    this.turn = undefined;
  }

  /** Runs when nothing can be sent on this lane. It ends the deliveries whose time has run out, and gives the others. */
  private async leaveWaiting(): Promise<UnfinishedItem[]> {
    const { batch, unstarted } = this;
    const waiting: UnfinishedItem[] = [];
    while (unstarted.length > 0 && !batch.stopping.aborted && batch.holdsLease()) {
      await this.withGroup(Infinity, (group) => {
        for (const { id, deadline, expiresAt } of group)
          waiting.push({ id, deadline: Math.min(deadline, expiresAt ?? Infinity) });
      });
    }
    return [...waiting, ...unstarted.map((id) => ({ id }))];
  }

  /** Starts the next group of deliveries. Gives false if the queue has been paused or the lease is lost. */
  private async startGroup(provider: LimitedProvider<Content>): Promise<boolean> {
    const { batch, unstarted } = this;
    const { circuits } = this.parts;
    const { window, limiter, name } = provider;
    const state = circuits.stateOf(name);
    // The circuit may have opened while the batch waited for its turn.
    if (state === 'open') return true;
    const probe = state === 'probe';
    // Ask for one more than the rate limiter can grant, so that it knows that this priority is still waiting.
    const most = probe ? 1 : limiter ? burstOf(limiter.rate) + 1 : Infinity;
    let places = await window.reserve(batch.priority, Math.min(unstarted.length, most));
    let waitMs = 0;
    try {
      if (batch.stopping.aborted || !batch.holdsLease() || circuits.stateOf(name) !== state) return true;
      let sending: number | undefined = 0;
      await this.withGroup(places, async (due) => {
        let group = state === 'suspected' ? this.notRefusedBy(name, due) : due;
        if (group.some(decidesLate)) group = this.decideLate(group);
        if (group.some(({ categoryRules }) => categoryRules?.throttle))
          group = await this.withinThrottles(group);
        if (group.some(isLimited)) group = await this.withinTenantLimits(group);
        let allowed = Math.min(
          group.length,
          ...this.parts.sendHooks.map((hook) => hook.groupSize?.(group) ?? Infinity),
        );
        if (allowed > 0 && limiter) {
          const grant = await limiter.take(batch.priority, allowed);
          if (grant.granted < allowed) waitMs = grant.waitMs;
          allowed = grant.granted;
          if (allowed > 0) this.endTurn();
        }
        if (allowed > 0 && probe && !(await circuits.claimProbe(name, provider.limits.timeoutMs)))
          allowed = 0;
        unstarted.unshift(...group.splice(allowed).map(({ id }) => id));
        if (group.length > 0) sending = await this.claimAndSend(group, { batch, provider, probe });
      });
      if (sending === undefined) return false;
      places -= sending;
    } finally {
      window.cancel(places);
    }
    if (waitMs > 0) await sleep(waitMs, batch.stopping);
    return true;
  }

  /**
   * Marks a group as `sending` and starts its sends. Gives how many began, or nothing if the queue is paused or the
   * lease is lost.
   */
  private async claimAndSend(group: Candidate[], dispatch: Dispatch<Content>): Promise<number | undefined> {
    const { batch, unstarted } = this;
    for (const hook of this.parts.sendHooks) await hook.prepare(batch.db, group);
    await this.parts.composer.prepare(batch.db, group);
    const { marked, stopped } = await markWithinThrottles(
      batch,
      dispatch.provider.name,
      group,
      unstarted.length,
    );
    if (marked) this.reportedUnstarted = unstarted.length;
    for (const delivery of group) {
      const transition = stopped?.get(delivery.id);
      if (transition) this.settle(transition);
      else if (marked?.has(delivery.id)) this.track(this.parts.attempts.deliver(delivery, dispatch));
      else unstarted.push(delivery.id);
    }
    return marked?.size;
  }

  /**
   * Reads up to `most` of the unstarted deliveries, and hands those that are to be sent to `use`. Large ones are read
   * a few at a time, as the process has room, and keep their room until all that was started for them has ended.
   */
  private async withGroup(most: number, use: (group: Candidate[]) => Promise<void> | void): Promise<void> {
    const { batch, unstarted, started } = this;
    const { catalogue, channel } = this.parts;
    const ids = unstarted.slice(0, most);
    const startedBefore = started.length;
    let room: Room | undefined;
    try {
      let candidates = this.expectsLarge
        ? undefined
        : await loadCandidates(batch, catalogue, channel, ids, false);
      if (!candidates) {
        room = await roomFor(batch, ids);
        if (!room) return;
        this.expectsLarge = ids.splice(room.count).length > 0;
        candidates = await loadCandidates(batch, catalogue, channel, ids, true);
      }
      unstarted.splice(0, ids.length);
      await use(this.settleUnsendable(sortLike(ids, candidates ?? [])));
    } finally {
      if (room) void Promise.all(started.slice(startedBefore)).then(room.release);
    }
  }

  /** Records a new state for each delivery that must not be sent now, and gives the others. */
  private settleUnsendable(candidates: Candidate[]): Candidate[] {
    const checked = candidates.filter(isBeingChecked);
    if (checked.length > 0) this.track(this.conclude(checked));
    const now = this.parts.clock.now();
    const due = candidates.filter((delivery) => {
      if (isBeingChecked(delivery)) return false;
      const { interruptedAt: startedAt, provider } = delivery;
      const transition =
        startedAt === null
          ? checkBeforeSending(delivery, now)
          : afterAttempt(
              delivery,
              { outcome: INTERRUPTED, provider: provider ?? '', startedAt, interrupted: true },
              now,
            );
      if (transition) this.settle(transition);
      return !transition;
    });
    if (!due.some(collectedEvery)) return due;
    this.track(collect(this.batch.db, due, now));
    return due.filter((delivery) => !collectedEvery(delivery));
  }

  /**
   * Postpones the deliveries that this suspected provider has already refused, and gives the others. Only a probe
   * repeats one.
   */
  private notRefusedBy(provider: string, group: Candidate[]): Candidate[] {
    return group.filter((delivery) => {
      const wait = this.parts.refusals.putOff(delivery, provider);
      if (wait) this.settle(wait);
      return !wait;
    });
  }

  private async withinThrottles(group: Candidate[]): Promise<Candidate[]> {
    const stopped = await screenThrottles(this.batch.db, group);
    for (const transition of stopped?.values() ?? []) this.settle(transition);
    return group.filter(({ id }) => !stopped?.has(id));
  }

  /** Postpones the deliveries that are over their tenant's rate or quota, and gives the others. */
  private async withinTenantLimits(group: Candidate[]): Promise<Candidate[]> {
    const holds = await this.parts.tenantGate.screen(group);
    for (const hold of holds) if (hold) this.settle(hold);
    return group.filter((_, index) => !holds[index]);
  }

  private async conclude(checked: Candidate[]): Promise<void> {
    const { refusals, recorder } = this.parts;
    await Promise.all((await refusals.conclude(checked)).map((transition) => recorder.record(transition)));
  }

  private settle(transition: Transition): void {
    this.track(this.parts.recorder.record(transition));
  }

  private track(work: Promise<void>): void {
    this.started.push(work.catch((error: unknown) => this.errors.push(error)));
  }
}
