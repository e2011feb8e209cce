import { z } from 'zod';
import { durationBetween } from '#libs/contracts/primitives';

export const expiryConfig = {
  expiry: z
    .strictObject({
      /** How long an item is kept after it was redeemed, revoked or reported. */
      retention: durationBetween('1s', '3660d').default('30d'),
    })
    .prefault({}),
};
