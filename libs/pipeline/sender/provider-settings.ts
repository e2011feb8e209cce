import { z } from 'zod';
import type { ChannelName } from '#libs/channels/list';
import { providerFields, type SendLimits } from '#libs/pipeline/settings';
import { Problem } from '#libs/platform/contracts/problem';
import { validate } from '#libs/platform/contracts/validation';
import { refuseVariables } from '#libs/platform/runtime/environment';
import type { Settings } from '#libs/platform/runtime/settings';
import type { ProviderType } from './provider.js';

export type ProviderSources = Pick<Settings, 'config' | 'environment'>;

export interface ProviderSettings<Content> {
  name: string;
  kind: ProviderType<Content>;
  options: unknown;
  limits?: SendLimits;
}

/** A type of provider that has no schema takes whatever fields it is given. */
export const optionsOf = ({ options }: { options?: z.ZodType }): z.ZodType => options ?? z.looseObject({});

function fromEnvironment<Content>(
  { environment }: ProviderSources,
  kind: ProviderType<Content>,
): ProviderSettings<Content>[] {
  const set = Object.entries(kind.variables ?? {}).filter(
    ([, variable]) => environment[variable] !== undefined,
  );
  if (set.every(([, variable]) => kind.sharedVariables?.includes(variable))) return [];
  const options = validate(
    optionsOf(kind),
    Object.fromEntries(set.map(([option, variable]) => [option, environment[variable]])),
  );
  if (options instanceof Problem) {
    const named = options.errors.map(({ path, message }) => ({
      path: kind.variables?.[path] ?? path,
      message,
    }));
    throw refuseVariables(named, environment);
  }
  return [{ name: kind.type, kind, options }];
}

/** A channel's providers in failover order: the configuration file's, or else the shortcuts in the environment. */
export function providerSettings<Content>(
  settings: ProviderSources,
  channel: ChannelName,
  kinds: ProviderType<Content>[],
): ProviderSettings<Content>[] {
  const { file, channels } = settings.config;
  const listed = channels[channel]?.providers;
  if (!file || !listed) return kinds.flatMap((kind) => fromEnvironment(settings, kind));

  const heading = z.looseObject({
    type: z.enum(kinds.map(({ type }) => type)),
    ...providerFields,
  });
  const names = new Set<string>();
  return listed.flatMap((entry, index) => {
    const path = ['channels', channel, 'providers', index];
    const { type, name = type, concurrency, timeout, rateLimit, ...own } = file.parse(heading, entry, path);
    if (names.has(name))
      throw file.refuse([
        {
          path: [...path, 'name'].join('.'),
          message: `"${name}" names an earlier provider too; give each its own name`,
        },
      ]);
    names.add(name);
    return kinds
      .filter((kind) => kind.type === type)
      .map((kind) => ({
        name,
        kind,
        options: file.parse(optionsOf(kind), own, path),
        limits: { concurrency, timeout, rateLimit },
      }));
  });
}
