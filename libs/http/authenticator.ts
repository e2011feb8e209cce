import type { Request } from 'express';
import { LRUCache } from 'lru-cache';
import { Problem } from '#libs/contracts/problem';
import type { Access, Scope } from '#libs/contracts/route';
import type { Db } from '#libs/db/database';
import type { Vault } from '#libs/runtime/vault';
import { type ApiKey, hashKey, liveKeyByHash } from './api-keys.js';
import { requireSameOrigin, sessionKeyHash } from './session.js';

export interface Caller {
  /** Present on a route that takes a key. */
  key?: ApiKey;
  /** Present on a route that takes a user's token. */
  userId?: string;
}

/** How long a revoked key can outlive its revocation, should the signal be lost. */
const TRUST_MS = 1000;

export const unauthorized = (detail: string) => new Problem(401, 'unauthorized', detail);

export function requireScope({ key }: Caller, scopes: readonly Scope[]): void {
  if (key?.scopes.some((scope) => scope === 'admin' || scopes.includes(scope))) return;
  throw new Problem(403, 'forbidden', `This needs a key with the scope ${scopes.join(' or ')}.`);
}

export class Authenticator {
  private readonly keys = new LRUCache<string, Promise<ApiKey | undefined>>({ max: 1000, ttl: TRUST_MS });

  constructor(
    private readonly db: Db,
    private readonly vault: Vault,
  ) {}

  forgetCached(): void {
    this.keys.clear();
  }

  async authenticate(request: Request, access: Access): Promise<Caller> {
    if (access === 'public') return {};
    if (access === 'user') throw unauthorized("This needs a user's token.");
    const key = await this.keyOf(this.presentedHash(request));
    if (!key) throw unauthorized('The key is unknown or has been revoked.');
    requireScope({ key }, access);
    return { key };
  }

  private presentedHash(request: Request): string {
    const bearer = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (bearer) return hashKey(bearer);
    const hash = sessionKeyHash(this.vault, request);
    if (!hash) throw unauthorized('Send a key in the header "Authorization: Bearer <key>".');
    requireSameOrigin(request);
    return hash;
  }

  private keyOf(hash: string): Promise<ApiKey | undefined> {
    let key = this.keys.get(hash);
    if (!key) {
      this.keys.set(hash, (key = liveKeyByHash(this.db, hash)));
      key.catch(() => this.keys.delete(hash));
    }
    return key;
  }
}
