// Installs and builds whatever is missing or stale. It runs before any dependency exists.
import { execFileSync, execSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BUILD_STAMP, fingerprintOf, holds, ROOT, sourceFingerprint } from './sources.mjs';

const INSTALL_STAMP = 'node_modules/.installed-from';
const inRoot = { cwd: ROOT, stdio: ['ignore', 2, 2] };

const lockfile = fingerprintOf(['package-lock.json']);
if (!holds(INSTALL_STAMP, lockfile)) {
  console.error('Installing dependencies...');
  execSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error', inRoot);
  writeFileSync(join(ROOT, INSTALL_STAMP), lockfile);
}
if (process.argv.includes('--force') || !holds(BUILD_STAMP, sourceFingerprint())) {
  console.error('Building...');
  execFileSync(process.execPath, ['scripts/build.mjs'], inRoot);
}
