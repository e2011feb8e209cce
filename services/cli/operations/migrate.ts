import { readEnvironment } from '#libs/runtime/environment';
import { createLogger } from '#libs/runtime/logger';
import { readSettings } from '#libs/runtime/settings';
import { migrateWhenUp, openEngine } from '#libs/service/open-context';
import { type OutputOptions, print } from './output.js';

export async function migrateDatabase(options: OutputOptions): Promise<void> {
  const settings = readSettings(readEnvironment());
  const log = createLogger('silent');
  const engine = await openEngine(settings, log);
  try {
    const { applied } = await migrateWhenUp(engine, settings, log);
    print(options, { applied }, () =>
      applied === 0
        ? 'The database is up to date.'
        : `Applied ${applied} ${applied === 1 ? 'migration' : 'migrations'}.`,
    );
  } finally {
    await engine.close();
  }
}
