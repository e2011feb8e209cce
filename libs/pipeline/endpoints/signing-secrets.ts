import { randomBytes } from 'node:crypto';
import { durationMs } from '#libs/platform/contracts/durations';
import { type Vault, VaultError } from '#libs/platform/runtime/vault';
import { DEFAULT_OVERLAP } from './default-overlap.js';
import type { endpoints } from './tables.js';

const PURPOSE = 'endpoint secret';
const OLD_PURPOSE = 'endpoint old secrets';
/** Each secret adds a signature to every request, so only this many of the latest replaced ones go on signing. */
const MAX_OLD_SECRETS = 10;

type StoredSecrets = Pick<
  typeof endpoints.$inferSelect,
  'sealedSecret' | 'sealedOldSecrets' | 'oldSecretsUntil'
>;

export interface SigningSecret {
  secret: string;
  /** When it stops signing, in epoch milliseconds. */
  until: number;
}

export const generateSecret = () => `whsec_${randomBytes(24).toString('base64')}`;

export const secretOf = (vault: Vault, { sealedSecret }: StoredSecrets) => vault.open(PURPOSE, sealedSecret);

/** The current secret, and then those that it replaced, the latest first. */
export function signingSecretsOf(vault: Vault, stored: StoredSecrets): SigningSecret[] {
  const old = stored.sealedOldSecrets === null ? '[]' : vault.open(OLD_PURPOSE, stored.sealedOldSecrets);
  return [{ secret: secretOf(vault, stored), until: Infinity }, ...(JSON.parse(old) as SigningSecret[])];
}

/** Saving a new secret is how an endpoint is mended after `BELFRY_SECRET` was lost, so it must not fail then. */
function readableSecretsOf(vault: Vault, stored: StoredSecrets): SigningSecret[] {
  try {
    return signingSecretsOf(vault, stored);
  } catch (error) {
    if (error instanceof VaultError) return [];
    throw error;
  }
}

/**
 * The columns that make `secret` the current one. The one that it replaces goes on signing for a while, and so do
 * still earlier ones, because a caller that repeats a rotation must not cut off the secret that is in use.
 * An `overlapMs` that is given limits them all.
 */
export function withSecret(
  vault: Vault,
  stored: StoredSecrets | undefined,
  secret: string,
  now: number,
  overlapMs?: number,
): StoredSecrets {
  const earlier = stored ? readableSecretsOf(vault, stored) : [];
  const endOf = ({ until }: SigningSecret) => {
    if (overlapMs !== undefined) return Math.min(until, now + overlapMs);
    return until === Infinity ? now + durationMs(DEFAULT_OVERLAP) : until;
  };
  const old = earlier
    .filter((each) => each.secret !== secret)
    .map((each) => ({ ...each, until: endOf(each) }))
    .filter(({ until }) => until > now)
    .slice(0, MAX_OLD_SECRETS);
  return {
    sealedSecret: vault.seal(PURPOSE, secret),
    sealedOldSecrets: old.length > 0 ? vault.seal(OLD_PURPOSE, JSON.stringify(old)) : null,
    oldSecretsUntil: old.length > 0 ? new Date(Math.max(...old.map(({ until }) => until))) : null,
  };
}
