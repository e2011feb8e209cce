#!/usr/bin/env node
import { Command } from 'commander';
import { UsageError } from '#libs/runtime/errors';
import { VERSION } from '#libs/service/version';
import { addApplyCommand } from './commands/apply.js';
import { addStartCommand } from './commands/start.js';

const program = new Command('belfry')
  .description('Notifications and reminders that lose nothing.')
  .version(VERSION);
for (const add of [addStartCommand, addApplyCommand]) add(program);

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof UsageError ? error.message : error);
  // A start that failed halfway leaves connections open.
  process.exit(1);
}
