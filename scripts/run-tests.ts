// Starts throwaway servers, runs jest against them, and says what could not be run.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PostgresServer } from '#libs/testing/postgres-server';
import { findProgram } from '#libs/testing/programs';
import { findRedis, RedisServer } from '#libs/testing/redis-server';
import { obtainServers } from './system-packages.js';

interface JestReport {
  numPassedTests: number;
  numFailedTests: number;
  testResults: { assertionResults: { status: string; fullName: string }[] }[];
}

const [suite = 'quick', ...jestArgs] = process.argv.slice(2);
const { TEST_DATABASE_URL, TEST_REDIS_URL, CI } = process.env;

obtainServers({ postgres: !TEST_DATABASE_URL, redis: !TEST_REDIS_URL });
const postgres = !TEST_DATABASE_URL && findProgram('initdb') ? await PostgresServer.create() : undefined;
const redis = !TEST_REDIS_URL && findRedis() ? await RedisServer.create() : undefined;
const folder = mkdtempSync(join(tmpdir(), 'belfry-report-'));
const reportFile = join(folder, 'report.json');

const jest = spawn(
  process.execPath,
  [
    '--experimental-vm-modules',
    '--disable-warning=ExperimentalWarning',
    'node_modules/jest/bin/jest.js',
    ...jestArgs,
    '--json',
    `--outputFile=${reportFile}`,
  ],
  {
    stdio: 'inherit',
    env: {
      ...process.env,
      TEST_SUITE: suite,
      TEST_DATABASE_URL: postgres?.url ?? TEST_DATABASE_URL,
      TEST_REDIS_URL: redis?.url ?? TEST_REDIS_URL,
    },
  },
);
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => jest.kill(signal));
const [code] = (await once(jest, 'exit')) as [number | null];
await Promise.all([postgres?.destroy(), redis?.destroy()]);

process.exitCode = code ?? 1;
if (existsSync(reportFile)) {
  const report = JSON.parse(readFileSync(reportFile, 'utf8')) as JestReport;
  const skipped = report.testResults
    .flatMap(({ assertionResults }) => assertionResults)
    .filter(({ status }) => status === 'pending');
  // With a name filter, jest counts all the other tests as skipped.
  if (skipped.length > 0 && !jestArgs.some((arg) => /^(-t|--testNamePattern)/.test(arg))) {
    console.log(
      `\nSkipped for want of a server or a program:\n${skipped.map(({ fullName }) => `  ${fullName}`).join('\n')}`,
    );
    if (CI) process.exitCode = 1;
  }
  console.log(`${report.numPassedTests} passed, ${report.numFailedTests} failed, ${skipped.length} skipped`);
}
rmSync(folder, { recursive: true, force: true });
