import { sendTestMessage, testWebhook } from '#libs/pipeline/accounts/test-message';
import type { Endpoint } from '#libs/pipeline/endpoints/endpoints';
import { urlOf } from '#libs/pipeline/endpoints/sealed-urls';
import { signingSecretsOf } from '#libs/pipeline/endpoints/signing-secrets';
import { readAttachment } from '#libs/pipeline/events/attachments';
import { LimitedProvider, limitsOf } from '#libs/pipeline/sender/limited-provider';
import type { Context } from '#libs/platform/service/service';
import { loadAccountPlanner } from '#libs/product/provider-lists';

async function openEndpoint(context: Context, endpoint: Endpoint) {
  const { db, vault } = context;
  const { id: name } = endpoint;
  const limits = limitsOf(context, 'webhook');
  const planAccount = await loadAccountPlanner('webhook');
  const plan = planAccount({ url: urlOf(vault, endpoint) }, signingSecretsOf(vault, endpoint));
  const adapter = await plan.create({
    ...limits,
    name,
    context,
    readAttachment: (id) => readAttachment(db, id),
  });
  return new LimitedProvider(context, 'webhook', name, adapter, limits, plan.credentials);
}

export const testEndpoint = (context: Context, endpoint: Endpoint, text: string) =>
  sendTestMessage(() => openEndpoint(context, endpoint), testWebhook(text, context.clock.now()));
