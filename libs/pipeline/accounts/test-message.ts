// The test that can be sent to an endpoint, a destination or a tenant's account.
import { randomUUID } from 'node:crypto';
import type { ContentOf } from '#libs/channels/list';
import { storable } from '#libs/pipeline/deliveries/details';
import type { DestinationTest } from '#libs/pipeline/destinations/routes';
import type { LimitedProvider } from '#libs/pipeline/sender/limited-provider';
import { NORMAL } from '#libs/platform/contracts/priorities';
import { VaultError } from '#libs/platform/runtime/vault';

export const testWebhook = (text: string, now: number): ContentOf<'webhook'> => ({
  type: 'belfry.test',
  timestamp: new Date(now).toISOString(),
  data: { eventId: 'evt_0', userId: null, subject: null, data: { text } },
});

/**
 * Opens a provider, sends one message straight through it, and closes it. No queue or circuit is involved, so a test
 * works while the provider is disabled or failing, and changes nothing.
 * @param to By default, the provider's own name.
 */
export async function sendTestMessage<Content>(
  open: () => Promise<LimitedProvider<Content>>,
  content: NoInfer<Content>,
  to?: string,
): Promise<DestinationTest> {
  let provider;
  try {
    provider = await open();
    const { kind, detail } = await provider.send({
      delivery: { id: 0, eventId: 0, userId: null, priority: NORMAL, expiresAt: null },
      to: to ?? provider.name,
      content,
      stableId: `test_${randomUUID()}`,
    });
    return { sent: kind === 'sent', outcome: kind, detail: detail === undefined ? null : storable(detail) };
  } catch (error) {
    if (error instanceof VaultError) return { sent: false, outcome: 'misconfigured', detail: error.message };
    throw error;
  } finally {
    await provider?.adapter.close?.();
  }
}
