import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Validator } from '@seriousme/openapi-schema-validator';
import { VERSION } from '#libs/platform/service/version';
import { openApiDocument } from '#libs/product/openapi/document';
import { recordedExamples } from '#libs/product/openapi/examples';
import { ROUTES } from '#libs/product/routes';
import { WEBHOOKS } from '#libs/product/webhooks';
import { CHROMIUM, launchBrowser } from '#libs/testing/browser';
import { exampleFaults } from '#libs/testing/example-faults';
import { Program } from '#libs/testing/programs';
import { PROJECT_ROOT, Stack } from '#libs/testing/stack';
import { describeIf, describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { playTour } from '#libs/testing/tour/itinerary';
import { Tour } from '#libs/testing/tour/tour';
import { PATIENCE_MS } from '#libs/testing/waiting';

const keep = stoppedAfter('each');
const read = (...path) => readFileSync(join(...path), 'utf8');
const COMMITTED = read(PROJECT_ROOT, 'docs/openapi.json');

describe('the OpenAPI document', () => {
  const text = JSON.stringify(openApiDocument(VERSION));
  const document = JSON.parse(text);

  it('is valid OpenAPI 3.1, and each of its references leads somewhere', async () => {
    const validator = new Validator();
    expect(await validator.validate(JSON.parse(text))).toEqual({ valid: true });
    expect(validator.version).toBe('3.1');
    expect(() => validator.resolveRefs()).not.toThrow();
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

describeWithServers('a tour of a running Belfry', () => {
  it('calls every route and receives every webhook, and all of it fits the document', async () => {
    const tour = await keep(Tour.start('redis'));
    await playTour(tour);
    expect(Object.keys(tour.examples).sort()).toEqual(Object.keys({ ...ROUTES, ...WEBHOOKS }).sort());
    expect(exampleFaults(openApiDocument(VERSION, tour.examples))).toEqual(new Map());
    expect(await tour.stack.api.get('/openapi.json')).toEqual(JSON.parse(COMMITTED));
  });
});

describeIf(CHROMIUM)('/docs in Chromium', () => {
  it('finds and opens a route with nothing but what Belfry serves', async () => {
    const url = (await keep(runningStack({ mode: 'embedded' }))).urlFor('GET', '/docs');
    const browser = await launchBrowser();
    await keep({ stop: () => browser.close() });
    const tab = await browser.newPage();
    tab.setDefaultTimeout(PATIENCE_MS);
    const [asked, complaints] = [[], []];
    await tab.route('**', (route) => {
      const wanted = route.request().url();
      asked.push(wanted.replace(url, ''));
      return wanted.startsWith(`${url}/`) ? route.continue() : route.abort();
    });
    // What the page's policy blocks is never requested, and shows only here.
    tab.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
    tab.on('pageerror', (error) => complaints.push(error.message));

    const page = await tab.goto(`${url}/docs`);
    await tab.getByRole('searchbox').fill('createKey');
    await tab.locator('#publishEvent').waitFor({ state: 'hidden' });
    await tab.locator('#createKey summary').first().click();

    expect(await tab.locator('#createKey').innerText()).toMatch(/Scope: admin[^]*curl[^]*"name": "shop"/);
    expect(asked.sort()).toEqual(['/docs', '/docs/reference.css', '/docs/reference.js']);
    expect(complaints).toEqual([]);
    expect(page.headers()['content-security-policy']).toContain("default-src 'self';");
  });
});

describe('npm run generate', () => {
  /** Runs it in a folder that holds nothing but this document. */
  async function generate(promised, ...options) {
    const { folder } = await keep(Stack.create({ mode: 'embedded' }));
    for (const path of ['docs', 'libs/product/openapi', 'libs/client', 'infra/gateway', 'schemas'])
      mkdirSync(join(folder, path), { recursive: true });
    writeFileSync(join(folder, 'docs/openapi.json'), JSON.stringify(promised));
    const script = join(PROJECT_ROOT, 'dist/scripts/generate/main.js');
    const run = new Program(process.execPath, [script, '--root', folder, ...options]);
    const code = await run.exited;
    const files = readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => relative(folder, join(parentPath, name)));
    return { code, output: run.text, folder, files };
  }

  const promisingMore = JSON.parse(COMMITTED);
  promisingMore.paths['/v1/pigeons'] = { get: promisingMore.paths['/v1/keys'].get };
  promisingMore.components.schemas.Endpoint.properties.colour = { type: 'string' };
  promisingMore.paths['/v1/keys'].get.parameters.find(({ name }) => name === 'limit').schema.maximum = 900;

  it('names each break and writes nothing', async () => {
    const { code, output, folder, files } = await generate(promisingMore);
    for (const line of [
      'GET /v1/pigeons: is removed',
      'GET /v1/endpoints/{id}: answer 200.colour is removed',
      'GET /v1/keys: query parameter limit has a tighter maximum, 500',
    ])
      expect(output).toContain(line);
    expect([code, files]).toEqual([1, ['docs/openapi.json']]);
    expect(read(folder, 'docs/openapi.json')).toBe(JSON.stringify(promisingMore));
  });

  it('writes every derived file just as it is committed, when told to allow the breaks', async () => {
    const { code, folder, files } = await generate(promisingMore, '--allow-breaking');
    expect([code, files.length]).toEqual([0, 31]);
    expect(files.filter((path) => read(folder, path) !== read(PROJECT_ROOT, path))).toEqual([]);
  });
});
