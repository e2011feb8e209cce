// Reads the YAML of a workflow or a layout. Files and drafts both go through here, so that a text means the same in each.
import { z } from 'zod';
import { externalId, MAX_EVENT_BYTES } from '#libs/platform/contracts/primitives';
import type { FieldError } from '#libs/platform/contracts/problem';
import { readOnlyFieldsOf, withoutReadOnly } from '#libs/platform/contracts/read-only';
import type { Route } from '#libs/platform/contracts/route';
import { jsonBytes } from '#libs/platform/runtime/collections';
import type { YamlFile } from '#libs/platform/runtime/yaml-file';

/** The fields of a file that are no part of its definition. `$schema` is how a JSON file names its schema to editors. */
export const fileFields = {
  $schema: z.string().optional(),
  key: externalId.optional().describe("By default, the file's name."),
};

/** Checks the text as the route would check its body. `key` is the one that the text names, if it names any. */
export function readDefinition<Schema extends z.ZodType>(
  source: YamlFile,
  route: Route & { body: Schema },
  errorsOf?: (definition: z.output<Schema>) => FieldError[],
) {
  const { $schema, key, ...rest } = source.parse(z.looseObject(fileFields));
  // Aliases can make a short text stand for a long definition.
  if (jsonBytes(rest) > MAX_EVENT_BYTES)
    throw source.refuse([{ path: '', message: `is over the limit of ${MAX_EVENT_BYTES} bytes` }]);
  const definition = source.parse(route.body, withoutReadOnly(rest, readOnlyFieldsOf(route)));
  const errors = errorsOf?.(definition) ?? [];
  if (errors.length > 0) throw source.refuse(errors);
  return { key, definition };
}
