import type { Readable } from 'node:stream';
import { createTransport, type NodemailerError } from 'nodemailer';
import addressparser from 'nodemailer/lib/addressparser';
import { parseConnectionUrl } from 'nodemailer/lib/shared';
import { z } from 'zod';
import type { EmailContent } from '#libs/channels/email';
import { emailAddress } from '#libs/contracts/users';
import { defineProvider } from '#libs/sender/provider';
import { smtpOutcome } from './smtp-outcomes.js';

const sender = z.string().transform((text, context) => {
  const [first, ...others] = addressparser(text, { flatten: true });
  if (first && others.length === 0 && emailAddress.safeParse(first.address).success) return first;
  context.addIssue('must be one address, such as Shop <no-reply@example.com>');
  return z.NEVER;
});

export const smtp = defineProvider<EmailContent>()({
  type: 'smtp',
  options: z.strictObject({
    url: z.url({
      protocol: /^smtps?$/,
      hostname: /./,
      error: 'must be a URL such as smtp://user:password@host:587',
    }),
    from: sender.optional(),
  }),
  variables: { url: 'SMTP_URL', from: 'EMAIL_FROM' },
  sharedVariables: ['EMAIL_FROM'],
  defaults: { concurrency: 20, timeout: '60s' },

  create(options, { concurrency, timeoutMs }) {
    const server = parseConnectionUrl(options.url);
    const login = emailAddress.safeParse(server.auth?.user).data;
    const from = options.from ?? { name: 'Belfry', address: login ?? 'belfry@localhost' };
    const domain = /@([\w.-]+)$/.exec(from.address)?.[1] ?? 'belfry.invalid';
    const transport = createTransport({
      connectionTimeout: Math.min(timeoutMs, 10_000),
      greetingTimeout: Math.min(timeoutMs, 30_000),
      ...server,
      pool: true,
      maxConnections: concurrency,
      maxRequeues: 0,
      disableFileAccess: true,
      disableUrlAccess: true,
    });

    // The pool asks for a message's stream once it has a connection, and reads it once the server says to go on.
    const bodies = new WeakMap<AbortSignal, Readable>();
    transport.use('stream', ({ data: { signal }, message }, next) => {
      const createReadStream = message.createReadStream.bind(message);
      message.createReadStream = (streamOptions) => {
        const body = createReadStream(streamOptions);
        if (signal) bodies.set(signal, body);
        return body;
      };
      next();
    });

    return {
      async send({ to, content: { toName, ...content }, stableId }, deadline) {
        const expiry = new AbortController();
        deadline.onExpiry(() => expiry.abort());
        const messageId = `<${stableId}@${domain}>`;
        try {
          const info = await transport.sendMail({
            from,
            to: { name: toName ?? '', address: to },
            messageId,
            signal: expiry.signal,
            ...content,
          });
          return {
            kind: 'sent',
            providerMessageId: info.serverMessageId ?? messageId,
            detail: info.response,
          };
        } catch (error) {
          const body = bodies.get(expiry.signal);
          return smtpOutcome(
            error as NodemailerError,
            !body ? 'connecting' : body.readableDidRead ? 'body' : 'envelope',
          );
        }
      },
      close: () => transport.close(),
    };
  },
});
