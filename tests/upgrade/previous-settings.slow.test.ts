import { generateKeyPairSync } from 'node:crypto';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse as parseVariables } from 'dotenv';
import { parse, stringify } from 'yaml';
import { providerSettings } from '#libs/pipeline/sender/provider-settings';
import { VARIABLE_NAMES } from '#libs/platform/runtime/variables';
import { loadProviderLists } from '#libs/product/provider-lists';
import { SERVICE_NAMES } from '#libs/product/services';
import { readSettings } from '#libs/product/settings';
import { ApiClient } from '#libs/testing/api-client';
import { parseMail, SmtpFake } from '#libs/testing/fakes/smtp-fake';
import { ManualReader } from '#libs/testing/manual-reader';
import { MarkdownPage } from '#libs/testing/markdown';
import { freePort } from '#libs/testing/programs';
import { buildPreviousRelease } from '#libs/testing/releases';
import { PROJECT_ROOT, Stack } from '#libs/testing/stack';
import { describeWithPreviousRelease, stoppedAfter } from '#libs/testing/suites';

const LONG_SECRET = 'a-value-of-more-than-24-characters';
const CREDENTIALS = { BELFRY_API_KEY: LONG_SECRET, BELFRY_SECRET: LONG_SECRET };

describeWithPreviousRelease("the previous release's settings", () => {
  const keep = stoppedAfter('all');
  const scratch = mkdtempSync(join(tmpdir(), 'belfry-settings-'));
  let previous, lists, blocks;

  const read = (path) => readFileSync(join(previous.folder, path), 'utf8');
  const filesIn = (folder, ending) =>
    readdirSync(join(previous.folder, folder), { recursive: true })
      .filter((name) => name.endsWith(ending))
      .map((name) => join(folder, name));
  const yamlShown = () =>
    blocks
      .filter(({ language }) => language === 'yaml')
      .map(({ text }) => ({ text, value: parse(text) ?? {} }));

  /** Reads settings as a starting Belfry does, and gives its providers. Nothing is started, so no server is reached. */
  function load(environment) {
    const settings = readSettings(environment);
    const providers = lists.flatMap(({ channel, builtIn }) => providerSettings(settings, channel, builtIn));
    return { settings, types: providers.map(({ kind }) => kind.type) };
  }

  /** Writes a key, and gives its path. The pages name keys that their reader has. */
  function keyFile(type, options) {
    const path = join(scratch, `${type}.pem`);
    writeFileSync(
      path,
      generateKeyPairSync(type, options).privateKey.export({ type: 'pkcs8', format: 'pem' }),
    );
    return path;
  }

  beforeAll(async () => {
    [previous, lists] = [await buildPreviousRelease(), await loadProviderLists()];
    blocks = ['README.md', 'README.zh-CN.md', ...filesIn('docs', '.md')].flatMap(
      (path) => new MarkdownPage(join(previous.folder, path)).codeBlocks,
    );
  });
  afterAll(() => rmSync(scratch, { recursive: true }));

  it('are read from each configuration file that it shipped or showed', () => {
    const sections = Object.keys(JSON.parse(read('schemas/config.json')).properties);
    const shown = yamlShown().filter(({ value }) => sections.includes(Object.keys(value)[0]));
    const shipped = ['infra/config/belfry.yaml', 'services/cli/starter/belfry.yaml'].map(read);
    const uncommented = shipped.map((text) => text.replace(/^# (?=channels:| )/gm, ''));
    const keys = {
      './AuthKey.p8': keyFile('ec', { namedCurve: 'P-256' }),
      '/run/secrets/dkim.pem': keyFile('rsa', { modulusLength: 2048 }),
    };
    const standInFor = (name) => (name.includes('SMTP') ? 'smtp://127.0.0.1:1' : 'AC0123');
    expect(shown).toHaveLength(13);

    for (const text of [...shipped, ...uncommented, ...shown.map(({ text }) => text)]) {
      const BELFRY_CONFIG = join(scratch, 'belfry.yaml');
      writeFileSync(
        BELFRY_CONFIG,
        text.replace(/\S+\.(p8|pem)$/gm, (path) => keys[path]),
      );
      const referred = [...text.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [name, standInFor(name)]);
      const { channels = {}, ...others } = parse(text, { merge: true });
      const listed = Object.values(channels).flatMap(({ providers = [] }) => providers);
      // The starter's comment refers to `SMTP_URL`, which by itself would set up a provider.
      const { settings, types } = load({
        BELFRY_CONFIG,
        ...(listed.length > 0 && Object.fromEntries(referred)),
      });
      expect(settings.config).toMatchObject(others);
      expect(Object.keys(settings.config.channels)).toEqual(Object.keys(channels));
      expect(types).toEqual(listed.map(({ type }) => type));
    }
  });

  it("are read from its starter's .env and its Compose file, whose services still exist", () => {
    const starter = parseVariables(read('services/cli/starter/_env').replace(/^# (?=\w+=)/gm, ''));
    expect(load({ ...starter, ...CREDENTIALS })).toMatchObject({
      settings: { postgres: { url: starter.DATABASE_URL }, redis: { url: starter.REDIS_URL } },
      types: ['smtp'],
    });

    const filled = read('docker-compose.yml').replace(/\$\{\w+:([-?])([^}]*)\}/g, (_, kind, fallback) =>
      kind === '-' ? fallback : LONG_SECRET,
    );
    const { 'x-belfry': shared, services } = parse(filled);
    const BELFRY_CONFIG = join(previous.folder, 'infra/config/belfry.yaml');
    expect(load({ ...shared.environment, BELFRY_CONFIG }).settings).toMatchObject({
      host: '0.0.0.0',
      postgres: { poolSize: 10 },
    });
    const started = Object.values(services).flatMap(({ command }) =>
      command?.[0] === 'start' ? command[1] : [],
    );
    expect(started).toHaveLength(10);
    expect(SERVICE_NAMES).toEqual(expect.arrayContaining(started));
  });

  it('keep the name of each variable that its manual gave', () => {
    const ofProviders = lists.flatMap(({ builtIn }) =>
      builtIn.flatMap(({ variables }) => Object.values(variables)),
    );
    const known = [...VARIABLE_NAMES, ...ofProviders, 'BELFRY_URL'];
    const named = ['configuration', 'email', 'push', 'sms', 'wecom']
      .flatMap((page) => new MarkdownPage(join(previous.folder, `docs/${page}.md`)).codeSpans)
      .filter((span) =>
        /^(BELFRY|DATABASE|REDIS|SMTP|EMAIL|DKIM|FCM|APNS|HUAWEI|XIAOMI|TWILIO|ALIYUN|WECOM)(_[A-Z]+)+$/.test(
          span,
        ),
      );
    expect(new Set(named).size).toBeGreaterThan(50);
    expect(named.filter((name) => !known.includes(name))).toEqual([]);
  });

  it("send each of its routes, by its gateway's rules, to the service that still has it", () => {
    const paths = Object.keys(JSON.parse(read('docs/openapi.json')).paths);
    const servicesBy = (folder) => {
      const rules = [
        ...readFileSync(join(folder, 'infra/gateway/routes.conf'), 'utf8').matchAll(/'~(.*)' (\S+);/g),
      ];
      const serviceOf = (path) => rules.find(([, pattern]) => new RegExp(pattern).test(path))?.[2];
      return Object.fromEntries(paths.map((path) => [path, serviceOf(path)]));
    };
    expect(servicesBy(previous.folder)).toMatchObject({
      '/v1/events': 'ingest',
      '/v1/users/{id}': 'directory',
    });
    expect(servicesBy(PROJECT_ROOT)).toEqual(servicesBy(previous.folder));
  });

  describe('in production', () => {
    let reader, relay, admin;

    beforeAll(async () => {
      relay = await keep(new SmtpFake().start());
      const { DATABASE_URL, REDIS_URL } = (await keep(Stack.create())).env;
      const PORT = String(await freePort());
      const url = `http://127.0.0.1:${PORT}`;
      const settings = { DATABASE_URL, REDIS_URL, ...relay.env, BELFRY_PUBLIC_URL: url };
      const standIns = Object.entries(settings).map(([name, value]) => [name, { [name]: value }]);
      reader = await keep(new ManualReader({ PORT }, Object.fromEntries(standIns), previous.folder));
      await reader.follow('docs/guides/production.md');
      admin = new ApiClient(() => url, parseVariables(await reader.run('cat .env')).BELFRY_API_KEY);
    });

    it('lead through its guide to real mail, two keys and a dead letter', async () => {
      expect((await parseMail(relay.mails.items[0])).subject).toBe('Order A-1001 has shipped');
      expect((await admin.list('/v1/keys')).map(({ name }) => name)).toEqual(
        expect.arrayContaining(['shop', 'support']),
      );
      expect(await admin.list('/v1/dead-letters')).toMatchObject([{ reason: 'template_error' }]);
    });

    it('apply each workflow, layout and category that it shipped or showed', async () => {
      const folder = join(scratch, 'workflows');
      cpSync(join(previous.folder, 'services/cli/starter/workflows'), folder, { recursive: true });
      const examples = filesIn('examples', '.yaml').map(read);
      // A page may show only a part of an example, or only a list of steps.
      const shown = yamlShown()
        .filter(({ text }) => !examples.some((example) => example.includes(text)))
        .map(({ value }) => (Array.isArray(value) ? { on: 'shown', category: 'shown', steps: value } : value))
        .filter(({ steps }) => steps);
      const texts = [...examples, ...shown.map((value) => stringify(value))];
      for (const [index, text] of texts.entries()) writeFileSync(join(folder, `old-${index}.yaml`), text);
      await reader.run(`npx belfry apply '${folder}'`);

      const saved = (await admin.list('/v1/workflows')).filter(({ key }) => key.startsWith('old-'));
      expect(texts.length).toBeGreaterThan(20);
      expect(saved).toHaveLength(texts.length);
    });
  });
});
