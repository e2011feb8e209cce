import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { parse } from 'yaml';
import { z } from 'zod';
import { durationBetween } from '#libs/platform/contracts/primitives';
import { PROJECT_ROOT } from '#libs/testing/stack';
import { schemaFiles } from '../../scripts/generate/json-schemas.js';
import { withTables } from '../../scripts/generate/settings-tables.js';
import { settingsIn } from '../../scripts/generate/settings.js';

const read = (...path) => readFileSync(join(PROJECT_ROOT, ...path), 'utf8');
const ajv = new Ajv({ strict: false, validateFormats: false });
const [workflow, config] = ['workflow.json', 'config.json'].map((name) =>
  ajv.compile(JSON.parse(read('schemas', name))),
);
const errorsOf = (validate, text) => (validate(parse(text)) ? [] : validate.errors);

it.each(schemaFiles())('schemas/%s is as `npm run generate` writes it', (name, text) => {
  expect(JSON.parse(read('schemas', name))).toEqual(JSON.parse(text));
});

it('accepts the workflows that the examples and the starter hold', () => {
  const texts = ['examples', 'services/cli/starter'].flatMap((folder) =>
    readdirSync(join(PROJECT_ROOT, folder), { recursive: true })
      .filter((name) => name.endsWith('.yaml'))
      .map((name) => read(folder, name))
      .filter((text) => /^steps:/m.test(text)),
  );
  expect(texts.length).toBeGreaterThan(5);
  for (const text of texts) expect(errorsOf(workflow, text)).toEqual([]);
});

it("accepts the manual's configuration, and a reference in place of a number", () => {
  const [, documented] = /```yaml\n(.*?)```/s.exec(read('docs/running/configuration.md'));
  for (const text of [documented, read('services/cli/starter/belfry.yaml'), 'inbox:\n  maxStreams: ${MOST}'])
    expect(errorsOf(config, text)).toEqual([]);
});

it.each([
  [
    'a misspelt step field',
    workflow,
    '{ on: a, category: b, steps: [{ channel: sms, body: Hi, dealy: 1s }] }',
  ],
  ['a workflow with no steps', workflow, '{ on: a, category: b }'],
  [
    "another provider's field",
    config,
    'channels: { email: { providers: [{ type: smtp, url: "smtp://a", authToken: b }] } }',
  ],
  ['text in place of a number', config, 'inbox: { maxStreams: many }'],
])('marks %s', (_, validate, text) => {
  expect(errorsOf(validate, text)).not.toEqual([]);
});

describe("the manual's tables of settings", () => {
  const commentFor = (pattern) => `<!-- Written by \`npm run generate\`: ${pattern} -->\n`;
  const fields = {
    key: z.string().describe('The [key](docs/running/team.md#keys).'),
    retryMode: z
      .enum(['on', 'off'])
      .default('on')
      .describe('How it [retries](docs/reference/acme.md#retries).'),
    retry: z.object({ after: durationBetween('1s', '1h').optional().describe('The pause.') }).prefault({}),
  };
  const settings = settingsIn('providers.acme', fields, { key: 'ACME_KEY' });

  it('replace a stale table, and hold each setting once', () => {
    const [all, retries] = ['providers.acme.*', 'providers.acme.retry*'].map(commentFor);
    const stale = `${all}\n| Setting |\n| --- |\n| \`gone\` |\n\nWords.\n\n${retries}`;
    expect(withTables([['docs/reference/acme.md', stale]], settings)[0][1]).toBe(`${all}
| Setting | Variable | Default | Meaning |
| --- | --- | --- | --- |
| \`key\` | \`ACME_KEY\` | Required | The [key](../running/team.md#keys) |

Words.

${retries}
| Setting | Default | Meaning |
| --- | --- | --- |
| \`retryMode\` | \`on\` | How it [retries](#retries). The choices are \`on\` and \`off\` |
| \`retry.after\` |  | The pause. The range is \`1s\` to \`1h\` |
`);
  });

  it('refuse a setting without a description or a table, and a table without a setting', () => {
    const pageWith = (...patterns) => [['docs/reference/acme.md', patterns.map(commentFor).join('\n')]];
    expect(() => settingsIn('file', { bare: z.string() })).toThrow('file.bare needs a description');
    expect(() => withTables(pageWith('providers.acme.retry*'), settings)).toThrow('for providers.acme.key.');
    expect(() => withTables(pageWith('providers.*', 'file.*'), settings)).toThrow('matches no setting');
  });
});
