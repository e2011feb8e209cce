import type { Stack } from '#libs/testing/stack';

export const userIdOf = (index: number) => `u${index}`;
export const tokenOf = (userId: string) => `bench-${userId}`;

export const layUsers = (stack: Stack, count: number) =>
  stack.sql(
    `insert into users (id, name, attributes, last_active_at)
     select 'u' || n, 'User ' || n, jsonb_build_object('tier', case when n % 10 = 0 then 'vip' else 'basic' end), now()
     from generate_series(0, $1::int - 1) n`,
    [count],
  );

export const layTokens = (stack: Stack, userIds: string[]) =>
  stack.sql(
    `insert into user_tokens (hash, user_id, expires_at)
     select encode(sha256(convert_to('bench-' || id, 'utf8')), 'hex'), id, now() + interval '1 day' from unnest($1::text[]) id`,
    [userIds],
  );

/**
 * Lays down items, a third of them unread, with the counts that go with them. `owners` is a query that gives
 * `(user_id, seq)` for each item. Rows are stored in its order, so it decides how scattered one user's items are.
 */
export async function layItems(stack: Stack, owners: string): Promise<void> {
  // Building the indexes afterwards is several times quicker than keeping them up.
  const indexes = await stack.sql<{ name: string; definition: string }>(
    `select indexname as name, indexdef as definition from pg_indexes
     where tablename = 'inbox_items' and indexname <> 'inbox_items_pkey'`,
  );
  await stack.sql(`drop index ${indexes.map(({ name }) => name).join()}`);
  await stack.sql(`
    insert into inbox_items (user_id, seq, arrival_seq, place, read_at, type, category, title, body, url, subject, actors,
      actor_count, event_count)
    select user_id, seq, seq, (extract(epoch from now())::bigint - 86400 + seq) * 1000000,
      case when seq % 3 > 0 then now() end, 'post.replied', (array['likes', 'replies', 'mentions', 'follows'])[seq % 4 + 1],
      'Mei replied to your post', 'What a view, and so early in the morning!', 'https://example.com/posts/42',
      '{"type":"post","id":"42"}', '[{"id":"mei","name":"Mei"}]', 1, 1
    from (${owners}) owners(user_id, seq)`);
  await Promise.all([
    ...indexes.map(({ definition }) => stack.sql(`set maintenance_work_mem = '256MB'; ${definition}`)),
    stack.sql(`
      insert into inbox_states (user_id, seq, last_place, unread)
      select user_id, max(seq), max(place), coalesce(json_object_agg(category, unread) filter (where unread > 0), '{}')
      from (
        select user_id, category, max(seq) as seq, max(place) as place, count(*) filter (where read_at is null) as unread
        from inbox_items group by user_id, category) counted
      group by user_id`),
  ]);
  await stack.sql('vacuum analyze');
  await stack.sql('checkpoint');
}
