/** The part of JSON Schema that the reference shows. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

export interface Field {
  name: string;
  type: string;
  notes: string;
}

const choicesOf = (schema: Schema) => schema.anyOf ?? schema.oneOf ?? [];

export function typeOf(schema: Schema): string {
  if (schema.$ref) return schema.$ref.replace(/.*\//, '');
  if (schema.enum) return schema.enum.map(String).join(' | ');
  if (schema.const !== undefined) return JSON.stringify(schema.const);
  if (choicesOf(schema).length > 0) return [...new Set(choicesOf(schema).map(typeOf))].join(' | ');
  if (schema.type === 'array') return `list of ${typeOf(schema.items ?? {})}`;
  return schema.format ?? [schema.type ?? 'any'].flat().join(' | ');
}

export function fieldOf(name: string, schema: Schema, isRequired: boolean): Field {
  const fallback = schema.default !== undefined && `Default: ${JSON.stringify(schema.default)}.`;
  const notes = [isRequired && 'Required.', schema.description, fallback].filter(Boolean).join(' ');
  return { name, type: typeOf(schema), notes };
}

/** Fields at every depth, as `steps[].retry.attempts`. A named schema is only named, as it has its own section. */
export function fieldsOf(schema: Schema, isInput: boolean, prefix = ''): Field[] {
  const own = Object.entries(schema.properties ?? {}).flatMap(([key, field]) => {
    const name = prefix ? `${prefix}.${key}` : key;
    return [
      fieldOf(name, field, isInput && Boolean(schema.required?.includes(key))),
      ...fieldsOf(field, isInput, name),
    ];
  });
  const nested = [
    ...(schema.items ? fieldsOf(schema.items, isInput, `${prefix}[]`) : []),
    ...choicesOf(schema).flatMap((choice) => fieldsOf(choice, isInput, prefix)),
  ];
  // The choices of a union share many of their fields.
  return [...new Map([...own, ...nested].map((field) => [`${field.name} ${field.type}`, field])).values()];
}
