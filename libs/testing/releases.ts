// Earlier releases of Belfry, taken from the git history, for tests that run them beside this code.
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { cacheFolder } from './cached-folder.js';
import { PROJECT_ROOT } from './stack.js';

/** The release that this one replaces. */
export const PREVIOUS_RELEASE = { version: '0.1.0', commit: '5c7df8ee9c10cf67825f7717da9b2580a966da92' };

/** False in a shallow clone, and in a copy of the files without their history. */
export const hasPreviousRelease = () =>
  spawnSync('git', ['cat-file', '-e', PREVIOUS_RELEASE.commit], { cwd: PROJECT_ROOT }).status === 0;

export interface BuiltRelease {
  /** Its checkout, with its docs and examples. */
  folder: string;
  /** Its `belfry` command, for `Stack`. */
  command: string;
}

async function compile(folder: string): Promise<void> {
  const { build } = await import('esbuild');
  const files = ['libs', 'services']
    .flatMap((top) => readdirSync(join(folder, top), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((file) => !/\.test\.ts$|services.console.site\b[^-]/.test(file));
  const copied = files.map(extname).filter((extension) => extension !== '.ts');
  await build({
    entryPoints: files,
    outbase: folder,
    outdir: join(folder, 'dist'),
    format: 'esm',
    target: 'es2023',
    loader: Object.fromEntries(copied.map((extension) => [extension, 'copy'] as const)),
  });
}

/**
 * Builds the previous release once, without its console's pages. It lies inside this checkout and so uses the packages
 * that are installed here, which saves installing its own.
 */
export async function buildPreviousRelease(): Promise<BuiltRelease> {
  const folder = join(PROJECT_ROOT, '.cache/releases', PREVIOUS_RELEASE.version);
  await cacheFolder(folder, async (unfinished) => {
    const archive = join(unfinished, 'release.tar');
    execFileSync('git', ['archive', '--output', archive, PREVIOUS_RELEASE.commit], { cwd: PROJECT_ROOT });
    execFileSync('tar', ['-xf', archive], { cwd: unfinished });
    await compile(unfinished);
    // Its examples begin by running this script, which would install and build it all over again.
    writeFileSync(join(unfinished, 'scripts/set-up.mjs'), '');
  });
  return { folder, command: join(folder, 'dist/services/cli/main.js') };
}
