// `npm run test:matrix [-- variation...]`: runs the pipeline's tests on other stores and other releases of Node.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter, dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { UsageError } from '#libs/platform/runtime/errors';
import { PostgresServer } from '#libs/testing/postgres-server';
import { RedisCluster } from '#libs/testing/redis-cluster';
import { RedisServer } from '#libs/testing/redis-server';
import { querySql } from '#libs/testing/stack';
import { obtainServers } from '../system-packages.js';
import { startPgBouncer } from './pgbouncer.js';
import { obtain, type Release, versionOf } from './releases.js';

/** The last three use Redis and locks in other ways: timers, the live stream, and the sweep. */
const TEST_FILES = [
  'e2e/pipeline/pipeline.slow',
  'faults/recovery.slow',
  'e2e/pipeline/publishing',
  'e2e/reminders/reminders',
  'e2e/inbox/inbox',
  'e2e/expiry/expiry',
].map((name) => `tests/${name}.test.ts`);
const RUN_TESTS = fileURLToPath(new URL('../run-tests.js', import.meta.url));

const VARIATIONS = {
  valkey: { program: 'valkey-server', conda: 'valkey-server' },
  postgres18: { program: 'initdb', major: 18, conda: 'postgresql' },
  node24: { program: 'node', major: 24, conda: 'nodejs' },
  cluster: { program: 'redis-server' },
  pgbouncer: { program: 'pgbouncer' },
  node22: { program: 'node', major: 22, conda: 'nodejs' },
} satisfies Record<string, Release>;
type Variation = keyof typeof VARIATIONS;
type Programs = Partial<Record<Variation, string>>;

/** Variations of different parts share a run. Name one alone to see whether a failure is its own. */
const RUNS: Variation[][] = [
  ['valkey', 'postgres18', 'node24'],
  ['cluster', 'pgbouncer', 'node22'],
];

/** Asks the servers themselves, so that the summary cannot name what did not run. */
async function describeStores(postgres: PostgresServer, redis: RedisServer): Promise<string[]> {
  const [row] = await querySql<{ server_version: string }>(postgres.url, 'show server_version');
  const info = String(await redis.command('info', 'server'));
  const valkey = /valkey_version:(\S+)/.exec(info)?.[1];
  const name = valkey ? `Valkey ${valkey}` : `Redis ${/redis_version:(\S+)/.exec(info)?.[1]}`;
  return [
    `PostgreSQL ${row?.server_version.split(' ')[0]}`,
    info.includes('_mode:cluster') ? `${name} as a Cluster` : name,
  ];
}

async function testOn(programs: Programs): Promise<{ passed: boolean; parts: string[] }> {
  const node = programs.node22 ?? programs.node24 ?? process.execPath;
  const postgres = await PostgresServer.create({ initdb: programs.postgres18 });
  const pooler = programs.pgbouncer ? await startPgBouncer(programs.pgbouncer, postgres) : undefined;
  const cluster = programs.cluster ? await RedisCluster.create() : undefined;
  const redis = cluster?.nodes[0] ?? (await RedisServer.create([], programs.valkey));
  try {
    const parts = [
      `Node ${versionOf(node)}`,
      ...(await describeStores(postgres, redis)),
      ...(programs.pgbouncer ? [`PgBouncer ${versionOf(programs.pgbouncer)}`] : []),
    ];
    console.log(`\n${parts.join(', ')}`);
    const tests = spawn(node, [RUN_TESTS, 'all', ...TEST_FILES], {
      stdio: 'inherit',
      env: {
        ...process.env,
        PATH: [dirname(node), process.env.PATH].join(delimiter),
        TEST_DATABASE_URL: postgres.url,
        TEST_POOLER_URL: pooler?.url,
        TEST_REDIS_URL: redis.url,
        TEST_REDIS_CLUSTER_NODES: cluster?.addresses,
      },
    });
    const [code] = (await once(tests, 'exit')) as [number | null];
    return { passed: code === 0, parts };
  } finally {
    await Promise.all([pooler?.destroy(), postgres.destroy(), (cluster ?? redis).destroy()]);
  }
}

const named = process.argv.slice(2);
const unknown = named.find((name) => !Object.hasOwn(VARIATIONS, name));
if (unknown) {
  console.error(`There is no variation "${unknown}". The variations are ${RUNS.flat().join(', ')}.`);
  process.exit(1);
}

obtainServers({ postgres: true, redis: true });
const summary: string[] = [];
for (const run of RUNS) {
  const programs: Programs = {};
  for (const name of run.filter((name) => named.length === 0 || named.includes(name))) {
    try {
      programs[name] = obtain(VARIATIONS[name]);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      summary.push(`NOT RUN  ${name}: ${error.message}`);
      process.exitCode = 1;
    }
  }
  if (Object.keys(programs).length === 0) continue;
  const { passed, parts } = await testOn(programs);
  summary.push(`${passed ? 'passed ' : 'FAILED '}  ${parts.join(', ')}`);
  if (!passed) process.exitCode = 1;
}
console.log(`\n${summary.join('\n')}`);
