import type { Recipient } from '#libs/pipeline/events/routes';
import { distinct } from '#libs/platform/runtime/collections';
import type { ReminderInput } from './routes.js';

const idOf = (recipient: Recipient) => (typeof recipient === 'string' ? recipient : recipient.id);

/** The recipients who have no override, and so follow the reminder's own schedule. */
export function sharingRecipients({ recipients, overrides }: ReminderInput): Recipient[] {
  if (!overrides) return recipients ?? [];
  return (recipients ?? []).filter((recipient) => !Object.hasOwn(overrides, idOf(recipient) ?? ''));
}

export const recipientNamed = ({ recipients }: ReminderInput, userId: string) =>
  recipients?.find((recipient) => idOf(recipient) === userId);

export const usersNamedIn = ({ recipients, overrides }: ReminderInput): string[] =>
  distinct([
    ...(recipients ?? []).flatMap((recipient) => idOf(recipient) ?? []),
    ...Object.keys(overrides ?? {}),
  ]);

export const overridesWithout = ({ overrides }: ReminderInput, userId: string) =>
  overrides && Object.fromEntries(Object.entries(overrides).filter(([id]) => id !== userId));
