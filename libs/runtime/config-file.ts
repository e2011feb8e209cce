import { z } from 'zod';
import { channelName } from '#libs/contracts/channels';
import { durationBetween, jsonObject } from '#libs/contracts/primitives';
import { featureConfig } from './config/features.js';
import type { Environment } from './environment.js';
import { YamlFile } from './yaml-file.js';

// Coerced, because a value taken from the environment is always text.
const count = z.coerce.number().int().min(1);

export const rateLimit = z.strictObject({
  limit: count,
  per: durationBetween('10ms', '1d'),
  burst: count.optional(),
});
export type RateLimit = z.output<typeof rateLimit>;

/** How hard a provider is driven. Set on a channel, these are the defaults of its providers. */
export const sendLimits = {
  concurrency: count.max(2000).optional(),
  timeout: durationBetween('10ms', '5m').optional(),
  rateLimit: rateLimit.optional(),
};
export type SendLimits = z.output<z.ZodObject<typeof sendLimits>>;

const channelConfig = z.strictObject({
  sandbox: z.union([z.boolean(), z.stringbool()]).optional(),
  ...sendLimits,
  // Each provider's own fields are checked by the worker that knows its type.
  providers: z.array(jsonObject).max(50).optional(),
});
export type ChannelConfig = z.output<typeof channelConfig>;

const config = z.strictObject({
  channels: z.partialRecord(channelName, channelConfig).default({}),
  ...featureConfig,
});
export type Config = z.output<typeof config> & { file?: YamlFile };

const REFERENCE = /\$\{(\w+)(?::-([^}]*))?\}/g;

/** References are filled in after parsing, so that a value can never change the file's structure. */
export function readConfig(path: string | undefined, environment: Environment): Config {
  if (!path) return config.parse({});
  const file = new YamlFile(path);
  file.replaceText((text) =>
    text.replace(REFERENCE, (_, name: string, fallback: string | undefined) => {
      const value = environment[name] ?? fallback;
      if (value === undefined) throw new Error(`${name} is not set in the environment`);
      return value;
    }),
  );
  return { ...file.parse(config), file };
}
