export interface Credentials {
  current(): Promise<string>;
  /** Told that Belfry refused this one. Gives whether another can be had. */
  renew(refused: string): boolean;
}

/** Asks your backend for a user's token. It may give the answer of `createUserToken` as it is. */
export type TokenSource = () => Promise<string | { token: string }>;

export function fixedCredentials(name: string, secret: string | undefined): Credentials {
  // Checked here, because the error of `fetch` for a bad header would quote the secret.
  if (typeof secret !== 'string' || !/^[ -~]+$/.test(secret.trim()))
    throw new TypeError(`${name} is required, as one line of ASCII text.`);
  return { current: () => Promise.resolve(secret.trim()), renew: () => false };
}

/** Calls that are refused together share one new token. */
export function renewedCredentials(source: TokenSource): Credentials {
  let token: string | undefined;
  let asking: Promise<string> | undefined;

  async function ask(): Promise<string> {
    const answer = await source();
    const given = typeof answer === 'string' ? answer : answer?.token;
    token = await fixedCredentials('The token that `token()` gives', given).current();
    return token;
  }

  return {
    current: async () => token ?? (asking ??= ask().finally(() => (asking = undefined))),
    renew(refused) {
      if (token === refused) token = undefined;
      return true;
    },
  };
}
