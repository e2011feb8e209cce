import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { findProgram, releaseFolders } from '#libs/testing/programs';
import { findRedis } from '#libs/testing/redis-server';
import { PROJECT_ROOT } from '#libs/testing/stack';

const CACHE = join(PROJECT_ROOT, '.cache/packages');
const UNPACKED = join(CACHE, 'root');

function run(command: string[]): boolean {
  const [program = '', ...args] = command;
  return (
    spawnSync(program, args, {
      stdio: ['ignore', 2, 2],
      env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    }).status === 0
  );
}

/** Downloads Debian packages into the project's cache and unpacks them there, which needs no rights. */
function unpackWithApt(packages: string[]): void {
  const [lists, archives] = [join(CACHE, 'lists'), join(CACHE, 'archives')];
  for (const folder of [lists, archives]) mkdirSync(join(folder, 'partial'), { recursive: true });
  const places = [
    `Dir::State::Lists=${lists}`,
    `Dir::Cache=${CACHE}`,
    `Dir::Cache::Archives=${archives}`,
    'Debug::NoLocking=1',
  ];
  const apt = ['apt-get', '-qq', ...places.flatMap((place) => ['-o', place])];
  if (
    !run([...apt, 'update']) ||
    !run([...apt, 'install', '--download-only', '--no-install-recommends', ...packages])
  )
    return;
  for (const name of readdirSync(archives))
    if (name.endsWith('.deb')) run(['dpkg', '-x', join(archives, name), UNPACKED]);
}

function useUnpacked(): void {
  const libraries = join(UNPACKED, 'usr/lib');
  if (!existsSync(libraries)) return;
  const folders = readdirSync(libraries).filter((name) => name.includes('-linux-'));
  process.env.PATH = [process.env.PATH, join(UNPACKED, 'usr/bin'), ...releaseFolders(UNPACKED)].join(
    delimiter,
  );
  process.env.LD_LIBRARY_PATH = [
    process.env.LD_LIBRARY_PATH ?? [],
    folders.map((name) => join(libraries, name)),
  ]
    .flat()
    .join(delimiter);
}

/** Gets the servers that are wanted and missing from the system's packages, if it can. */
export function obtainServers(wanted: { postgres: boolean; redis: boolean }): void {
  useUnpacked();
  const postgres = wanted.postgres && !findProgram('initdb');
  const redis = wanted.redis && !findRedis();
  if (!postgres && !redis) return;
  console.error("Getting PostgreSQL or Redis from the system's packages...");
  if (findProgram('apt-get')) {
    const packages = [...(postgres ? ['postgresql'] : []), ...(redis ? ['redis-server'] : [])];
    // As root they are installed, because PostgreSQL then runs as a user who may not be able to read this folder.
    if (process.getuid?.() !== 0) unpackWithApt(packages);
    else if (run(['apt-get', '-qq', 'update']))
      run(['apt-get', '-qq', 'install', '--no-install-recommends', ...packages]);
    useUnpacked();
  } else if (findProgram('brew')) {
    run(['brew', 'install', ...(postgres ? ['postgresql@17'] : []), ...(redis ? ['redis'] : [])]);
  }
}
