import { spawnSync } from 'node:child_process';
import { CLI } from '#libs/testing/stack';

const LIST_MODULES = `data:text/javascript,
  import { createRequire } from 'node:module';
  process.on('exit', () => console.log(Object.keys(createRequire(process.execPath).cache).join()));`;

it("starts a command without loading the server's libraries", () => {
  const { stdout } = spawnSync(process.execPath, ['--import', LIST_MODULES, CLI, '--version'], {
    encoding: 'utf8',
  });
  const packages = new Set(stdout.match(/(?<=node_modules[/\\])[\w-]+/g));
  expect(packages).toContain('commander');
  const heavy = ['drizzle-orm', 'pg', 'bullmq', 'express', 'liquidjs', 'libphonenumber-js'];
  expect(heavy.filter((name) => packages.has(name))).toEqual([]);
});
