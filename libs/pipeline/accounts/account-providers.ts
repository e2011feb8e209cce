import { LRUCache } from 'lru-cache';
import {
  type ChannelProviders,
  LimitedProvider,
  type NoProvider,
} from '#libs/pipeline/sender/limited-provider';
import type { Adapter } from '#libs/pipeline/sender/provider';
import { Batcher } from '#libs/platform/runtime/batcher';
import { VaultError } from '#libs/platform/runtime/vault';
import type { Context } from '#libs/platform/service/service';
import { accountsTopic, findAccounts, type PlanAccount, readAccount } from './accounts.js';
import { accountOfLane } from './lanes.js';
import { OpenAdapters } from './open-adapters.js';
import type { AccountChannel } from './tables.js';

/** An account is read again after this long, in case the signal that it has changed was lost. */
const TRUST_MS = 1000;
const MAX_REMEMBERED = 10_000;

type Answer<Content> = LimitedProvider<Content>[] | NoProvider;

/**
 * Adds tenants' own accounts to a channel's providers. Each account is the only provider of its lane, so its trouble
 * slows no other, and its messages never go through anyone else's.
 */
export class WithTenantAccounts<Content> implements ChannelProviders<Content> {
  readonly configured;
  private readonly adapters = new OpenAdapters<Content>();
  private readonly known = new LRUCache<
    string,
    { savedAs: string; provider: LimitedProvider<Content>; trustedUntil: number }
  >({ max: MAX_REMEMBERED });
  private readonly reader = new Batcher({
    maxWeight: 500,
    flush: (lanes: string[]) => findAccounts(this.context.urgentDb, this.channel, lanes),
  });

  constructor(
    private readonly context: Context,
    private readonly channel: AccountChannel,
    private readonly shared: ChannelProviders<Content>,
    private readonly planAccount: PlanAccount<Content>,
  ) {
    this.configured = shared.configured;
    context.signals.subscribe(accountsTopic(channel), (lane) => {
      const known = this.known.peek(lane ?? '');
      if (known) known.trustedUntil = 0;
    });
  }

  readonly laneOf = (provider: string) =>
    accountOfLane(provider) ? provider : this.shared.laneOf?.(provider);

  forLane(lane: string): Answer<Content> | Promise<Answer<Content>> {
    if (!accountOfLane(lane) || this.context.settings.config.channels[this.channel]?.sandbox)
      return this.shared.forLane(lane);
    const known = this.known.get(lane);
    return known && known.trustedUntil > performance.now() ? [known.provider] : this.load(lane);
  }

  private async load(lane: string): Promise<Answer<Content>> {
    const trustedUntil = performance.now() + TRUST_MS;
    const account = await this.reader.add(lane);
    if (!account || account.disabledAt) this.known.delete(lane);
    if (!account) return { reason: 'no_provider', detail: `The account ${lane} has been removed.` };
    if (account.disabledAt)
      return {
        reason: 'endpoint_disabled',
        detail: `The tenant's endpoint "${account.key}" answered 410. Save it again to enable it.`,
      };
    // Every save encrypts the settings anew, so a different value shows that the account has changed.
    const known = this.known.get(lane);
    if (known?.savedAs === account.sealed) return [Object.assign(known, { trustedUntil }).provider];
    try {
      const { limits, credentials, open } = readAccount(this.context, this.planAccount, account);
      const lazy: Adapter<Content> = {
        send: (message, deadline) => this.adapters.use(open, (adapter) => adapter.send(message, deadline)),
      };
      const provider = new LimitedProvider(this.context, this.channel, lane, lazy, limits, credentials);
      this.known.set(lane, { savedAs: account.sealed, provider, trustedUntil });
      return [provider];
    } catch (error) {
      if (error instanceof VaultError) return { reason: 'unreadable_secrets', detail: error.message };
      throw error;
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.shared.close(), this.adapters.close()]);
  }
}
