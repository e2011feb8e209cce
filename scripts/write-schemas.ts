import { writeFileSync } from 'node:fs';
import { schemaFiles } from './json-schemas.js';

for (const [name, text] of schemaFiles())
  writeFileSync(new URL(`../../schemas/${name}`, import.meta.url), text);
