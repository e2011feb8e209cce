// A browser's side of /v1/me: calls with a user's token, and a stream that outlives that token.
const RETRY_MS = 2000;

async function send(method, url, body, headers) {
  const response = await fetch(url, {
    method,
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  });
  const answer = response.headers.get('content-type')?.includes('json') ? await response.json() : undefined;
  if (response.ok) return answer;
  throw Object.assign(new Error(answer?.detail ?? response.statusText), { status: response.status });
}

/** Calls the example's own backend. */
export const backend = (action, body) => send('POST', `/demo/${action}`, body);

export async function signIn(userId) {
  let session = await backend('sign-in', { userId });
  const attempt = (method, path, body) =>
    send(method, `${session.belfryUrl}/v1/me${path}`, body, { authorization: `Bearer ${session.token}` });

  async function call(method, path, body) {
    try {
      return await attempt(method, path, body);
    } catch (error) {
      if (error.status !== 401) throw error;
      session = await backend('sign-in', { userId });
      return attempt(method, path, body);
    }
  }

  /** `load` reads the present state and gives its seq. It runs first, and again whenever the stream cannot resume. */
  async function follow(load, listeners, since) {
    const again = () => setTimeout(() => follow(load, listeners, since), RETRY_MS);
    try {
      since ??= await load();
      const { ticket } = await call('POST', '/stream-tickets');
      const source = new EventSource(
        `${session.belfryUrl}/v1/me/stream?${new URLSearchParams({ ticket, since })}`,
      );
      for (const [name, listener] of Object.entries(listeners)) {
        source.addEventListener(name, ({ data, lastEventId }) => {
          since = lastEventId || since;
          listener(JSON.parse(data));
        });
      }
      source.addEventListener('reset', () => {
        source.close();
        follow(load, listeners);
      });
      // The browser reconnects by itself, but gives up when it is refused, as it is once the token has ended.
      source.onerror = () => source.readyState === EventSource.CLOSED && again();
    } catch (error) {
      reportError(error);
      again();
    }
  }

  return { user: session.user, users: session.users, call, follow };
}
