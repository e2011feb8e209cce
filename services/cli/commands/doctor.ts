import type { Command } from 'commander';
import { FAILED } from '../exit-codes.js';
import { examples } from '../help.js';
import { type OutputOptions, print, table, withJson } from '../output.js';

async function doctor(options: OutputOptions): Promise<void> {
  const { examine } = await import('../doctor/examine.js');
  const checks = await examine();
  const passed = checks.every(({ status }) => status !== 'failed');
  print(options, { ok: passed, checks }, () =>
    table(checks, {
      check: ({ check }) => check,
      status: ({ status }) => status,
      detail: ({ detail }) => detail,
    }),
  );
  if (!passed) process.exitCode = FAILED;
}

export function addDoctorCommand(program: Command): void {
  withJson(program.command('doctor'))
    .summary('Check the settings, stores and providers.')
    .description(
      'Check the settings, connections, migrations, clocks and providers. Exits with 1 if a check fails.',
    )
    .addHelpText('after', examples('belfry doctor'))
    .action(doctor);
}
