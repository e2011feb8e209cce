import { sql } from 'drizzle-orm';
import { DIRECT_CONNECTIONS, URGENT_CONNECTIONS } from '#libs/platform/db/server-engine';
import { only } from '#libs/platform/runtime/collections';
import { groupSize } from '#libs/platform/runtime/workers';
import type { StartService } from '#libs/platform/service/service';

/** Each worker has pools of its own. They fill only under load, which would be a bad time to learn that they do not fit. */
export const warnOfFewConnections: StartService = async ({ db, settings: { postgres, redis }, log }) => {
  // With a direct URL, the pools connect to a pooler, whose limit is not the server's.
  if (!postgres || postgres.directUrl) return {};
  const needed = groupSize() * (postgres.poolSize + URGENT_CONNECTIONS + (redis ? 0 : DIRECT_CONNECTIONS));
  const { allowed } = only(
    await db.query<{ allowed: number }>(sql`
      select current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int as allowed`),
  );
  if (needed > allowed)
    log.warn(
      `${groupSize()} workers may open ${needed} connections, but PostgreSQL allows ${allowed}. Lower DATABASE_POOL_SIZE, which is for each worker, or raise max_connections.`,
    );
  return {};
};
