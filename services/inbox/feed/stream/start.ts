import { z } from 'zod';
import { isoTime } from '#libs/features/inbox/item-views';
import { inboxRoutes, position, ticketRoutes } from '#libs/features/inbox/routes';
import { unauthorized } from '#libs/platform/http/authenticator';
import { validated } from '#libs/platform/http/body';
import { handle, handleForUser } from '#libs/platform/http/handler';
import { tenantReachOf } from '#libs/platform/http/tenant-reach';
import { ticketFor } from '#libs/platform/http/user-tokens';
import { ProcessGauge } from '#libs/platform/service/process-gauge';
import type { StartService } from '#libs/platform/service/service';
import { StreamHub } from './hub.js';
import { startWatchers } from './watchers.js';

const resumption = z.object({ 'Last-Event-ID': position.optional() });

export const startStreams: StartService = async (context) => {
  const hub = new StreamHub(context);
  const watchers = await startWatchers(context, hub);
  new ProcessGauge({
    name: 'belfry_open_streams',
    help: 'Inbox streams that this process holds.',
    aggregator: 'sum',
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
        const inbox = { userId, reach: tenantReachOf(caller, query.tenant) };
        if (request.method === 'HEAD') response.type('text/event-stream').end();
        else await hub.open(response, inbox, caller, resumed['Last-Event-ID'] ?? query.since);
      }),
      handle(ticketRoutes.createStreamTicket, ({ caller: { token } }) => {
        if (!token) throw unauthorized("This needs a user's token.");
        return { ticket: ticketFor(context.vault, token.hash), expiresAt: isoTime(token.expiresAt) };
      }),
    ],
    tasks: [...watchers, { stop }],
  };
};
