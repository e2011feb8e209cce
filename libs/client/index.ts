export type { EventReceipt } from '#libs/pipeline/events/routes';
export type { EventReport } from '#libs/pipeline/events/view-schemas';
export type {
  ChatChange,
  ChatView as Chat,
  MessageView as ChatMessage,
} from '#libs/features/inbox/chat-schemas';
export type { DeliveryView as Delivery } from '#libs/pipeline/deliveries/routes';
export type { ItemView as InboxItem, Unread } from '#libs/features/inbox/routes';
export type { TaskView as Task } from '#libs/features/tasks/routes';
export type { UserView as User } from '#libs/pipeline/users/routes';
export type { EntryResult } from './batching.js';
export { Belfry, type BelfryOptions, type EventInput, type ReminderInput } from './belfry.js';
export { BelfryUser, type BelfryUserOptions } from './belfry-user.js';
export { ApiError, BatchError, BelfryError, ConnectionError, WebhookError } from './errors.js';
export type { EventShape } from './event-types.js';
export { type InboxState, InboxStore, type InboxStoreOptions } from './inbox-store.js';
export type { Listing, Page } from './paging.js';
export type { CallOptions } from './transport.js';
export { subscribeToWebPush, type WebPushOptions } from './web-push.js';
export { verifyWebhook, type Webhook, type WebhookRequest } from './webhooks.js';
