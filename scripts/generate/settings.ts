// Every setting that a schema declares, in the form that the manual's tables need.
import { z } from 'zod';
import { common as commonSourceFields, source } from '#libs/features/sources/settings';
import { channelConfig, providerFields } from '#libs/pipeline/settings';
import { durationBounds } from '#libs/platform/contracts/primitives';
import { addressVariables, switchVariable } from '#libs/platform/runtime/proxy';
import { variables } from '#libs/platform/runtime/variables';
import { loadProviderLists } from '#libs/product/provider-lists';
import { configSchema } from '#libs/product/settings';
import { optionFields } from './json-schemas.js';

export interface Setting {
  /** Its name behind that of its group, such as `file.retention.history` or `providers.fcm.projectId`. */
  path: string;
  /** The environment variable that stands for a provider's option. */
  variable?: string | undefined;
  isRequired: boolean;
  default: unknown;
  meaning: string;
}

/** Each of these is one row, though it has fields. */
const SHOWN_WHOLE = ['mapping', 'rateLimit', 'sasl', 'tls'];

/** A schema, and those that it wraps or chooses among. */
function layersOf(schema: z.core.$ZodType): z.core.$ZodType[] {
  const { innerType, options = [] } = schema._zod.def as {
    innerType?: z.core.$ZodType;
    options?: z.core.$ZodType[];
  };
  return [schema, ...(innerType ? [innerType] : options).flatMap(layersOf)];
}

/** The description, followed by the choices or the bounds of a duration. */
function meaningOf(path: string, layers: z.core.$ZodType[]): string {
  const description = layers.map((layer) => z.globalRegistry.get(layer)?.description).find(Boolean);
  if (!description) throw new Error(`The setting ${path} needs a description in its schema.`);
  const choices = layers
    .find((layer) => layer instanceof z.ZodEnum)
    ?.options.map((choice) => `\`${choice}\``);
  const bounds = layers.map((layer) => durationBounds.get(layer)).find(Boolean);
  if (choices)
    return `${description} The choices are ${choices.slice(0, -1).join(', ')} and ${choices.at(-1)}.`;
  return bounds
    ? `${description} The range is \`${bounds.shortest}\` to \`${bounds.longest}\`.`
    : description;
}

export function settingsIn(
  group: string,
  fields: z.ZodRawShape,
  variableOf: Record<string, string> = {},
): Setting[] {
  return Object.entries(fields).flatMap(([name, schema]) => {
    const [path, layers] = [`${group}.${name}`, layersOf(schema)];
    const section = layers.find((layer) => layer instanceof z.ZodObject);
    if (section && !SHOWN_WHOLE.includes(name)) return settingsIn(path, section.shape);
    const { success, data } = z.safeParse(schema, undefined);
    return {
      path,
      variable: variableOf[name],
      isRequired: !success,
      default: data,
      meaning: meaningOf(path, layers),
    };
  });
}

const without = (fields: z.ZodRawShape, names: string[]) =>
  Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)));

export async function allSettings(): Promise<Setting[]> {
  const providers = (await loadProviderLists()).flatMap(({ builtIn }) => builtIn);
  return [
    ...settingsIn('variables', { ...variables.shape, ...switchVariable.shape }),
    ...settingsIn('proxy', addressVariables.shape),
    ...settingsIn('file.channels.<channel>', without(channelConfig.shape, Object.keys(providerFields))),
    ...settingsIn('file', without(configSchema.shape, ['$schema', 'channels', 'sources'])),
    ...settingsIn('every-provider', providerFields),
    ...providers.flatMap((one) => settingsIn(`providers.${one.type}`, optionFields(one), one.variables)),
    ...settingsIn('every-source', commonSourceFields),
    ...source.options.flatMap(({ shape }) =>
      settingsIn(`sources.${shape.type.value}`, without(shape, ['type', ...Object.keys(commonSourceFields)])),
    ),
  ];
}
