import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder } from './cached-folder.js';
import { PROJECT_ROOT, type Stack } from './stack.js';

/** It lies in `dist`, so that each build makes it anew. */
const SAVED = join(PROJECT_ROOT, 'dist/empty-database');

/**
 * Gives a stack an embedded database with empty tables. Creating one takes longer than most tests, so the first is saved
 * and the others are copies of it.
 */
export async function copyEmptyDatabase(stack: Stack): Promise<void> {
  const own = join(stack.folder, '.belfry/postgres');
  if (existsSync(SAVED)) return cpSync(SAVED, own, { recursive: true });

  const migration = stack.cli(['migrate']);
  if ((await migration.exited) !== 0) throw new Error(`Creating the database failed:\n${migration.text}`);
  await cacheFolder(SAVED, (unfinished) => cpSync(own, unfinished, { recursive: true }));
}
