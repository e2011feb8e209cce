import type { ChannelName } from '#libs/channels/list';
import type { DeliveryReason } from '#libs/pipeline/deliveries/reasons';
import type { SendLimits } from '#libs/pipeline/settings';
import { tracedSend } from '#libs/pipeline/tracing/delivery-spans';
import { durationMs } from '#libs/platform/contracts/durations';
import { throttledWarning } from '#libs/platform/runtime/logger';
import type { Settings } from '#libs/platform/runtime/settings';
import type { Context } from '#libs/platform/service/service';
import { currentTracer } from '#libs/platform/tracing/tracer';
import { MessageIds } from './message-ids.js';
import { OutcomeFilter } from './outcome-filter.js';
import type { Adapter, Message, Outcome } from './provider.js';
import { RateLimiter, tokensPerMs } from './rate-limiter.js';
import { RecipientQuota } from './recipient-quota.js';
import type { Acceptance } from './refusal-history.js';
import { SendWindow } from './send-window.js';
import { sendWithin } from './send-within.js';

/** For a type of provider that has no defaults of its own. */
const DEFAULT_CONCURRENCY = 20;
const DEFAULT_TIMEOUT = '15s';

export interface Limits {
  concurrency: number;
  timeoutMs: number;
  rateLimit: SendLimits['rateLimit'];
}

/** Takes each limit from the provider's own settings, then from its channel's, and then from the defaults of its type. */
export function limitsOf(
  { settings }: { settings: Pick<Settings, 'config'> },
  channel: ChannelName,
  defaults: SendLimits = {},
  own: SendLimits = {},
): Limits {
  const shared = settings.config.channels[channel];
  return {
    concurrency: own.concurrency ?? shared?.concurrency ?? defaults.concurrency ?? DEFAULT_CONCURRENCY,
    timeoutMs: durationMs(own.timeout ?? shared?.timeout ?? defaults.timeout ?? DEFAULT_TIMEOUT),
    rateLimit: own.rateLimit ?? shared?.rateLimit ?? defaults.rateLimit,
  };
}

/** One provider or endpoint, with the limits on sending to it. */
export class LimitedProvider<Content> {
  readonly window: SendWindow;
  readonly limiter: RateLimiter | undefined;
  readonly quota: RecipientQuota | undefined;
  readonly lastAccepted: Acceptance = { startedAt: 0, endedAt: 0 };
  readonly messageIds: MessageIds | undefined;
  private readonly warn: ((error: unknown) => void) | undefined;
  private readonly filter: OutcomeFilter;

  constructor(
    context: Context,
    channel: ChannelName,
    readonly name: string,
    readonly adapter: Adapter<Content>,
    readonly limits: Limits,
    credentials: string[] = [],
  ) {
    this.filter = new OutcomeFilter(credentials);
    if (adapter.reportsByMessageId) {
      this.messageIds = new MessageIds(context.db, channel, name);
      this.warn = throttledWarning(
        context.log,
        "A message's id could not be stored, so its receipt will not be applied",
      );
    }
    this.window = new SendWindow(limits.concurrency);
    this.window.narrowTo(adapter.maxConcurrency?.());
    this.limiter =
      limits.rateLimit && new RateLimiter(context.urgentDb, `${channel}/${name}`, limits.rateLimit);
    this.quota =
      adapter.recipientLimits &&
      new RecipientQuota(context.urgentDb, `${channel}/${name}`, adapter.recipientLimits);
    const tracer = currentTracer();
    if (tracer) this.send = tracedSend(tracer, name, this.send.bind(this));
  }

  /** How many deliveries one job should hold, which is about as many as the provider sends in a second. */
  get jobSize(): number {
    const { concurrency, rateLimit } = this.limits;
    const allowed = rateLimit ? tokensPerMs(rateLimit) * 1000 : Infinity;
    return Math.ceil(Math.min(allowed, Math.max(concurrency, this.window.sendsPerSecond)));
  }

  /** Blanks the provider's credentials in its words. */
  redact(text: string): string {
    return this.filter.redact(text);
  }

  async send(message: Message<Content>): Promise<Outcome> {
    const outcome = await sendWithin(this.limits.timeoutMs, this.adapter, message);
    if (outcome.kind === 'throttled') this.window.narrowTo(this.adapter.maxConcurrency?.());
    if (this.messageIds && outcome.kind === 'sent' && outcome.providerMessageId)
      await this.messageIds.addSend(outcome.providerMessageId, message.delivery.id).catch(this.warn);
    return this.filter.apply(outcome);
  }
}

/** Why a lane has nothing to send through. Its deliveries become dead letters that say so. */
export interface NoProvider {
  reason: DeliveryReason;
  detail: string;
}

export interface ChannelProviders<Content> {
  /** All that come from the settings, in failover order. */
  configured?: { type: string; provider: LimitedProvider<Content> }[];
  /** In failover order. */
  forLane(
    lane: string,
  ): LimitedProvider<Content>[] | NoProvider | Promise<LimitedProvider<Content>[] | NoProvider>;
  /** The lane of a provider that serves only one. */
  laneOf?(this: void, provider: string): string | undefined;
  close(): Promise<void>;
}
