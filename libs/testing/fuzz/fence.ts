// Loaded into a process with `--import`. It may then connect only to the URLs in FENCE_ALLOWS, and ends if it tries another.
import { Socket } from 'node:net';

const DEFAULT_PORTS: Record<string, number> = { 'postgres:': 5432, 'postgresql:': 5432, 'redis:': 6379 };
const allowed = (process.env.FENCE_ALLOWS ?? '')
  .split(' ')
  .filter(Boolean)
  .map((text) => new URL(text))
  .map(({ hostname, port, protocol }) => `${hostname}:${port || DEFAULT_PORTS[protocol]}`);

/** `connect` takes options, or a port and a host; and `net.connect` passes it either in an array. */
function addressIn([first, host]: unknown[]): string {
  const options = (typeof first === 'object' ? first : { port: first, host }) as Record<string, string>;
  return options.path ?? `${options.host}:${options.port}`;
}

const connect = Reflect.get(Socket.prototype, 'connect') as (...args: unknown[]) => Socket;
Socket.prototype.connect = function (this: Socket, ...args: unknown[]) {
  const address = addressIn(args.flat());
  if (allowed.includes(address)) return connect.apply(this, args);
  console.error(`The fence stopped a connection to ${address}.`);
  process.exit(1);
};
