import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { clientTable } from '#libs/contracts/client-table';
import { PROJECT_ROOT } from '#libs/testing/stack';

const filepath = join(PROJECT_ROOT, 'libs/client/route-table.ts');
const { BATCH_LIMITS, ROUTE_TABLE } = clientTable();
const source = `// Written by \`npm run gateway\` from libs/contracts. Do not edit.
import type { OperationId } from './contracts.js';
import type { RouteEntry } from './route-entry.js';

export const BATCH_LIMITS = ${JSON.stringify(BATCH_LIMITS)};

export const ROUTE_TABLE: Record<OperationId, RouteEntry> = ${JSON.stringify(ROUTE_TABLE)};
`;
writeFileSync(filepath, await format(source, { ...(await resolveConfig(filepath)), filepath }));
