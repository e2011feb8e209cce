#!/usr/bin/env node
import { Command } from 'commander';
import { UsageError } from '#libs/runtime/errors';
import { VERSION } from '#libs/service/version';
import { addApplyCommand } from './commands/apply.js';
import { addAuditCommand } from './commands/audit.js';
import { addImportExpirablesCommand } from './commands/import-expirables.js';
import { addImportUsersCommand } from './commands/import-users.js';
import { addOperationsCommands } from './commands/operations.js';
import { addProvidersCommand } from './commands/providers.js';
import { addStartCommand } from './commands/start.js';

const program = new Command('belfry')
  .description('Notifications and reminders that lose nothing.')
  .version(VERSION);
for (const add of [
  addStartCommand,
  addApplyCommand,
  addOperationsCommands,
  addAuditCommand,
  addProvidersCommand,
])
  add(program);
const importing = program.command('import').description('Load a CSV or NDJSON file.');
for (const add of [addImportUsersCommand, addImportExpirablesCommand]) add(importing);

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof UsageError ? error.message : error);
  // A start that failed halfway leaves connections open.
  process.exit(1);
}
