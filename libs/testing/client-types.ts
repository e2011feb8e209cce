// A test of the client's types, which `npm run typecheck` runs. Nothing here is ever called.
import {
  type Belfry,
  type BelfryUser,
  type Delivery,
  verifyWebhook,
  type WebhookRequest,
} from '#libs/client/index';

interface Events {
  'order.shipped': { data: { carrier: string } };
  'password.reset': { secrets: { code: string } };
}

export async function declaredEvents(belfry: Belfry<Events>, request: WebhookRequest) {
  await belfry.publishEvent({
    type: 'order.shipped',
    recipients: [1, 'u', { email: 'a@example.com' }],
    data: { carrier: 'DHL' },
    sendAt: new Date(),
  });
  await belfry.publishEvents([{ type: 'password.reset', secrets: { code: '1' } }]);
  // @ts-expect-error The type is not declared.
  await belfry.publishEvent({ type: 'order.lost' });
  // @ts-expect-error Its data is missing.
  await belfry.publishEvent({ type: 'order.shipped' });
  // @ts-expect-error Its data is of the wrong kind.
  await belfry.publishEvents([{ type: 'order.shipped', data: { carrier: 1 } }]);
  const schedule = { cron: '0 9 * * *' };
  await belfry.putReminder('r', {
    type: 'order.shipped',
    data: { carrier: 'DHL' },
    recipients: ['u'],
    schedule,
  });
  // @ts-expect-error A reminder's data is checked too.
  await belfry.putReminders([{ id: 'r', type: 'order.shipped', data: {}, schedule }]);

  const webhook = await verifyWebhook<Events>(request);
  if (webhook.type === 'order.shipped') return webhook.data.data.carrier satisfies string;
  if (webhook.type === 'expirable.expired') return webhook.data.items.length;
  // @ts-expect-error Only an expiry has items.
  return webhook.data.items as unknown;
}

export async function routes(belfry: Belfry, me: BelfryUser) {
  (await belfry.publishEvent({ type: 'any', data: { at: 'all' } })).duplicate satisfies boolean;
  // @ts-expect-error There is no such field.
  await belfry.publishEvent({ type: 'any', recipient: 'u' });
  // @ts-expect-error Recipients are a list.
  await belfry.publishEvent({ type: 'any', recipients: 'u' });

  for await (const delivery of belfry.listDeliveries({ state: 'dead', limit: 10 }))
    delivery satisfies Delivery;
  (await belfry.listInbox('u', { unread: true })).unread.total satisfies number;
  // @ts-expect-error There is no such state.
  await belfry.listDeliveries({ state: 'lost' });
  // @ts-expect-error A limit is a number.
  await belfry.listUsers({ limit: '10' });
  // @ts-expect-error A search needs its query.
  await belfry.search();

  await belfry.putDevice('u', 'phone', { provider: 'fcm', token: 't' });
  await me.putDevice('phone', { provider: 'fcm', token: 't' });
  // @ts-expect-error The device's id is missing.
  await belfry.putDevice('u', { provider: 'fcm', token: 't' });
  await belfry.putWorkflow('w', { on: 'any', category: 'c', steps: [{ channel: 'inbox', title: 'Hi' }] });
  // @ts-expect-error A mail has a subject, and no title.
  await belfry.putWorkflow('w', { on: 'any', category: 'c', steps: [{ channel: 'email', title: 'Hi' }] });

  for (const result of await belfry.putExpirables('coupon', [{ id: 1, expiresAt: new Date() }], {
    timezone: 'UTC',
  })) {
    // @ts-expect-error It may have been refused.
    void result.status;
    (result.error ? result.error.code : result.status) satisfies string;
  }
  (await belfry.importExpirables('coupon', 'id,expiresAt', { delimiter: 'comma' })).settled satisfies number;
  (await belfry.exportDeadLetters({ since: new Date() })) satisfies Response;
  (await me.createTask({ title: 'Call', dueAt: new Date() })).id satisfies string;
  // @ts-expect-error A token cannot publish.
  void me.publishEvent;
}
