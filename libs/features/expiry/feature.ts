import { z } from 'zod';
import { webhookOf } from '#libs/pipeline/endpoints/webhook-schema';
import type { Feature } from '#libs/pipeline/feature';
import { durationBetween } from '#libs/platform/contracts/primitives';
import { expirableRoutes, listUserExpirables, loadingForms } from './routes.js';
import { EXPIRED_WEBHOOK, EXPIRY_SOURCE, itemView } from './schemas.js';

export default {
  name: 'expiry',
  service: 'scheduler',
  parts: ['hooks', 'monitoring', 'personal-data', 'retention', 'tenant-data'],
  api: {
    Expirables: {
      introduction: 'Things that lapse at an instant, such as coupons, holds and trials.',
      routes: expirableRoutes,
      userRoutes: { listUserExpirables },
    },
  },
  clientForms: loadingForms,
  webhooks: {
    expiryWebhook: {
      summary: 'A batch of items expired; a retried batch keeps its id and its items',
      body: webhookOf(
        z.literal(EXPIRED_WEBHOOK),
        z.object({
          kind: z.string(),
          items: z.array(itemView.pick({ id: true, userId: true, tenant: true, group: true, data: true })),
        }),
      ),
    },
  },
  settings: {
    expiry: z
      .strictObject({
        retention: durationBetween('1s', '3660d')
          .default('30d')
          .describe(
            'How long an [expirable](docs/reference/expiry.md#retention-and-erasure) is kept after it was redeemed, revoked or reported.',
          ),
      })
      .prefault({}),
    alerts: z
      .strictObject({
        sweepTime: durationBetween('1s', '7d').default('30m').describe('How long an expiry sweep may run.'),
        unreportedExpiries: z.coerce
          .number()
          .int()
          .min(0)
          .default(10_000)
          .describe('How many items may be unreported 5 minutes after they expired.'),
      })
      .prefault({}),
  },
  queues: ['expiry', 'expiry-warnings'],
  alerts: { slow_sweep: 'warning', unreported_expiries: 'warning' },
  audit: {
    counts: { unreportedExpiries: z.int().describe('Expired items that no sweep had reported.') },
    labels: { faults: { unreportedExpiries: 'Unreported expiries' } },
  },
  exported: { expirables: z.array(itemView) },
  boundKeys: { source: EXPIRY_SOURCE },
} as const satisfies Feature;
