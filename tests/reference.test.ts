import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Validator } from '@seriousme/openapi-schema-validator';
import { SCOPES } from '#libs/contracts/route';
import { ROUTES } from '#libs/contracts/routes';
import { WEBHOOKS } from '#libs/contracts/webhooks';
import { breakingChanges } from '#libs/openapi/breaking-changes';
import { openApiDocument } from '#libs/openapi/document';
import { recordedExamples } from '#libs/openapi/examples';
import { operationsIn } from '#libs/openapi/model';
import { VERSION } from '#libs/service/version';
import { exampleFaults } from '#libs/testing/example-faults';
import { PROJECT_ROOT } from '#libs/testing/stack';

const committed = JSON.parse(readFileSync(join(PROJECT_ROOT, 'docs/openapi.json'), 'utf8'));
const text = JSON.stringify(openApiDocument(VERSION));
const document = JSON.parse(text);
const routes = operationsIn(document.paths);

describe('docs/openapi.json', () => {
  it('promises nothing that the code has removed or narrowed (see docs/releasing.md)', () => {
    expect(breakingChanges(committed, document)).toEqual([]);
  });

  it('is as `npm run generate` writes it', () => {
    // Part by part, so that a failure shows a difference short enough to read.
    for (const [path, methods] of Object.entries(document.paths))
      expect({ [path]: committed.paths[path] }).toEqual({ [path]: methods });
    expect(committed).toEqual(document);
  });
});

describe('the OpenAPI document', () => {
  it('is valid OpenAPI 3.1, and each of its references leads somewhere', async () => {
    const validator = new Validator();
    expect(await validator.validate(JSON.parse(text))).toEqual({ valid: true });
    expect(validator.version).toBe('3.1');
    expect(() => validator.resolveRefs()).not.toThrow();
  });

  it('has every route once, with the parameters that its path names', () => {
    expect(routes.map(({ operationId }) => operationId).sort()).toEqual(Object.keys(ROUTES).sort());
    for (const { path, parameters } of routes) {
      const declared = parameters.filter((one) => one.in === 'path').map(({ name }) => `{${name}}`);
      expect([path, declared.sort()]).toEqual([path, (path.match(/\{\w+\}/g) ?? []).sort()]);
    }
  });

  it('says who may call each route, to people and to programs', () => {
    for (const { operationId, description, security } of routes) {
      const scopes = security.flatMap(({ apiKey = [] }) => apiKey);
      const otherwise = security.length > 0 ? "a user's token" : 'no key';
      expect(SCOPES).toEqual(expect.arrayContaining(scopes));
      for (const caller of security.some(({ apiKey }) => apiKey) ? scopes : [otherwise])
        expect(`${operationId}: ${description}`).toContain(caller);
      expect([operationId, scopes.length > 0]).toEqual([
        operationId,
        Array.isArray(ROUTES[operationId].access),
      ]);
    }
  });

  it('has an example of each route and webhook, which fits its schemas', () => {
    expect(Object.keys(recordedExamples())).toEqual([...Object.keys(ROUTES), ...Object.keys(WEBHOOKS)]);
    expect(exampleFaults(document)).toEqual(new Map());
  });

  it('would be caught with an example that is missing or does not fit', () => {
    const { paths } = JSON.parse(text);
    const { put, get } = paths['/v1/users/{id}'];
    put.requestBody.content['application/json'].example.nickname = 'Ada';
    delete put.responses[200].content['application/json'].example.id;
    delete get.parameters[0].example;
    delete get.responses[200].content['application/json'].example;
    const faults = exampleFaults({ ...document, paths: { user: { put, get } }, webhooks: {} });
    expect(Object.fromEntries(faults)).toEqual({
      putUser: ['body must NOT have additional properties', "answer must have required property 'id'"],
      getUser: ['id has no example', 'answer has no example'],
    });
  });
});
