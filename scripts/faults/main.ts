// `npm run faults`: runs a mixed load under random faults, and judges Belfry from outside.
import { parseArgs } from 'node:util';
import { sleep } from '#libs/runtime/waiting';
import { eventually } from '#libs/testing/waiting';
import { obtainServers } from '../system-packages.js';
import { FAULTS } from './faults.js';
import { judge } from './judge.js';
import { Load } from './load.js';
import { Random } from './random.js';
import { createWorld, LEASE_MS, type World } from './world.js';

const { values: options } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    deliveries: { type: 'string', default: '20000' },
    faults: { type: 'string', default: String(Object.keys(FAULTS).length) },
    only: { type: 'string', default: '' },
    patience: { type: 'string', default: '120' },
    'without-reconciler': { type: 'boolean', default: false },
  },
});

/** Every kind of fault comes once, in a random order, before any comes again. */
function planFaults(random: Random, count: number) {
  const kinds = Object.entries(FAULTS).filter(([name]) => new RegExp(options.only).test(name));
  if (kinds.length === 0) throw new Error(`No fault matches "${options.only}".`);
  return Array.from({ length: Math.ceil(count / kinds.length) }, () => random.shuffled(kinds))
    .flat()
    .slice(0, count);
}

/** Waits for work that is still to come due, too. If some never ends, the judge says what is missing. */
async function comeToRest({ stack }: World, load: Load): Promise<void> {
  await sleep(Math.max(0, [...load.reminderTimes.values()].reduce((a, b) => Math.max(a, b), 0) - Date.now()));
  let restingSince = Infinity;
  const hasRested = async () => {
    const busy =
      (await stack.sql('select id from backlog union all select id from batches limit 1')).length > 0;
    restingSince = busy ? Infinity : Math.min(restingSince, Date.now());
    return Date.now() - restingSince > LEASE_MS;
  };
  await eventually(hasRested, Number(options.patience) * 1000).catch(() =>
    console.log('Some work never ended.'),
  );
}

obtainServers({ postgres: true, redis: true });
const preload = options['without-reconciler']
  ? `--import=${new URL('without-reconciler.js', import.meta.url).href}`
  : undefined;
const world = await createWorld(preload);
try {
  const random = new Random(`${options.seed} faults`);
  const load = new Load(world, new Random(`${options.seed} load`));
  await load.prepare();
  const plan = planFaults(random, Number(options.faults));
  const slowRecoveries: string[] = [];
  for (const [name, fault] of plan) {
    const strike = sleep(random.between(0, 400)).then(() => fault(world, random));
    const recovery = strike.then(() => load.probe());
    const [recoveryMs] = await Promise.all([recovery, load.round(Number(options.deliveries) / plan.length)]);
    console.log(`${name.padEnd(40)} working again after ${recoveryMs} ms`);
    if (recoveryMs > LEASE_MS) slowRecoveries.push(name);
  }
  await comeToRest(world, load);

  const { deliveries, repeats, broken } = await judge(world, load);
  broken['No process dies by itself'] = world.replicas
    .filter(({ isRunning }) => !isRunning)
    .map(({ text }) => text.slice(-1000));
  broken['Work resumes within a lease'] = slowRecoveries;
  console.log(`\nSeed ${options.seed}: ${deliveries} deliveries, ${plan.length} faults, ${repeats} repeats`);
  for (const [promise, cases] of Object.entries(broken)) {
    console.log(
      cases.length === 0
        ? `  held    ${promise}`
        : `  BROKEN  ${promise}: ${cases.length} cases, such as ${JSON.stringify(cases.slice(0, 5))}`,
    );
    if (cases.length > 0) process.exitCode = 1;
  }
  const errors = world.stack.processes.flatMap(({ output }) =>
    output.items.filter((line) => line.includes('"level":"error"')),
  );
  if (errors.length > 0)
    console.log(`\nBelfry logged ${errors.length} errors, such as:\n${errors.slice(0, 5).join('\n')}`);
} finally {
  await world.stop();
}
