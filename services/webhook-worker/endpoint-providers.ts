import { LRUCache } from 'lru-cache';
import type { WebhookContent } from '#libs/channels/webhook/channel';
import { endpointsChecksum, findEndpoints } from '#libs/pipeline/endpoints/endpoints';
import { urlOf } from '#libs/pipeline/endpoints/sealed-urls';
import { signingSecretsOf } from '#libs/pipeline/endpoints/signing-secrets';
import { ENDPOINTS_TOPIC } from '#libs/pipeline/endpoints/subscriptions';
import {
  limitsOf,
  type NoProvider,
  LimitedProvider,
  type ChannelProviders,
} from '#libs/pipeline/sender/limited-provider';
import { Batcher } from '#libs/platform/runtime/batcher';
import { VaultError } from '#libs/platform/runtime/vault';
import type { Context } from '#libs/platform/service/service';
import { secretsInUrl, WebhookAdapter } from './providers/webhook.js';

const DEFAULTS = { concurrency: 64, timeout: '15s' };
/** After this long, one query checks that no endpoint has changed, in case the signal that says so was lost. */
const TRUST_MS = 1000;
/** The check misses an endpoint that came and went between two checks, so each is also read again after this long. */
const KEEP_MS = 5 * 60_000;

type Answer = LimitedProvider<WebhookContent>[] | NoProvider;

/** Each endpoint is a provider of its own, so that its trouble slows no other. */
export class EndpointProviders implements ChannelProviders<WebhookContent> {
  private readonly providers = new Map<
    string,
    { savedAs: string; provider: LimitedProvider<WebhookContent> }
  >();
  private readonly answers = new LRUCache<string, Promise<Answer>>({ max: 10_000, ttl: KEEP_MS });
  private checksum: string | null | undefined;
  private lastCheck: { at: number; done: Promise<void> } | undefined;
  /** The feeder asks for many lanes at once, and one query answers for them all. */
  private readonly reader = new Batcher({
    maxWeight: 500,
    flush: (ids: string[]) => findEndpoints(this.context.urgentDb, ids),
  });

  constructor(private readonly context: Context) {
    context.signals.subscribe(ENDPOINTS_TOPIC, () => this.answers.clear());
  }

  async forLane(id: string): Promise<Answer> {
    const now = performance.now();
    if (!this.lastCheck || now - this.lastCheck.at > TRUST_MS)
      this.lastCheck = { at: now, done: this.forgetIfChanged() };
    try {
      await this.lastCheck.done;
      let answer = this.answers.get(id);
      if (!answer) this.answers.set(id, (answer = this.load(id)));
      return await answer;
    } catch (error) {
      this.answers.delete(id);
      this.lastCheck = undefined;
      throw error;
    }
  }

  readonly laneOf = (provider: string) => provider;

  private async forgetIfChanged(): Promise<void> {
    const checksum = await endpointsChecksum(this.context.urgentDb);
    if (checksum !== this.checksum) this.answers.clear();
    this.checksum = checksum;
  }

  private async load(id: string): Promise<Answer> {
    const { context } = this;
    const endpoint = await this.reader.add(id);
    if (!endpoint) return { reason: 'no_provider', detail: `There is no endpoint "${id}".` };
    if (endpoint.disabledAt)
      return {
        reason: 'endpoint_disabled',
        detail: `The endpoint "${id}" answered 410. Save it again to enable it.`,
      };
    // Every save encrypts the secret anew, so a different value shows that the endpoint has changed. The replaced
    // provider needs no closing, because its idle connections end by themselves.
    const known = this.providers.get(id);
    if (known?.savedAs === endpoint.sealedSecret) return [known.provider];
    try {
      const limits = limitsOf(context, 'webhook', DEFAULTS);
      const url = urlOf(context.vault, endpoint);
      const provider = new LimitedProvider(
        context,
        'webhook',
        id,
        new WebhookAdapter(url, signingSecretsOf(context.vault, endpoint), { ...limits, context }),
        limits,
        secretsInUrl(url),
      );
      this.providers.set(id, { savedAs: endpoint.sealedSecret, provider });
      return [provider];
    } catch (error) {
      if (error instanceof VaultError) return { reason: 'unreadable_secrets', detail: error.message };
      throw error;
    }
  }

  async close(): Promise<void> {
    for (const { provider } of this.providers.values()) await provider.adapter.close?.();
  }
}
