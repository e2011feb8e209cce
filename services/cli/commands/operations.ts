import type { Command } from 'commander';
import { addDeadLettersCommand } from '../operations/dead-letters.js';
import { addKeysCommand } from '../operations/keys.js';
import { type OutputOptions, withJson } from '../operations/output.js';
import { addStatusCommand } from '../operations/status.js';
import { addTraceCommand } from '../operations/trace.js';

export function addOperationsCommands(program: Command): void {
  for (const add of [addStatusCommand, addTraceCommand, addDeadLettersCommand, addKeysCommand]) add(program);
  // These two open the stores themselves, and load their drivers only when they run.
  withJson(program.command('doctor'))
    .description(
      'Check the settings, connections, migrations, clocks and providers. Exits with 1 if a check fails.',
    )
    .action(async (options: OutputOptions) => (await import('../operations/doctor.js')).doctor(options));
  withJson(program.command('migrate'))
    .description('Bring the database up to date, without starting anything.')
    .action(async (options: OutputOptions) =>
      (await import('../operations/migrate.js')).migrateDatabase(options),
    );
}
