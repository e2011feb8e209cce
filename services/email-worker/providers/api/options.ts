import { z } from 'zod';
import { readMailbox } from '#libs/channels/email/mailbox';

export const MAIL_DEFAULTS = { concurrency: 20, timeout: '60s' };

export const sender = z.string().transform((text, context) => {
  const mailbox = readMailbox(text);
  if (mailbox) return mailbox;
  context.addIssue('must be one address, such as Shop <no-reply@example.com>');
  return z.NEVER;
});

export const verifiedSender = sender
  .optional()
  .describe('The sender, with an address that the service has verified. It is needed to send.');

interface Uses<Name> {
  /** The option that makes the provider send. */
  key: Name;
  /** The other options that sending needs. */
  sending: Name[];
  /** The option that makes it read callbacks. */
  callbacks: Name;
}

/** A mail service is set up to send, to read callbacks, or to do both. */
export const requireOneUse =
  <Options extends object>({ key, sending, callbacks }: Uses<NoInfer<keyof Options & string>>) =>
  (options: Options, context: z.RefinementCtx): void => {
    const refuse = (name: string, message: string) =>
      context.addIssue({ code: 'custom', path: [name], message });
    if (options[key] !== undefined)
      for (const name of sending) {
        if (options[name] === undefined) refuse(name, 'is required for sending');
      }
    else if (options[callbacks] === undefined)
      refuse(key, 'is required, unless the provider is set up to read callbacks only');
  };
