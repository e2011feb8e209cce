// Rewrites every committed file that follows from the contracts.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Command } from 'commander';
import { breakingChanges } from '#libs/platform/openapi/breaking-changes';
import type { OpenApiDocument } from '#libs/platform/openapi/model';
import { VERSION } from '#libs/platform/service/version';
import { nginxRoutes } from '#libs/product/gateway';
import { openApiDocument } from '#libs/product/openapi/document';
import { recordedExamples } from '#libs/product/openapi/examples';
import { PROJECT_ROOT } from '#libs/testing/stack';
import { chartFiles } from './chart.js';
import { CLIENT_ROUTES, clientRoutes } from './client-routes.js';
import { CONSOLE_CHANNELS, consoleChannels } from './console-channels.js';
import { refreshedExamples } from './examples.js';
import { schemaFiles } from './json-schemas.js';
import { filesListingServices } from './service-lists.js';
import { pagesWithSettings } from './settings-tables.js';

const DOCUMENT = 'docs/openapi.json';

const command = new Command('npm run generate --')
  .option('--allow-breaking', `write ${DOCUMENT} even though that breaks programs written against it`)
  .option('--record', 'record every example again, and not only those that no longer fit')
  .option('--root <folder>', 'the checkout to write in', PROJECT_ROOT)
  .parse();
const { allowBreaking, record, root } = command.opts<{ allowBreaking?: true; record?: true; root: string }>();

function write(path: string, text: string): void {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text);
}

const asJson = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

function breaks(): string[] {
  if (!existsSync(join(root, DOCUMENT))) return ['The file is missing, so nothing can be compared.'];
  const promised = JSON.parse(readFileSync(join(root, DOCUMENT), 'utf8')) as OpenApiDocument;
  return breakingChanges(promised, openApiDocument(VERSION));
}

const found = breaks();
if (found.length > 0) {
  console.error(`Breaking changes against ${DOCUMENT}:\n${found.map((text) => `  ${text}`).join('\n')}`);
  if (!allowBreaking)
    command.error(
      'Nothing was written. Undo them, or see docs/contributing/releasing.md on --allow-breaking.',
    );
}

const examples = await refreshedExamples(record ? {} : recordedExamples());
write('libs/product/openapi/examples.json', asJson(examples));
write(DOCUMENT, asJson(openApiDocument(VERSION, examples)));
write('infra/gateway/routes.conf', nginxRoutes());
for (const [path, text] of chartFiles()) write(path, text);
write(CLIENT_ROUTES, await clientRoutes());
for (const [name, text] of schemaFiles()) write(`schemas/${name}`, text);
write(CONSOLE_CHANNELS, await consoleChannels());
for (const [path, text] of filesListingServices(PROJECT_ROOT)) write(path, text);
for (const [path, text] of await pagesWithSettings()) write(path, text);
