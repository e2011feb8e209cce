import { only } from '#libs/platform/runtime/collections';
import type { Stack } from '#libs/testing/stack';
import { eventually } from '#libs/testing/waiting';
import { inParallel } from './bench.js';

const WORKFLOWS = 20;
const FOLDING_PATIENCE_MS = 600_000;
const CONNECTIONS = 2;

/** Building an index afterwards is many times quicker than keeping it up row by row. */
async function withoutIndexes(stack: Stack, load: () => Promise<unknown>): Promise<void> {
  const indexes = await stack.sql<{ drop: string; create: string }>(`
    select 'drop index ' || indexname as drop, indexdef as create from pg_indexes
    where tablename in ('events', 'deliveries') and indexname not in (select conname from pg_constraint)
    union all select 'alter table deliveries drop constraint ' || conname,
      'alter table deliveries add constraint ' || conname || ' ' || pg_get_constraintdef(oid)
    from pg_constraint where conrelid = 'deliveries'::regclass and contype in ('p', 'u')`);
  await stack.sql(indexes.map(({ drop }) => drop).join(';'));
  await load();
  await inParallel(indexes.length, CONNECTIONS, (index) =>
    stack.sql(`set maintenance_work_mem = '512MB'; ${indexes[index]?.create}`),
  );
}

const storeUsers = (users: number) => `
  insert into users (id, email, phone, attributes, last_active_at)
  select 'user-' || n, 'user-' || n || '@example.com', '+1415' || lpad(n::text, 7, '0'),
    jsonb_build_object('plan', case when n % 10 = 0 then 'pro' else 'free' end), now() - interval '1 day' * (n % 60)
  from generate_series(0, ${users - 1}) n`;

/** One event in 100 is for the user `busy`, and shares its subject and its trace with the others that are. */
const storeEvents = (events: number, users: number) => `
  insert into events (id, created_at, type, source, idempotency_key, subject_id, trace_id, recipients, recipient_ids, payload)
  select n, now() - interval '28 days' * (1 - n::float8 / ${events}), 'order.step' || n % ${WORKFLOWS}, 'shop', 'order-' || n || '-shipped',
    subject, md5(subject), json_build_array(recipient), array[recipient], json_build_object('subject', json_build_object('id', subject))
  from (
    select n, case when n % 100 = 1 then 'busy' else 'user-' || n / 10 % ${users} end as recipient,
      case when n % 100 = 1 then 'standing-order' else 'order-' || n end as subject
    from generate_series(1, ${events}) n) numbered;
  select setval('events_id_seq', ${events})`;

/** `lot` draws the state. The broadcast met an outage: a quarter of it is dead, and half still waits. */
function storeDeliveries(broadcastId: number, users: number): string {
  const ofEvents = (which: string) => `
    select *, 1 + abs(hashtext(id || channel) % 100) as lot from (
      select id, created_at as at, type as workflow, unnest(array['email', 'push', 'sms']) as channel, recipient_ids[1] as user_id
      from events where ${which}) planned`;
  return `
    insert into deliveries (event_id, created_at, updated_at, due_at, deadline, workflow_version, priority, workflow, step,
      channel, lane, user_id, address, state, reason, provider, attempts)
    select id, at, at, at, now() + interval '1 day', 1, 1, workflow, channel, channel, '', user_id, user_id || '@example.com',
      coalesce((array['dead', 'dead', 'failed', 'skipped', 'skipped', 'skipped', 'queued', 'queued'])[lot], 'sent'),
      (array['retries_exhausted', 'max_age', 'rejected', 'opted_out', 'no_address', 'throttled'])[lot],
      case when lot not between 4 and 8 then channel || '-provider' end,
      case when lot not between 4 and 8 then '[{"at":"2026-01-01T00:00:00.000Z","provider":"provider","outcome":"sent","detail":null}]'::json end
    from (
      ${ofEvents(`id < ${broadcastId}`)}
      union all select id, created_at, 'campaign', 'email', 'user-' || n, (array[9, 1, 7, 7, 7])[1 + n * 4 / ${users}]
      from events, generate_series(0, ${users + 2}) n where id = ${broadcastId}
      union all ${ofEvents(`id > ${broadcastId}`)}
      offset 0) drawn`;
}

const storeBroadcast = (id: number, users: number) => `
  update events set type = 'campaign', recipients = null, recipient_ids = null where id = ${id};
  insert into broadcasts (event_id, audience, priority, total, reached, started_at, ended_at, ending)
  select id, '{"all":true}', 1, ${users}, ${users}, created_at, created_at, 'done' from events where id = ${id};
  insert into broadcast_counts (event_id, workflow, version, state, count, first_id, last_id)
  select event_id, workflow, workflow_version, state, count(*), min(id), max(id) from deliveries where event_id = ${id} group by 1, 2, 3, 4`;

const PENDING_WORK = `
  insert into dead_letters (delivery_id, channel, reason, workflow, provider, died_at)
  select id, channel, reason, workflow, provider, updated_at from deliveries where state = 'dead' order by id;
  insert into backlog (queue, lane, priority, item_ids, size, due_at)
  select channel, '', 1, array_agg(id), count(*), now() from deliveries where state = 'queued' group by channel, id / 1000`;

const TALLIES = `
  set work_mem = '256MB';
  insert into tallies (at, channel, provider, workflow, state, count, latency_ms)
  select date_trunc(case when updated_at > now() - interval '7 hours' then 'minute' else 'hour' end, updated_at), channel,
    coalesce(provider, ''), workflow, state, count(*), case when state = 'sent' then 5 + random() ^ 4 * 5000 end
  from deliveries where state <> 'queued' group by 1, 2, 3, 4, 5 order by 1`;

/**
 * Lays down four weeks of history. A fifth of it is one broadcast; the rest is events with three deliveries each,
 * from 20 workflows. Of every 100 of those 2 are dead, 1 failed, 3 were skipped and 2 are still queued.
 */
export async function storeHistory(stack: Stack, deliveries: number): Promise<{ broadcastId: number }> {
  const users = Math.ceil(deliveries / 5);
  const events = Math.ceil((deliveries - users) / 3);
  const broadcastId = Math.ceil(events / 2);
  await stack.sql(`insert into queue_pauses (queue) values ('email'), ('push'), ('sms')`);
  await withoutIndexes(stack, () =>
    Promise.all([
      stack.sql(storeUsers(users)),
      stack.sql(`${storeEvents(events, users)}; ${storeDeliveries(broadcastId, users)}`),
    ]),
  );
  await Promise.all(
    [PENDING_WORK, TALLIES, storeBroadcast(broadcastId, users)].map((step) => stack.sql(step)),
  );
  const isFolded = async () =>
    only(await stack.sql<{ left: boolean }>('select exists (select from tallies) as left')).left === false;
  // Each of these keeps one core busy. The second vacuum then passes over the pages that this one has marked.
  await Promise.all([
    stack.sql('vacuum analyze deliveries, events'),
    stack
      .start(['console', 'ingest', 'directory', 'inbox'])
      .then(() => eventually(isFolded, FOLDING_PATIENCE_MS)),
  ]);
  await stack.sql('vacuum analyze');
  return { broadcastId };
}
