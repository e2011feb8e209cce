import { z } from 'zod';
import { durationBetween, shortText } from '../primitives.js';
import { channelStep } from './channel-step.js';
import { template } from './common.js';

const RESERVED_DATA_KEY = /^(from$|message_type$|aps$|gcm|google|belfry)/;

export const pushStep = channelStep('push', {
  title: template.optional(),
  body: template.optional(),
  url: template.optional(),
  ttl: durationBetween('0s', '28d').optional(),
  data: z
    .record(
      shortText.refine((key) => !RESERVED_DATA_KEY.test(key), 'is a reserved key'),
      z.union([template, z.number(), z.boolean()]).transform(String),
    )
    .optional(),
}).refine(({ title, body, data }) => title ?? body ?? data, {
  path: ['body'],
  error: 'a push needs a title, a body or data',
});
