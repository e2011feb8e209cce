import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readMigrationFiles } from 'drizzle-orm/migrator';
import pg from 'pg';
import { createLogger } from '#libs/platform/runtime/logger';
import { Stack } from '#libs/testing/stack';
import { describeWithServers } from '#libs/testing/suites';
import { eventually } from '#libs/testing/waiting';
import { declaredIndexes } from './declared-indexes.js';
import { buildIndexes } from './index-builder.js';
import { migrate, MIGRATIONS_FOLDER } from './migrate.js';
import { connectToServer } from './server-engine.js';

it('recognises every index that a migration creates', () => {
  // Migration 1 was written by hand, and only ever runs on empty tables.
  const migrations = readMigrationFiles({ migrationsFolder: MIGRATIONS_FOLDER }).toSpliced(1, 1);
  const text = migrations.flatMap(({ sql }) => sql).join('\n');
  const count = (pattern) => text.match(pattern)?.length ?? 0;
  expect(declaredIndexes(migrations)).toHaveLength(count(/create (unique )?index/gi) - count(/drop index/gi));
});

describeWithServers('migrating a large table', () => {
  let stack, engine, folder, other;
  const quiet = { report: () => undefined };

  function addMigration(tag, ...statements) {
    const journal = JSON.parse(readFileSync(join(folder, 'meta/_journal.json'), 'utf8'));
    journal.entries.push({ tag, when: 1 });
    writeFileSync(join(folder, 'meta/_journal.json'), JSON.stringify(journal));
    writeFileSync(join(folder, `${tag}.sql`), statements.join('--> statement-breakpoint\n'));
  }
  const validity = async (name) =>
    (await stack.sql(`select indisvalid from pg_index where indexrelid = to_regclass('${name}')`))[0]
      ?.indisvalid;
  const waitingBuild = () =>
    eventually(async () => {
      const builds = await stack.sql(
        `select pid from pg_stat_progress_create_index where datname = current_database() and phase like 'waiting%'`,
      );
      expect(builds).toHaveLength(1);
      return builds[0].pid;
    });

  beforeAll(async () => {
    stack = await Stack.create();
    engine = connectToServer({ url: stack.env.DATABASE_URL, poolSize: 4 }, 7500, createLogger('silent'));
    other = new pg.Client(stack.env.DATABASE_URL);
    await other.connect();
    folder = join(stack.folder, 'migrations');
    cpSync(MIGRATIONS_FOLDER, folder, { recursive: true });
    expect(await migrate(engine.directPool)).toMatchObject({ unbuilt: [] });
    await stack.sql(
      `insert into users (id, email) select 'u' || n, n || '@example.com' from generate_series(1, 15000) n`,
    );
    await stack.sql('create table things as select n as id, 1 as kind from generate_series(1, 50000) n');
  });

  afterAll(async () => {
    await other.end();
    await engine.close();
    await stack.stop();
  });

  it('publishes while an index is built, and finishes after the process and then the build are killed', async () => {
    await stack.sql('drop index users_by_visible_email');
    // A build waits for this transaction, which keeps it unfinished for as long as the test needs.
    await other.query(`begin; update users set email = null where id = 'u1'`);
    const first = await stack.start(['ingest']);
    const build = await waitingBuild();
    await stack.publish({ type: 'anything', recipients: ['u2'] });
    await stack.sql(`update users set email = null where id = 'u2'`);
    const doctor = stack.cli(['doctor']);
    await doctor.exited;
    expect(doctor.text).toMatch(
      /Not built yet: users_by_visible_email on users \(waiting.*Publishing goes on/,
    );

    await first.stop('SIGKILL');
    await stack.sql(`select pg_terminate_backend(${build}, 5000)`);
    await other.query('commit');
    expect(await validity('users_by_visible_email')).toBe(false);
    const command = stack.cli(['migrate']);
    expect([await command.exited, command.text]).toEqual([
      0,
      expect.stringContaining('Built users_by_visible_email.'),
    ]);
    expect(await validity('users_by_visible_email')).toBe(true);
  });

  it('builds an index once when several processes start together', async () => {
    addMigration('index', 'CREATE UNIQUE INDEX "things_by_id" ON "things" USING btree ("id");');
    const runs = await Promise.all([1, 2, 3].map(() => migrate(engine.directPool, { folder })));
    expect(await validity('things_by_id')).toBeUndefined();
    await other.query('begin; insert into things values (0)');
    const builds = runs.map(({ unbuilt }) => buildIndexes(engine.directPool, unbuilt, quiet));
    await waitingBuild();
    const identity = () => stack.sql(`select 'things_by_id'::regclass::oid`);
    const begun = await identity();
    expect((await migrate(engine.directPool, { folder })).unbuilt).toMatchObject([{ name: 'things_by_id' }]);
    await other.query('commit');
    await Promise.all(builds);
    expect([await validity('things_by_id'), await identity()]).toEqual([true, begun]);
  });

  it('names a unique index that the rows break, and leaves nothing of it', async () => {
    addMigration('broken', 'CREATE UNIQUE INDEX "things_by_kind" ON "things" USING btree ("kind");');
    const { unbuilt } = await migrate(engine.directPool, { folder });
    await expect(buildIndexes(engine.directPool, unbuilt, quiet)).rejects.toThrow(
      /things_by_kind on things cannot be built/,
    );
    expect(await validity('things_by_kind')).toBeUndefined();
    addMigration('mended', 'DROP INDEX "things_by_kind";');
    expect(await migrate(engine.directPool, { folder })).toMatchObject({ applied: 1, unbuilt: [] });
  });

  it('lets writes pass while a new column waits for a long transaction', async () => {
    addMigration('column', 'ALTER TABLE "things" ADD COLUMN "note" text;');
    await other.query('begin; select from things limit 1');
    const news = [];
    const migration = migrate(engine.directPool, { folder, report: (each) => news.push(each) });
    await eventually(async () =>
      expect(
        await stack.sql(`select from pg_locks where relation = 'things'::regclass and not granted`),
      ).toHaveLength(1),
    );
    await stack.sql('insert into things values (-1)');
    await eventually(() => expect(news).toEqual([expect.stringContaining('A long transaction')]));
    await other.query('commit');
    expect(await migration).toMatchObject({ applied: 1 });
  });

  it('holds no table while it waits for another, and carries on from a try that was cut short', async () => {
    await stack.sql('create table parts (id int)');
    addMigration(
      'two tables',
      'ALTER TABLE "parts" ADD COLUMN "size" integer;',
      'ALTER TABLE "things" ADD COLUMN "size" integer;',
      'CREATE INDEX "parts_by_size" ON "parts" USING btree ("size");',
    );
    await other.query('begin; select from things limit 1');
    // The report of a long wait throws, which ends this try between the two tables.
    const cutShort = () => {
      throw new Error('Cut short');
    };
    await expect(migrate(engine.directPool, { folder, report: cutShort })).rejects.toThrow('Cut short');
    await other.query('insert into parts (size) values (1); commit');
    expect(await validity('parts_by_size')).toBe(true);

    expect(await migrate(engine.directPool, { folder })).toMatchObject({ applied: 1, unbuilt: [] });
    expect(await stack.sql('select size from things limit 1')).toEqual([{ size: null }]);
  });

  it('asks first for the lock that ends a vacuum, also on a table that a new key refers to', async () => {
    await stack.sql('create table owners (id int primary key)');
    addMigration(
      'foreign key',
      'ALTER TABLE "parts" ADD CONSTRAINT "owned" FOREIGN KEY ("id") REFERENCES "public"."owners"("id");',
    );
    await other.query('begin; lock table owners in share update exclusive mode');
    const migrating = migrate(engine.directPool, { folder });
    const awaited = `select mode from pg_locks where relation = 'owners'::regclass and not granted
      and database = (select oid from pg_database where datname = current_database())`;
    await eventually(async () =>
      expect(await stack.sql(awaited)).toEqual([{ mode: 'ShareUpdateExclusiveLock' }]),
    ).finally(() => other.query('commit'));
    expect(await migrating).toMatchObject({ applied: 1 });
  });

  it("leaves alone a table of the user's that has the name of a new one", async () => {
    await stack.sql('create table theirs (id int)');
    addMigration(
      'clash',
      'CREATE TABLE "theirs" ("id" integer);',
      'ALTER TABLE "theirs" ADD COLUMN "a" text;',
    );
    await expect(migrate(engine.directPool, { folder })).rejects.toThrow('already exists');
    await expect(stack.sql('select a from theirs')).rejects.toThrow('does not exist');
    await stack.sql('drop table theirs');
  });

  it('builds within the migration for the embedded engine', async () => {
    addMigration('embedded', 'CREATE INDEX "things_by_note" ON "things" USING btree ("note");');
    await migrate(engine.directPool, { folder, embedded: true });
    expect(await validity('things_by_note')).toBe(true);
  });
});
