// `npm run bench [-- scenario...]`: measures on throwaway servers with fsync on, and fails if a target is missed.
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { PostgresServer } from '#libs/testing/postgres-server';
import { RedisServer } from '#libs/testing/redis-server';
import { obtainServers } from '../system-packages.js';
import { Bench } from './bench.js';

interface Scenario {
  long?: boolean;
  run(bench: Bench): Promise<void>;
}

const { positionals: named, values } = parseArgs({
  allowPositionals: true,
  options: { scale: { type: 'string', default: '1' } },
});
const known = readdirSync(new URL('scenarios', import.meta.url)).flatMap(
  (file) => /^(.+)\.js$/.exec(file)?.[1] ?? [],
);
const unknown = named.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no scenario "${unknown}". The scenarios are ${known.join(', ')}.`);
  process.exit(1);
}

obtainServers({ postgres: true, redis: true });
console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}, scale ${values.scale}`);
for (const name of named.length > 0 ? named : known) {
  const scenario = (await import(`./scenarios/${name}.js`)) as Scenario;
  if (scenario.long && named.length === 0) continue;
  console.log(`\n${name}`);
  const [postgres, redis] = await Promise.all([PostgresServer.create({ fsync: true }), RedisServer.create()]);
  const bench = new Bench({ postgresUrl: postgres.url, redisUrl: redis.url }, Number(values.scale));
  await scenario.run(bench).finally(() => Promise.all([postgres.destroy(), redis.destroy()]));
  if (bench.missed.length > 0) process.exitCode = 1;
}
