import { only } from '#libs/runtime/collections';
import type { Stack } from '#libs/testing/stack';
import { eventually } from '#libs/testing/waiting';

const WORKFLOWS = 20;
const FOLDING_PATIENCE_MS = 600_000;

/**
 * Lays down four weeks of history. A fifth of it is one broadcast; the rest is events with three deliveries each,
 * from 20 workflows. Of every 100 deliveries 2 are dead, 1 failed, 3 were skipped and 2 are still queued.
 */
export async function storeHistory(
  stack: Stack,
  deliveries: number,
): Promise<{ events: number; broadcastId: number }> {
  const users = Math.ceil(deliveries / 5);
  const events = Math.ceil((deliveries - users) / 3);
  const broadcastId = Math.ceil(events / 2);
  // Building an index afterwards is many times quicker than keeping it up row by row.
  const indexes = await stack.sql<{ name: string; definition: string }>(`
    select indexname as name, indexdef as definition from pg_indexes
    where tablename in ('events', 'deliveries') and indexname not in (select conname from pg_constraint)`);
  await stack.sql(`
    ${indexes.map(({ name }) => `drop index ${name};`).join('')}
    insert into queue_pauses (queue) values ('email'), ('push'), ('sms');
    insert into users (id, email, phone)
    select 'user-' || n, 'user-' || n || '@example.com', '+1415' || lpad(n::text, 7, '0') from generate_series(0, ${users - 1}) n;
    insert into events (id, created_at, type, source, idempotency_key, subject_id, trace_id, recipients, recipient_ids, payload)
    select n, now() - interval '28 days' * (1 - n::float8 / ${events}), 'order.step' || n % ${WORKFLOWS}, 'shop', 'order-' || n || '-shipped',
      'order-' || n, md5((n / 100)::text), json_build_array('user-' || n / 10 % ${users}), array['user-' || n / 10 % ${users}],
      json_build_object('subject', json_build_object('id', 'order-' || n))
    from generate_series(1, ${events}) n;
    select setval('events_id_seq', ${events});

    insert into deliveries (event_id, created_at, updated_at, due_at, deadline, workflow_version, priority, workflow, step,
      channel, lane, user_id, address, state, reason, provider, attempts)
    select id, at, at, at, now() + interval '1 day', 1, 1, workflow, channel, channel, '', user_id, user_id || '@example.com',
      coalesce((array['dead', 'dead', 'failed', 'skipped', 'skipped', 'skipped', 'queued', 'queued'])[lot], 'sent'),
      (array['retries_exhausted', 'max_age', 'rejected', 'opted_out', 'no_address', 'throttled'])[lot],
      case when lot not between 4 and 8 then channel || '-provider' end,
      case when lot not between 4 and 8 then '[{"at":"2026-01-01T00:00:00.000Z","provider":"provider","outcome":"sent","detail":null}]'::json end
    from (
      select *, 1 + abs(hashtext(user_id || id || channel) % 100) as lot from (
        select id, created_at as at, type as workflow, unnest(array['email', 'push', 'sms']) as channel, recipient_ids[1] as user_id
        from events where id < ${broadcastId}
        union all select id, created_at, 'campaign', 'email', 'user-' || n from events, generate_series(0, ${users + 2}) n where id = ${broadcastId}
        union all select id, created_at, type, unnest(array['email', 'push', 'sms']), recipient_ids[1] from events where id > ${broadcastId}) planned
      offset 0) drawn;
    set maintenance_work_mem = '256MB';
    ${indexes.map(({ definition }) => `${definition};`).join('')}

    insert into dead_letters (delivery_id, channel, reason, workflow, provider, died_at)
    select id, channel, reason, workflow, provider, updated_at from deliveries where state = 'dead' order by id;
    insert into backlog (queue, lane, priority, item_ids, size, due_at)
    select channel, '', 1, array_agg(id), count(*), now() from deliveries where state = 'queued' group by channel, id / 10000;
    insert into tallies (at, channel, provider, workflow, state, count, latency_ms)
    select date_trunc(case when updated_at > now() - interval '1 day' then 'minute' else 'hour' end, updated_at), channel,
      coalesce(provider, ''), workflow, state, count(*), case when state = 'sent' then 5 + random() ^ 4 * 5000 end
    from deliveries where state <> 'queued' group by 1, 2, 3, 4, 5 order by 1`);
  await stack.start(['console', 'ingest', 'directory']);
  const isFolded = async () =>
    only(await stack.sql<{ left: boolean }>('select exists (select from tallies) as left')).left === false;
  await eventually(isFolded, FOLDING_PATIENCE_MS);
  await stack.sql('vacuum analyze');
  return { events, broadcastId };
}
