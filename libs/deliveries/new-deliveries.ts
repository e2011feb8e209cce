import { sql } from 'drizzle-orm';
import type { ChannelName, Rank } from '#libs/contracts/channels';
import type { Profile } from '#libs/contracts/users';
import { type Db, jsonRows, reserveIds } from '#libs/db/database';
import { enqueue } from '#libs/queue/backlog';

/** Times are epoch milliseconds. */
export interface NewDelivery {
  eventId: number;
  workflow: string;
  workflowVersion: number;
  step: string;
  channel: ChannelName;
  priority: Rank;
  lane: string;
  userId?: string | undefined;
  guestNumber?: number | undefined;
  profile?: Profile | undefined;
  deviceId?: string | undefined;
  address?: string | undefined;
  state: 'scheduled' | 'queued' | 'skipped';
  reason?: string | undefined;
  detail?: string | undefined;
  /** Now, if absent. */
  dueAt?: number | undefined;
  deadline: number;
  /** The event's `expiresAt`. */
  expiresAt?: number | undefined;
}

/** Stores deliveries and queues those that are to be sent. Gives their ids in order. */
export async function insertDeliveries(tx: Db, planned: NewDelivery[]): Promise<number[]> {
  if (planned.length === 0) return [];
  const ids = await reserveIds(tx, 'deliveries', planned.length);
  const rows = planned.map((delivery, index) => ({ id: ids[index] ?? 0, ...delivery }));
  await tx.query(sql`
    insert into deliveries (id, event_id, workflow, workflow_version, step, channel, priority, lane, user_id,
      guest_number, profile, device_id, address, state, reason, detail, due_at, deadline)
    select id, "eventId", workflow, "workflowVersion", step, channel, priority, lane, "userId", "guestNumber", profile,
      "deviceId", address, state, reason, detail, coalesce(to_timestamp("dueAt" / 1000), now()), to_timestamp(deadline / 1000)
    from json_to_recordset(${jsonRows(rows)}) as given(id bigint, "eventId" bigint, workflow text, "workflowVersion" int,
      step text, channel text, priority smallint, lane text, "userId" text, "guestNumber" smallint, profile json,
      "deviceId" text, address text, state text, reason text, detail text, "dueAt" float8, deadline float8)`);
  await enqueue(
    tx,
    rows
      .filter(({ state }) => state !== 'skipped')
      .map(({ id, channel, lane, priority, dueAt, deadline, expiresAt }) => ({
        queue: channel,
        lane,
        priority,
        id,
        dueAt,
        deadline: Math.min(deadline, expiresAt ?? Infinity),
      })),
  );
  return ids;
}
