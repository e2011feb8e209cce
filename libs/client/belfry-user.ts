import type { OperationId, TokenRoutes, UserRoutes } from './contracts.js';
import { fixedCredentials, renewedCredentials, type TokenSource } from './credentials.js';
import { operation } from './operations.js';
import { ROUTE_TABLE } from './route-table.js';
import type { RouteFunction } from './signatures.js';
import { type ConnectionOptions, Transport } from './transport.js';

export interface BelfryUserOptions extends ConnectionOptions {
  /** A function is called for the first token, and again whenever Belfry refuses the one in use. */
  token: string | TokenSource;
}

type Routes = UserRoutes & TokenRoutes;
type OwnName<Name> = Name extends `${infer Verb}User${infer Noun}` ? `${Verb}${Noun}` : Name;

/** Every route under `/v1/me`. The names are those of `Belfry` without "User": `listUserTasks` is `listTasks`. */
export type BelfryUser = { [Name in keyof Routes as OwnName<Name>]: RouteFunction<Routes[Name]> };

export const BelfryUser = class BelfryUser {
  constructor({ token, ...options }: BelfryUserOptions) {
    const credentials =
      typeof token === 'function' ? renewedCredentials(token) : fixedCredentials('token', token);
    const transport = new Transport(options, credentials);
    for (const id of Object.keys(ROUTE_TABLE) as OperationId[]) {
      const { path, forMe } = ROUTE_TABLE[id];
      if (!forMe) continue;
      const ownPath = path.replace('/v1/users/{id}', '/v1/me');
      Object.assign(this, { [id.replace('User', '')]: operation(transport, id, ownPath) });
    }
  }
} as new (options: BelfryUserOptions) => BelfryUser;
