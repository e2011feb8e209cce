import type { Readable } from 'node:stream';
import { createTransport, type NodemailerError } from 'nodemailer';
import addressparser from 'nodemailer/lib/addressparser';
import { parseConnectionUrl } from 'nodemailer/lib/shared';
import { z } from 'zod';
import type { EmailContent } from '#libs/channels/email';
import { emailAddress } from '#libs/contracts/users';
import { errorMessage } from '#libs/runtime/errors';
import { defineProvider } from '#libs/sender/provider';
import { dkimOf, dkimOptions, requireWholeDkim } from './dkim.js';
import { MailWriter, type ReadFile } from './mail-writer.js';
import { smtpOutcome } from './smtp-outcomes.js';
import { swallowedReplyTo } from './swallowed-replies.js';

const sender = z.string().transform((text, context) => {
  const [first, ...others] = addressparser(text, { flatten: true });
  if (first && others.length === 0 && emailAddress.safeParse(first.address).success) return first;
  context.addIssue('must be one address, such as Shop <no-reply@example.com>');
  return z.NEVER;
});

export const smtpWith = (readFile: ReadFile) =>
  defineProvider<EmailContent>()({
    type: 'smtp',
    options: z
      .strictObject({
        url: z.url({
          protocol: /^smtps?$/,
          hostname: /./,
          error: 'must be a URL such as smtp://user:password@host:587',
        }),
        from: sender.optional(),
        ...dkimOptions,
      })
      .superRefine(requireWholeDkim),
    variables: {
      url: 'SMTP_URL',
      from: 'EMAIL_FROM',
      dkimDomain: 'DKIM_DOMAIN',
      dkimSelector: 'DKIM_SELECTOR',
      dkimPrivateKey: 'DKIM_PRIVATE_KEY',
    },
    sharedVariables: ['EMAIL_FROM'],
    defaults: { concurrency: 20, timeout: '60s' },

    create(options, { concurrency, timeoutMs, context }) {
      const server = parseConnectionUrl(options.url);
      const login = emailAddress.safeParse(server.auth?.user).data;
      const from = options.from ?? (login === undefined ? undefined : { name: 'Belfry', address: login });
      const writer = new MailWriter(context.clock, readFile, from);
      const transport = createTransport({
        connectionTimeout: Math.min(timeoutMs, 10_000),
        greetingTimeout: Math.min(timeoutMs, 30_000),
        ...server,
        pool: true,
        maxConnections: concurrency,
        maxRequeues: 0,
        disableFileAccess: true,
        disableUrlAccess: true,
        dkim: dkimOf(options, writer.domain),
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
        async send(message, deadline) {
          const expiry = new AbortController();
          deadline.onExpiry(() => expiry.abort());
          let mail;
          try {
            mail = await writer.write(message);
          } catch (error) {
            // Reading an attachment failed, which says nothing about the server.
            return { kind: 'retry', detail: errorMessage(error) };
          }
          try {
            const info = await transport.sendMail({ ...mail, signal: expiry.signal });
            return {
              kind: 'sent',
              providerMessageId: info.serverMessageId ?? mail.messageId,
              detail: info.response,
            };
          } catch (error) {
            const body = bodies.get(expiry.signal);
            return smtpOutcome(
              swallowedReplyTo(body) ?? (error as NodemailerError),
              !body ? 'connecting' : body.readableDidRead ? 'body' : 'envelope',
            );
          }
        },
        close: () => transport.close(),
      };
    },
  });

/** For use without a database, where there are no attachments. */
export const smtp = smtpWith(() => Promise.resolve(undefined));
