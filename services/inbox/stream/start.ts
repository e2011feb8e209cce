import { Gauge } from 'prom-client';
import { z } from 'zod';
import { inboxRoutes, position, ticketRoutes } from '#libs/contracts/inbox';
import { isoTime } from '#libs/feed/item-views';
import { unauthorized } from '#libs/http/authenticator';
import { validated } from '#libs/http/body';
import { handle, handleForUser } from '#libs/http/handler';
import { ticketFor } from '#libs/http/user-tokens';
import type { StartService } from '#libs/service/service';
import { StreamHub } from './hub.js';
import { startWatchers } from './watchers.js';

const resumption = z.object({ 'Last-Event-ID': position.optional() });

export const startStreams: StartService = async (context) => {
  const hub = new StreamHub(context);
  const watchers = await startWatchers(context, hub);
  new Gauge({
    name: 'belfry_open_streams',
    help: 'Inbox streams that this process holds.',
    registers: [context.metrics],
    collect() {
      this.set(hub.streams.size);
    },
  });

  function stop() {
    hub.close();
    return Promise.resolve();
  }

  return {
    handlers: [
      ...handleForUser(inboxRoutes.openStream, async (userId, { caller, query, request, response }) => {
        const resumed = validated(resumption, { 'Last-Event-ID': request.get('last-event-id') || undefined });
        if (request.method === 'HEAD') response.type('text/event-stream').end();
        else await hub.open(response, userId, caller, resumed['Last-Event-ID'] ?? query.since);
      }),
      handle(ticketRoutes.createStreamTicket, ({ caller: { token } }) => {
        if (!token) throw unauthorized("This needs a user's token.");
        return { ticket: ticketFor(context.vault, token.hash), expiresAt: isoTime(token.expiresAt) };
      }),
    ],
    tasks: [...watchers, { stop }],
  };
};
