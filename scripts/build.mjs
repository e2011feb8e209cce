// Compiles the TypeScript into dist/ and copies the files that it reads at run time.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { BUILD_STAMP, ROOT, sourceFiles, sourceFingerprint } from './sources.mjs';

process.chdir(ROOT);
const fingerprint = sourceFingerprint();
const run = (script, ...args) => execFileSync(process.execPath, [script, ...args], { stdio: 'inherit' });

rmSync('dist', { recursive: true, force: true });
// Types are checked by `npm run typecheck`; leaving that out makes the first start several times quicker.
run('node_modules/typescript/bin/tsc', '--noCheck', '--noResolve');
const SITE = 'services/console/site';
for (const file of sourceFiles()) {
  if (!/\.(ts|mjs)$/.test(file) && !file.replaceAll('\\', '/').startsWith(SITE)) cpSync(file, `dist/${file}`);
}
if (existsSync(SITE)) run('node_modules/vite/bin/vite.js', 'build', SITE, '--logLevel', 'warn');
if (existsSync('dist/services/cli/main.js')) chmodSync('dist/services/cli/main.js', 0o755);
writeFileSync(BUILD_STAMP, fingerprint);
