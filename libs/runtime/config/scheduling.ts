import { z } from 'zod';
import { durationBetween } from '#libs/contracts/primitives';

export const schedulingConfig = {
  calendars: z
    .strictObject({
      /** For one mirror's whole answer. */
      fetchTimeout: durationBetween('10ms', '2m').default('10s'),
      /** How long before its data ends a calendar is warned about. */
      warnAhead: durationBetween('0s', '366d').default('30d'),
    })
    .prefault({}),
};
