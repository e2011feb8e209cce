import { channelNamed } from '#libs/channels/list';
import type { ChannelName } from '#libs/channels/list';
import type { Transition } from '#libs/pipeline/deliveries/transition';
import type { Db } from '#libs/platform/db/database';
import { throttledWarning } from '#libs/platform/runtime/logger';
import type { Context } from '#libs/platform/service/service';
import type { Candidate } from './candidate.js';
import type { Circuits } from './circuits.js';
import type { DeadAddress } from './dead-address.js';
import type { Outcome } from './provider.js';
import {
  type Acceptance,
  type Blame,
  isFaultSince,
  noteAcceptance,
  noteRecovery,
  noteRefusal,
  signatureOf,
  tinyHash,
} from './refusal-history.js';
import { RefusalStore } from './refusal-store.js';
import { dueAfter } from './retries.js';
import type { RefusalHistory } from './tables.js';

/** How long a refused message waits to see whether others are refused in the same way. */
const CHECK_FOR_MS = 1000;
const SHORTEST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 300_000;
const NOTE_RECOVERY_EVERY_MS = 60_000;

type Rejection = Extract<Outcome, { kind: 'rejected' }>;

/** One send to a provider. */
export interface Send {
  delivery: Candidate;
  provider: { name: string; lastAccepted: Acceptance };
  probe: boolean;
  /** The provider was already suspected when the send began. */
  suspected: boolean;
  startedAt: number;
  endedAt: number;
}

/** The provider's latest refusal of a message that is being kept for it. */
const keptRefusalBy = ({ reason, attempts }: Candidate, provider: string) =>
  reason === 'provider_refusing'
    ? attempts?.findLast((attempt) => attempt.provider === provider && attempt.outcome === 'rejected')
    : undefined;

function keptSignature(delivery: Candidate, provider: string): string | undefined {
  const refusal = keptRefusalBy(delivery, provider);
  return refusal && signatureOf(refusal.detail ?? '', delivery.address ?? '');
}

/** An opt-out, an address with a recorded time of death, and what the adapter is certain of are never doubted. */
const isBeyondDoubt = ({ unsent, certain, deadAddress, deadSince }: Rejection) =>
  unsent || certain || deadAddress === 'unsubscribed' || deadSince !== undefined;

/**
 * Gives the key by which a run counts different recipients. One person's devices count once, and so do the dead
 * mailboxes of one domain.
 */
function recipientOf({ delivery, provider }: Send, { deadAddress }: Rejection): string {
  const to = delivery.destination?.to ?? '';
  if (deadAddress && channelNamed(delivery.channel).address?.form === 'mailbox')
    return to.slice(to.lastIndexOf('@')).toLowerCase();
  // All messages to a robot have the same address, so each event counts as a recipient.
  return to === provider.name ? `event ${delivery.eventId}` : (delivery.userId ?? to);
}

export const isBeingChecked = ({ state, reason }: Candidate) =>
  state === 'retrying' && (reason === 'checking_refusal' || reason === 'checking_address');

/**
 * Catches faults of a provider that its adapter takes for refusals of single messages. The same refusal for several
 * unrelated recipients in a row makes the provider suspected, and those messages are kept. It could also be a bad
 * list or one bad message, so a suspected provider still gets the messages that it has not refused, unless another
 * can take them. Once it accepts one, the kept messages are sent again, and those that it still refuses fail.
 */
export class RepeatedRefusals {
  private readonly store;
  private readonly warn;
  private recovery = { key: '', at: 0 };

  constructor(
    private readonly context: Context,
    channel: ChannelName,
    private readonly circuits: Circuits,
    private readonly onDeadAddress: (tx: Db, dead: DeadAddress) => Promise<void>,
  ) {
    this.store = new RefusalStore(context.db, channel);
    this.warn = throttledWarning(context.log, "A provider's refusals could not be shared");
  }

  /** Records a success of a suspected provider, or of a message that was being kept. Other successes need no record. */
  async accepted(send: Send): Promise<void> {
    const { delivery, provider, suspected, endedAt } = send;
    const signature = keptSignature(delivery, provider.name);
    const key = `${provider.name} ${signature}`;
    const isNews = key !== this.recovery.key || endedAt - this.recovery.at > NOTE_RECOVERY_EVERY_MS;
    if (!suspected && !(signature && isNews)) return;
    if (signature) this.recovery = { key, at: endedAt };
    await this.store
      .change(provider.name, (history) => {
        noteAcceptance(history, send);
        if (signature) noteRecovery(history, signature, endedAt);
        return undefined;
      })
      .catch(this.warn);
    if (suspected && this.circuits.isSuspected(provider.name))
      await this.circuits.close(provider.name).catch(this.warn);
  }

  /** Gives what becomes of a refused message in place of `failure`, or nothing if it is to fail at once. */
  async refused(send: Send, outcome: Rejection, failure: Transition): Promise<Transition | undefined> {
    const { delivery, provider, probe, suspected, endedAt } = send;
    const blame = isBeyondDoubt(outcome) ? 'message' : await this.blame(send, outcome);
    const waiting = { ...failure, state: 'retrying', attemptsSpent: delivery.attemptsSpent } as const;
    if (blame === 'provider') {
      const detail = `The same refusal for several recipients in a row: ${outcome.detail}`;
      await this.circuits
        .open(provider.name, { kind: 'misconfigured', detail }, probe, { suspected: true })
        .catch(this.warn);
      return { ...waiting, reason: 'provider_refusing' };
    }
    if (probe && suspected) await this.circuits.returnProbe(provider.name).catch(this.warn);
    if (blame === 'message') return undefined;
    const reason = outcome.deadAddress ? 'checking_address' : 'checking_refusal';
    return { ...waiting, reason, dueAt: dueAfter(delivery, CHECK_FOR_MS, endedAt) };
  }

  /** Ends the wait of refused messages, without sending them again: each is kept, or fails. */
  async conclude(checked: Candidate[]): Promise<Transition[]> {
    const histories = new Map<string, RefusalHistory>();
    const transitions: Transition[] = [];
    for (const delivery of checked) {
      const attempt = delivery.attempts?.at(-1);
      const provider = attempt?.provider ?? '';
      const history = histories.get(provider) ?? (await this.store.read(provider));
      histories.set(provider, history);
      transitions.push(
        this.conclusionOf(delivery, history, attempt?.detail ?? '', new Date(attempt?.at ?? 0)),
      );
    }
    return transitions;
  }

  /** Puts off a message that this suspected provider has refused, for longer the older that refusal is. */
  putOff(delivery: Candidate, provider: string): Transition | undefined {
    const refusal = keptRefusalBy(delivery, provider);
    if (!refusal) return undefined;
    const now = this.context.clock.now();
    const waitMs = Math.min(Math.max((now - Date.parse(refusal.at)) / 2, SHORTEST_WAIT_MS), LONGEST_WAIT_MS);
    return {
      delivery,
      state: 'retrying',
      reason: 'provider_refusing',
      detail: refusal.detail ?? undefined,
      dueAt: dueAfter(delivery, waitMs, now),
    };
  }

  private conclusionOf(
    delivery: Candidate,
    history: RefusalHistory,
    detail: string,
    since: Date,
  ): Transition {
    const to = delivery.address ?? '';
    if (isFaultSince(history, signatureOf(detail, to), since.getTime()))
      return { delivery, state: 'retrying', reason: 'provider_refusing', detail };
    const failure = { delivery, state: 'failed', detail, attemptsSpent: delivery.attemptsSpent + 1 } as const;
    if (delivery.reason === 'checking_refusal') return { ...failure, reason: 'rejected' };
    const reason = 'invalid_address';
    return { ...failure, reason, alongside: (tx) => this.onDeadAddress(tx, { delivery, to, reason, since }) };
  }

  private async blame(send: Send, outcome: Rejection): Promise<Blame> {
    const { delivery, provider, endedAt } = send;
    const signature = signatureOf(outcome.detail, delivery.destination?.to ?? '');
    const refusal = {
      deliveryId: delivery.id,
      signature,
      recipient: tinyHash(recipientOf(send, outcome)),
      callsAddressDead: outcome.deadAddress !== undefined,
      repeated: keptSignature(delivery, provider.name) === signature,
      at: endedAt,
    };
    const lastAccepted = { ...provider.lastAccepted };
    try {
      const blame = await this.store.change(provider.name, (history) => {
        noteAcceptance(history, lastAccepted);
        return noteRefusal(history, refusal);
      });
      return blame ?? 'message';
    } catch (error) {
      this.warn(error);
      // Without the history nothing is known, so a message that was being kept stays kept.
      return refusal.repeated ? 'provider' : 'unknown';
    }
  }
}
