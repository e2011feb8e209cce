import { z } from 'zod';
import { layoutDefinition } from '#libs/channels/common/layout';
import { CHANNELS } from '#libs/channels/list';
import { optionsOf } from '#libs/pipeline/sender/provider-settings';
import { channelConfig, providerFields } from '#libs/pipeline/settings';
import { categoryInput } from '#libs/pipeline/workflows/category-routes';
import { workflowDefinition } from '#libs/pipeline/workflows/routes';
import { loadProviderLists } from '#libs/product/provider-lists';
import { configSchema } from '#libs/product/settings';
import { fileFields } from '#libs/pipeline/workflows/definition-text';

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** The fields of one type of provider. */
export function optionFields(provider: { type: string; options?: z.ZodType }): z.ZodRawShape {
  const options = optionsOf(provider);
  const fields = options instanceof z.ZodPipe ? options.in : options;
  if (!(fields instanceof z.ZodObject)) throw new Error(`The options of ${provider.type} are not an object.`);
  return fields.shape;
}

/** At start-up each worker checks its own providers' fields. An editor is told of them all. */
const providerSchema = (provider: { type: string; options?: z.ZodType }) =>
  z.strictObject({ type: z.literal(provider.type), ...optionFields(provider), ...providerFields });

const lists = await loadProviderLists();
const typesIn = ({ builtIn }: (typeof lists)[number]) => builtIn.map(({ type }) => type);

function channelSchema(channel: string) {
  const list = lists.find((candidate) => candidate.channel === channel);
  if (!list) return channelConfig.omit({ providers: true });
  const fromPlugin = z.looseObject({
    type: z.string().meta({ not: { enum: typesIn(list) } }),
    ...providerFields,
  });
  const providers = z.array(z.union([...list.builtIn.map(providerSchema), fromPlugin]));
  return channelConfig.extend({
    providers: providers.optional().meta(channelConfig.shape.providers.meta() ?? {}),
  });
}

const config = configSchema.extend({
  channels: z
    .strictObject(Object.fromEntries(CHANNELS.map((name) => [name, channelSchema(name).optional()])))
    .optional(),
});

/** In a file that names no plug-in, a type that is not built in is a misspelling. */
function builtInTypesOnly(): JsonSchema {
  const object = (properties: Record<string, JsonSchema>): JsonSchema => ({ type: 'object', properties });
  const channels = lists.map((list) => {
    const items = object({ type: { enum: typesIn(list) } });
    return [list.channel, object({ providers: { type: 'array', items } })] as const;
  });
  return {
    if: { ...object({ plugins: {} }), required: ['plugins'] },
    else: object({ channels: object(Object.fromEntries(channels)) }),
  };
}

/** Any single value of the configuration may be written as `${NAME}`. */
function allowingReferences(_key: string, value: unknown): unknown {
  const { type, pattern, format, enum: choices, description, ...rest } = (value ?? {}) as JsonSchema;
  const isNarrow =
    type === 'string'
      ? (pattern ?? format ?? choices ?? rest.minLength)
      : /^(integer|number|boolean)$/.test(String(type));
  if (!isNarrow) return value;
  const own = { type, pattern, format, enum: choices, ...rest };
  return { description, default: rest.default, anyOf: [own, { $ref: '#/definitions/reference' }] };
}

/** A description may link to a page of the manual. An editor shows plain text, so it gets only the link's words. */
const withoutLinks = (key: string, value: unknown) =>
  key === 'description' && typeof value === 'string'
    ? value.replace(/\[([^\]]+)\]\(docs\/[^)]+\)/g, '$1')
    : value;

// Draft 7 is the newest that every editor understands in full.
const toJsonSchema = (title: string, schema: z.ZodType): JsonSchema => ({
  title,
  ...z.toJSONSchema(schema, { target: 'draft-7', io: 'input' }),
});

function configJsonSchema(): JsonSchema {
  const strict = toJsonSchema('Belfry configuration', config);
  const schema = JSON.parse(JSON.stringify(strict, withoutLinks), allowingReferences) as JsonSchema;
  const reference = { type: 'string', pattern: String.raw`\$\{\w+(:-[^}]*)?\}` };
  return {
    ...schema,
    ...builtInTypesOnly(),
    definitions: { ...(schema.definitions as object | undefined), reference },
  };
}

/** The text of each file in `schemas/`. */
export function schemaFiles(): [name: string, text: string][] {
  return Object.entries({
    'workflow.json': toJsonSchema('Belfry workflow', workflowDefinition.safeExtend(fileFields)),
    'layout.json': toJsonSchema('Belfry email layout', layoutDefinition.safeExtend(fileFields)),
    'category.json': toJsonSchema('Belfry category', categoryInput.extend(fileFields)),
    'config.json': configJsonSchema(),
  }).map(([name, schema]) => [name, `${JSON.stringify(schema, null, 2)}\n`]);
}
