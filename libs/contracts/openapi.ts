import { z } from 'zod';
import { type JsonObject, MAX_BATCH_ENTRIES } from './primitives.js';
import { problemBody } from './problem.js';
import type { Route } from './route.js';
import { ROUTE_GROUPS } from './routes.js';

/** Converts schemas, and gathers the named ones for `components`. */
class SchemaCatalogue {
  readonly named: JsonObject = {};

  describe(schema: z.ZodType, io: 'input' | 'output'): JsonObject {
    // Wrapped, so that a named schema at the top becomes a reference like any other.
    const text = JSON.stringify(z.toJSONSchema(z.array(schema), { io, unrepresentable: 'any' }));
    const { items, $defs } = JSON.parse(text.replaceAll('#/$defs/', '#/components/schemas/')) as Record<
      string,
      JsonObject
    >;
    Object.assign(this.named, $defs);
    return items ?? {};
  }
}

function parametersOf(route: Route, catalogue: SchemaCatalogue) {
  const list = (place: 'path' | 'query', fields?: z.ZodObject) =>
    Object.entries<z.ZodType>(fields?.shape ?? {}).map(([name, schema]) => ({
      name,
      in: place,
      required: place === 'path' || !schema.safeParse(undefined).success,
      schema: catalogue.describe(schema, 'input'),
    }));
  return [...list('path', route.params), ...list('query', route.query)];
}

function requestBodyOf({ batch, body, reads }: Route, catalogue: SchemaCatalogue) {
  const json = batch ? z.strictObject({ [batch.field]: z.array(batch.entry).max(MAX_BATCH_ENTRIES) }) : body;
  if (!json && !reads) return undefined;
  const content: JsonObject = Object.fromEntries((reads ?? []).map((type) => [type, {}]));
  if (json) content['application/json'] = { schema: catalogue.describe(json, 'input') };
  return { required: !json?.safeParse({}).success, content };
}

function responsesOf({ batch, response, writes, status = 200 }: Route, catalogue: SchemaCatalogue) {
  const problem = { schema: catalogue.describe(problemBody, 'output') };
  const refusal = { default: { description: 'Refused', content: { 'application/problem+json': problem } } };
  if (writes) return { [status]: { description: 'Success', content: { [writes]: {} } }, ...refusal };
  if (!response) return { 204: { description: 'Done' }, ...refusal };
  const answer = batch
    ? z.object({ results: z.array(z.union([response, z.object({ error: problemBody })])) })
    : response;
  const content = { 'application/json': { schema: catalogue.describe(answer, 'output') } };
  return { [status]: { description: 'Success', content }, ...refusal };
}

function accessOf({ access }: Route) {
  if (access === 'public') return { description: 'Needs no key.', security: [] };
  if (access === 'user') return { description: "Needs a user's token.", security: [{ userToken: [] }] };
  return {
    description: `Scope: ${access.join(' or ')}.`,
    security: access.map((scope) => ({ apiKey: [scope] })),
  };
}

export function openApiDocument(version: string): JsonObject {
  const catalogue = new SchemaCatalogue();
  const paths: Record<string, JsonObject> = {};
  for (const [tag, routes] of Object.entries(ROUTE_GROUPS)) {
    for (const [operationId, route] of Object.entries(routes)) {
      (paths[route.path] ??= {})[route.method.toLowerCase()] = {
        operationId,
        tags: [tag],
        summary: route.summary,
        ...accessOf(route),
        parameters: parametersOf(route, catalogue),
        requestBody: requestBodyOf(route, catalogue),
        responses: responsesOf(route, catalogue),
      };
    }
  }
  const bearer = { type: 'http', scheme: 'bearer' };
  return {
    openapi: '3.1.0',
    info: { title: 'Belfry', version },
    paths,
    components: { schemas: catalogue.named, securitySchemes: { apiKey: bearer, userToken: bearer } },
  };
}
