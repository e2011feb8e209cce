import { ConnectionError, messageOf } from './errors.js';

export interface ServerEvent {
  name: string;
  id: string | undefined;
  data: unknown;
}

function eventsIn(frame: string): ServerEvent[] {
  const field = (name: string) =>
    frame
      .split('\n')
      .find((line) => line.startsWith(`${name}: `))
      ?.slice(`${name}: `.length);
  const [name, data] = [field('event'), field('data')];
  return name && data ? [{ name, id: field('id'), data: JSON.parse(data) }] : [];
}

/**
 * Reads Belfry's stream, and yields together the events that came together. `EventSource` would hide the heartbeats,
 * without which a connection that died in silence looks like an idle one.
 */
export async function* readEvents(response: Response, silenceMs: number, signal: AbortSignal) {
  if (!response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const hangUp = () => void reader.cancel().catch(() => undefined);
  signal.addEventListener('abort', hangUp);
  try {
    for (let unfinished = ''; !signal.aborted;) {
      const watchdog = setTimeout(hangUp, silenceMs);
      const { done, value } = await reader.read().finally(() => clearTimeout(watchdog));
      if (done) return;
      const frames = (unfinished + value).split('\n\n');
      unfinished = frames.pop() ?? '';
      const events = frames.flatMap(eventsIn);
      if (events.length > 0) yield events;
    }
  } catch (error) {
    throw new ConnectionError(`The stream broke: ${messageOf(error)}`, { cause: error });
  } finally {
    signal.removeEventListener('abort', hangUp);
    hangUp();
  }
}
