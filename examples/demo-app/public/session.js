// With a bundler, this is `from 'belfry/client'`.
import { BelfryUser } from '/belfry/index.js';

/** Calls the example's own backend. */
export async function backend(action, body = {}) {
  const response = await fetch(`/demo/${action}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`The example's backend answered ${response.status}.`);
  return response.json();
}

export async function signIn(userId) {
  const { belfryUrl, user, users } = await backend('sign-in', { userId });
  const me = new BelfryUser({ url: belfryUrl, token: () => backend('token', { userId: user.id }) });
  return { user, users, me };
}
