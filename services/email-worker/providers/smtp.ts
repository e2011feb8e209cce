import { hostname } from 'node:os';
import addressparser from 'nodemailer/lib/addressparser';
import { parseConnectionUrl } from 'nodemailer/lib/shared';
import { z } from 'zod';
import { staleToken } from '#libs/pipeline/sender/access-token';
import { defineProvider, type Outcome } from '#libs/pipeline/sender/provider';
import { emailAddress } from '#libs/platform/contracts/email-addresses';
import { errorMessage } from '#libs/platform/runtime/errors';
import { dkimOf, dkimOptions, requireWholeDkim } from './smtp/dkim.js';
import { chooseEhloName, ehloName } from './smtp/ehlo-name.js';
import { guardedSocket } from './smtp/guarded-socket.js';
import { MailWriter } from './smtp/mail-writer.js';
import { oauthOptions, openOauth, requireWholeOauth } from './smtp/oauth.js';
import { SmtpPool } from './smtp/smtp-pool.js';

/** Microsoft 365 lets a mailbox send on three connections at once. It is known by its host, or else by its refusal. */
const MICROSOFT_CONNECTIONS = 3;
const MICROSOFT_HOST = /^(smtp(-legacy)?\.office365\.(com|us)|smtp-mail\.outlook\.com)$/i;
const TOO_MANY_CONNECTIONS = /^432[ -]4\.3\.2 /;

export const connectionsAllowedBy = (host: string) =>
  MICROSOFT_HOST.test(host) ? MICROSOFT_CONNECTIONS : Infinity;

/** A refused login may only mean that the token has been revoked, or has ended early. */
const markStaleToken = (outcome: Outcome): Outcome =>
  outcome.kind === 'misconfigured' && outcome.detail.startsWith('535') ? staleToken(outcome.detail) : outcome;

const sender = z.string().transform((text, context) => {
  const [first, ...others] = addressparser(text, { flatten: true });
  if (first && others.length === 0 && emailAddress.safeParse(first.address).success) return first;
  context.addIssue('must be one address, such as Shop <no-reply@example.com>');
  return z.NEVER;
});

export const smtp = defineProvider({
  channel: 'email',
  type: 'smtp',
  options: z
    .strictObject({
      url: z
        .url({
          protocol: /^smtps?$/,
          hostname: /./,
          error: 'must be a URL such as smtp://user:password@host:587',
        })
        .describe("The relay's address and login, such as `smtp://user:password@smtp.example.com:587`."),
      from: sender
        .optional()
        .describe(
          'The sender, such as `Shop <no-reply@example.com>`. By default it is the login, if that is an email address.',
        ),
      ehloName: ehloName
        .optional()
        .describe('The [name](docs/reference/email.md#the-name-in-ehlo) with which Belfry greets the relay.'),
      ...dkimOptions,
      ...oauthOptions,
    })
    .superRefine(requireWholeDkim)
    .superRefine(requireWholeOauth),
  variables: {
    url: 'SMTP_URL',
    from: 'EMAIL_FROM',
    ehloName: 'BELFRY_SMTP_EHLO_NAME',
    oauthTokenUrl: 'BELFRY_SMTP_OAUTH_TOKEN_URL',
    oauthClientId: 'BELFRY_SMTP_OAUTH_CLIENT_ID',
    oauthClientSecret: 'BELFRY_SMTP_OAUTH_CLIENT_SECRET',
    oauthRefreshToken: 'BELFRY_SMTP_OAUTH_REFRESH_TOKEN',
    oauthScope: 'BELFRY_SMTP_OAUTH_SCOPE',
    dkimDomain: 'DKIM_DOMAIN',
    dkimSelector: 'DKIM_SELECTOR',
    dkimPrivateKey: 'DKIM_PRIVATE_KEY',
  },
  sharedVariables: ['EMAIL_FROM'],
  defaults: { concurrency: 20, timeout: '60s' },

  async create(options, setup) {
    const { concurrency, timeoutMs, context } = setup;
    const server = parseConnectionUrl(options.url);
    const user = server.auth?.user;
    const login = emailAddress.safeParse(user).data;
    const from = options.from ?? (login === undefined ? undefined : { name: 'Belfry', address: login });
    const writer = new MailWriter(context.clock, setup.readAttachment, from);
    const oauth = await openOauth(options, setup);
    let connections = connectionsAllowedBy(server.host ?? '');
    let current: { pool: SmtpPool; accessToken: string | undefined; connections: number } | undefined;

    /** A connection lasts no longer than the token that it signed in with, so a new token gets new connections. */
    function poolFor(accessToken?: string): SmtpPool {
      if (current?.connections === connections && current.accessToken === accessToken) return current.pool;
      current?.pool.retire();
      const pool = new SmtpPool({
        connectionTimeout: Math.min(timeoutMs, 10_000),
        greetingTimeout: Math.min(timeoutMs, 30_000),
        name: chooseEhloName(hostname(), context.settings.publicUrl, writer.domain),
        // A token is sent only over TLS, because anyone who reads it can use it.
        requireTLS: accessToken !== undefined,
        ...server,
        ...(options.ehloName && { name: options.ehloName }),
        ...(accessToken && { auth: { type: 'OAuth2', user, accessToken } }),
        ...(setup.guard && { getSocket: guardedSocket(setup.guard) }),
        maxConnections: Math.min(concurrency, connections),
        dkim: dkimOf(options, writer.domain),
      });
      current = { pool, accessToken, connections };
      return pool;
    }

    return {
      maxConcurrency: () => connections,
      async send(message, deadline) {
        const mail = await writer.write(message).catch(errorMessage);
        // Reading an attachment failed, which says nothing about the server.
        if (typeof mail === 'string') return { kind: 'retry', detail: mail };
        const addresses = { sender: from?.address, from: message.content.from?.address, to: message.to };
        const outcome = await (oauth
          ? oauth.token.use(deadline, async (accessToken) =>
              markStaleToken(await poolFor(accessToken).send(mail, addresses, deadline)),
            )
          : poolFor().send(mail, addresses, deadline));
        if (outcome.kind === 'throttled' && TOO_MANY_CONNECTIONS.test(outcome.detail))
          connections = MICROSOFT_CONNECTIONS;
        return outcome;
      },
      async close() {
        current?.pool.retire();
        await oauth?.close();
      },
    };
  },
});
