import { z } from 'zod';
import { durationBetween } from '#libs/contracts/primitives';

const count = z.coerce.number().int().min(1);

export const inboxConfig = {
  inbox: z
    .strictObject({
      /** From an item's latest event. */
      keep: durationBetween('1s', '3660d').default('180d'),
      /** How long a client may stay away and still catch up without reloading. */
      resumeWindow: durationBetween('1s', '3660d').default('30d'),
      heartbeat: durationBetween('100ms', '10m').default('15s'),
      /** How long a stream may leave what was written to it unread. */
      stallTimeout: durationBetween('100ms', '10m').default('30s'),
      maxStreams: count.default(20_000),
      maxStreamsPerUser: count.default(1000),
    })
    .prefault({}),
  chat: z
    .strictObject({
      keep: durationBetween('1s', '36600d').default('730d'),
      recallWindow: durationBetween('0s', '30d').default('2m'),
      rateLimit: z
        .strictObject({
          limit: count.max(10_000).default(120),
          per: durationBetween('100ms', '1d').default('1m'),
        })
        .prefault({}),
    })
    .prefault({}),
};
