import { Cluster, type Redis } from 'ioredis';
import type { Task } from '#libs/runtime/loop';

/** Silence is counted in looks, with the sockets read in between, so that our own freeze is never taken for it. */
const LOOKS = 4;

/** Replaces half-open connections, which TCP takes many minutes to notice. A quiet one is pinged. */
export function reconnectWhenSilent(clients: (Redis | Cluster)[], silenceMs: number): Task {
  const heard = new WeakMap<Redis['stream'], { bytesRead: number; silentLooks: number }>();

  function look(node: Redis): void {
    if (node.status !== 'ready' && node.status !== 'connect') return;
    const { stream } = node;
    const { bytesRead } = stream;
    const before = heard.get(stream);
    const silentLooks = before?.bytesRead === bytesRead ? before.silentLooks + 1 : 0;
    heard.set(stream, { bytesRead, silentLooks });
    if (silentLooks === 1 && node.status === 'ready') node.ping().catch(() => undefined);
    if (silentLooks > LOOKS) stream.destroy(new Error(`Redis was silent for ${silenceMs} ms`));
  }

  const timer = setInterval(() => {
    for (const client of clients) (client instanceof Cluster ? client.nodes() : [client]).forEach(look);
  }, silenceMs / LOOKS).unref();
  return { stop: () => Promise.resolve(clearInterval(timer)) };
}
