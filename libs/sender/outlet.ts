import type { ChannelName } from '#libs/contracts/channels';
import { durationMs } from '#libs/contracts/durations';
import type { SendLimits } from '#libs/runtime/config-file';
import { errorMessage } from '#libs/runtime/errors';
import type { Context } from '#libs/service/service';
import type { Adapter, Message, Outcome } from './provider.js';
import { RateLimiter, tokensPerMs } from './rate-limiter.js';
import { SendWindow } from './send-window.js';

/** How long an aborted adapter has to say how far it got. */
const ABORT_GRACE_MS = 500;

export interface Limits {
  concurrency: number;
  timeoutMs: number;
  rateLimit: SendLimits['rateLimit'];
}

/** A provider's own limits, else its channel's, else its type's defaults. */
export function limitsOf(
  context: Context,
  channel: ChannelName,
  defaults: SendLimits & { concurrency: number; timeout: string },
  own: SendLimits = {},
): Limits {
  const shared = context.settings.config.channels[channel];
  return {
    concurrency: own.concurrency ?? shared?.concurrency ?? defaults.concurrency,
    timeoutMs: durationMs(own.timeout ?? shared?.timeout ?? defaults.timeout),
    rateLimit: own.rateLimit ?? shared?.rateLimit ?? defaults.rateLimit,
  };
}

/** One provider or endpoint, with the limits on sending to it. */
export class Outlet<Content> {
  readonly window: SendWindow;
  readonly limiter: RateLimiter | undefined;

  constructor(
    context: Context,
    channel: ChannelName,
    readonly name: string,
    readonly adapter: Adapter<Content>,
    readonly limits: Limits,
  ) {
    this.window = new SendWindow(limits.concurrency);
    this.limiter =
      limits.rateLimit && new RateLimiter(context.urgentDb, `${channel}/${name}`, limits.rateLimit);
  }

  /** About a second of sending. */
  get jobSize(): number {
    const { concurrency, rateLimit } = this.limits;
    const allowed = rateLimit ? tokensPerMs(rateLimit) * 1000 : Infinity;
    return Math.ceil(Math.min(allowed, Math.max(concurrency, this.window.sendsPerSecond)));
  }

  /** Always settles, and in time, whatever the client library does. */
  send(message: Message<Content>): Promise<Outcome> {
    const { timeoutMs } = this.limits;
    return new Promise((resolve) => {
      let abort: (() => void) | undefined;
      let timer = setTimeout(() => {
        timer = setTimeout(resolve, ABORT_GRACE_MS, {
          kind: 'uncertain',
          detail: `No answer within ${timeoutMs} ms`,
        });
        abort?.();
      }, timeoutMs);
      const settle = (outcome: Outcome) => {
        clearTimeout(timer);
        resolve(outcome);
      };
      const fail = (error: unknown) => settle({ kind: 'uncertain', detail: errorMessage(error) });
      try {
        this.adapter.send(message, { onExpiry: (action) => (abort = action) }).then(settle, fail);
      } catch (error) {
        fail(error);
      }
    });
  }
}

/** Why a lane has nothing to send through. Its deliveries become dead letters that say so. */
export interface NoOutlet {
  reason: string;
  detail: string;
}

export interface Outlets<Content> {
  /** In failover order. */
  forLane(lane: string): Outlet<Content>[] | NoOutlet | Promise<Outlet<Content>[] | NoOutlet>;
  close(): Promise<void>;
}
