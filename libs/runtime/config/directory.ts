import { z } from 'zod';
import { phoneRegion } from '#libs/contracts/phones';

export const directoryConfig = {
  users: z
    .strictObject({
      /** The country of a phone number that has no country code. */
      defaultRegion: phoneRegion.optional(),
    })
    .prefault({}),
};
