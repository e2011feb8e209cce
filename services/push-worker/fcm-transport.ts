import type { Agent as HttpAgent, ClientRequest } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { connect as connectPlain, isIP } from 'node:net';
import { connect as connectTls, TLSSocket } from 'node:tls';
import type { Messaging } from 'firebase-admin/messaging';

/** What firebase-admin knows about a request and does not tell. */
export interface FcmExchange {
  request?: ClientRequest;
  connected: boolean;
  expired: boolean;
  refusal?: { status: number; retryAfter: unknown; fcmCode: string | undefined };
}

interface SdkResponse {
  status: number;
  headers: Record<string, unknown>;
  isJson(): boolean;
  data: { error?: { details?: { errorCode?: string }[] } } | null;
}

interface SdkHttpClient {
  retry: { maxRetries: number };
  send(request: {
    data: { message: { data: Record<string, string> } };
    httpAgent?: HttpAgent;
    timeout?: number;
  }): Promise<unknown>;
}

/** The SDK's host is a constant, so another address is reached by dialling it in the agent. */
export function createAgent(baseUrl: string | undefined, maxSockets: number): HttpsAgent {
  const agent = new HttpsAgent({ keepAlive: true, maxSockets, timeout: 60_000 });
  if (baseUrl) {
    const { protocol, hostname, port } = new URL(baseUrl);
    const host = hostname.replace(/^\[|\]$/g, '');
    agent.createConnection = () =>
      protocol === 'http:'
        ? connectPlain({ host, port: Number(port || 80), noDelay: true })
        : connectTls({ host, port: Number(port || 443), servername: isIP(host) ? undefined : host });
  }
  return agent;
}

function watching(agent: HttpsAgent, exchange: FcmExchange): HttpAgent {
  const addRequest = (request: ClientRequest, options: unknown) => {
    exchange.request = request.once('socket', (socket) => {
      if (!socket.connecting) exchange.connected = true;
      else
        socket.once(
          socket instanceof TLSSocket ? 'secureConnect' : 'connect',
          () => (exchange.connected = true),
        );
    });
    (agent as unknown as { addRequest: typeof addRequest }).addRequest(request, options);
    // The time ran out while the SDK was fetching its access token.
    if (exchange.expired) request.destroy();
  };
  return Object.assign(Object.create(agent) as HttpAgent, { addRequest });
}

/**
 * Reaches into firebase-admin 13's private HTTP client, which is why its version is pinned. Left alone it sends up
 * to five copies, hides `Retry-After`, and gives a wrong project the same error code as a dead token.
 */
export function instrument(
  messaging: Messaging,
  agent: HttpsAgent,
  exchangeOf: (deliveryId: string) => FcmExchange | undefined,
): void {
  const client = (messaging as unknown as { messagingRequestHandler: { httpClient: SdkHttpClient } })
    .messagingRequestHandler.httpClient;
  client.retry.maxRetries = 0;
  const send = client.send.bind(client);
  client.send = async (request) => {
    const exchange = exchangeOf(request.data.message.data.belfryDeliveryId ?? '');
    if (!exchange) throw new Error('The send was given up before it began.');
    try {
      return await send({ ...request, httpAgent: watching(agent, exchange), timeout: undefined });
    } catch (error) {
      const { response } = error as { response?: SdkResponse };
      if (response) {
        const details = response.isJson() ? response.data?.error?.details : undefined;
        const fcmCode = Array.isArray(details)
          ? details.find(({ errorCode }) => errorCode)?.errorCode
          : undefined;
        exchange.refusal = { status: response.status, retryAfter: response.headers['retry-after'], fcmCode };
      }
      throw error;
    }
  };
}
