import { readFile } from 'node:fs/promises';
import { Router } from 'express';
import { openApiDocument } from '#libs/contracts/openapi';
import type { JsonObject } from '#libs/contracts/primitives';
import { groupBy } from '#libs/runtime/collections';
import { VERSION } from '#libs/service/version';
import { pageHeaders } from '../site-files.js';
import { fieldOf, fieldsOf, type Schema, typeOf } from './fields.js';

type Content = Record<string, { schema?: Schema }>;

interface Operation {
  tags: string[];
  parameters: { name: string; required: boolean; schema: Schema }[];
  requestBody?: { content: Content };
  responses: Record<string, { content?: Content }>;
}

function partOf(title: string, content: Content = {}, isInput = false) {
  const schema = content['application/json']?.schema;
  const forms = [...Object.keys(content), ...(schema?.$ref ? [typeOf(schema)] : [])];
  return { title, forms: forms.join(', '), fields: fieldsOf(schema ?? {}, isInput) };
}

function partsOf({ parameters, requestBody, responses }: Operation) {
  const fields = parameters.map(({ name, schema, required }) => fieldOf(name, schema, required));
  return [
    ...(fields.length > 0 ? [{ title: 'Parameters', forms: '', fields }] : []),
    ...(requestBody ? [partOf('Body', requestBody.content, true)] : []),
    ...Object.entries(responses)
      .filter(([status]) => status !== 'default')
      .map(([status, { content }]) => partOf(`Answer ${status}`, content)),
  ];
}

async function renderReference(document: JsonObject): Promise<string> {
  const { schemas } = document.components as { schemas: Record<string, Schema> };
  const entries = Object.entries(document.paths as Record<string, Record<string, Operation>>).flatMap(
    ([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({
        ...operation,
        heading: `${method.toUpperCase()} ${path}`,
        parts: partsOf(operation),
      })),
  );
  const named = Object.entries(schemas).map(([name, schema]) => ({
    operationId: name,
    heading: name,
    parts: [{ title: 'Fields', forms: typeOf(schema), fields: fieldsOf(schema, false) }],
  }));
  const sections = [...groupBy(entries, ({ tags }) => tags.join()), ['Schemas', named] as const].map(
    ([title, entries]) => ({ title, entries }),
  );
  const { Liquid } = await import('liquidjs');
  const template = await readFile(new URL('reference.liquid', import.meta.url), 'utf8');
  return String(
    await new Liquid({ outputEscape: 'escape' }).parseAndRender(template, { version: VERSION, sections }),
  );
}

/** `/openapi.json`, and `/docs` made from it. Each is built on first use. */
export function referencePages(): Router {
  let document: JsonObject | undefined;
  let page: Promise<string> | undefined;
  const described = () => (document ??= openApiDocument(VERSION));
  return Router()
    .get('/openapi.json', (_request, response) => void response.json(described()))
    .get(
      '/docs',
      pageHeaders,
      async (_request, response) => void response.send(await (page ??= renderReference(described()))),
    );
}
