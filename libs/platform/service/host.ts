import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { SQL } from 'drizzle-orm';
import express, { type Express } from 'express';
import { Problem } from '#libs/platform/contracts/problem';
import { userRouteCors } from '#libs/platform/http/cors';
import { serverFor } from '#libs/platform/http/express-server';
import { KeptAnswers } from '#libs/platform/http/idempotency';
import { apiRouter, type CallObserver, problemResponder } from '#libs/platform/http/router';
import { errorCode, errorMessage, UsageError } from '#libs/platform/runtime/errors';
import type { Logger } from '#libs/platform/runtime/logger';
import type { Settings } from '#libs/platform/runtime/settings';
import { startTracing } from '#libs/platform/tracing/tracer';
import { installLease } from './abilities.js';
import { startHeartbeat } from './heartbeat.js';
import { type AccessRules, openContext } from './open-context.js';
import { probeRouter } from './probes.js';
import { type Context, type Service, serviceOf, type StartService } from './service.js';

export interface Host {
  url: string;
  apiKey: string;
  /** Finishes the requests and sends in progress, returns other work to the backlog, and closes the stores. */
  drain(): Promise<void>;
}

function addRoutes(
  app: Express,
  context: Context,
  service: Service,
  { observer, dueTimes }: HostOptions,
  isDraining: () => boolean,
): void {
  app.disable('x-powered-by').disable('etag');
  // The forwarded address of a client is trusted only if the proxy is on this machine or on a private network.
  app.set('trust proxy', 'loopback, uniquelocal');
  app.use(userRouteCors(context.settings.corsOrigins));
  service.mount?.(app);
  const keptAnswers = new KeptAnswers(context.db, context.vault);
  app.use(apiRouter(service.handlers ?? [], context.authenticator, keptAnswers, observer(context)));
  app.use(probeRouter(context, dueTimes, isDraining));
  app.use((request) => {
    throw new Problem(404, 'no_route', `This process has no route ${request.method} ${request.path}.`);
  });
  app.use(problemResponder(context.log));
}

async function listen(server: Server, { port, host }: Settings): Promise<void> {
  try {
    await once(server.listen({ port, host, backlog: 4096 }), 'listening');
  } catch (error) {
    // The other commands read the port from `.env` too, so they then find this Belfry.
    const advice = errorCode(error) === 'EADDRINUSE' ? '. Put a free port in .env, such as PORT=4080.' : '';
    throw new UsageError(`PORT, HOST: cannot listen on ${host}:${port}: ${errorMessage(error)}${advice}`);
  }
}

async function closeServer(server: Server): Promise<void> {
  // A kept-alive connection that was busy at first is closed as soon as it falls idle.
  const sweeper = setInterval(() => server.closeIdleConnections(), 50);
  server.prependListener('request', (_request, response) => response.setHeader('connection', 'close'));
  await once(server.close(), 'close');
  clearInterval(sweeper);
}

export interface HostOptions extends AccessRules {
  /** The services' names, for the heartbeat. */
  names: string[];
  /** Makes the function that is called after each successful call to a route. */
  observer(this: void, context: Context): CallObserver;
  /** Queries for the time when each kind of work outside the queues first falls due. `/readyz` reports the oldest. */
  dueTimes: SQL[];
}

/** Runs services in this process, behind one port. */
export async function startHost(
  settings: Settings,
  starters: StartService[],
  log: Logger,
  options: HostOptions,
): Promise<Host> {
  const app = express();
  // An import may stream for a long time, and a load balancer's idle limit must be shorter than ours.
  const server = serverFor(app, { requestTimeout: 3_600_000, keepAliveTimeout: 75_000 });
  const ownUrl = () => {
    const host = ['0.0.0.0', '::'].includes(settings.host) ? '127.0.0.1' : settings.host;
    return `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo | null)?.port ?? settings.port}`;
  };
  installLease(settings.leaseMs);
  const context = await openContext(settings, log, ownUrl, options);
  const tracing = await startTracing(settings.environment, options.names, context.clock, log);
  const service = await serviceOf(...starters)(context);

  let draining = false;
  addRoutes(app, context, service, options, () => draining);
  await listen(server, settings);
  const tasks = [...(service.tasks ?? []), startHeartbeat(context, options.names)];
  return {
    url: ownUrl(),
    apiKey: context.settings.apiKey,
    async drain() {
      draining = true;
      await Promise.all([closeServer(server), ...tasks.map((task) => task.stop())]);
      await Promise.all([tracing?.stop(), context.close()]);
    },
  };
}
