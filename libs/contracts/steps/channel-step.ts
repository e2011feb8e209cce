import { z } from 'zod';
import { stepFields } from './common.js';

/** A step of one channel: the common fields, and the content that it sends. */
export function channelStep<Channel extends string, Content extends z.ZodRawShape>(
  channel: Channel,
  content: Content,
) {
  return z.strictObject({ channel: z.literal(channel), ...stepFields, ...content });
}
