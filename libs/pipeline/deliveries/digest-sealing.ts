import { sql } from 'drizzle-orm';
import type { Db } from '#libs/platform/db/database';
import type { TimerSource } from '#libs/platform/queue/timers';
import { only } from '#libs/platform/runtime/collections';
import { appointCarriers } from './digest-carriers.js';
import { DIGEST_TIMER, FULL_DIGEST } from './digest-joining.js';
import { applyTransitions } from './transitions.js';

const SEALED_AT_ONCE = 500;

/** Seals the digests that are due and queues their carriers, in one transaction. Gives whether more may be due. */
function sealDueDigests(db: Db): Promise<boolean> {
  return db.transaction(async (tx) => {
    // Rows are locked in the same order as in `joinDigests`. Locked rows are waited for, or a busy digest might never
    // be sealed.
    const { ids, due } = only(
      await tx.query<{ ids: number[] | null; due: number }>(sql`
        with front as materialized (
          select id, sum(size) over (order by closes_at, id) - size as members_ahead from (
            select * from digests where closes_at <= now() order by closes_at limit ${SEALED_AT_ONCE}) due),
        sealed as (
          delete from digests where id = any(array(
            select id from digests where id = any(array(select id from front where members_ahead < ${FULL_DIGEST}))
            order by scope for update))
          returning id)
        select (select json_agg(id) from sealed) as ids, (select count(*) from front) as due`),
    );
    await appointCarriers(tx, ids ?? [], applyTransitions);
    return due === SEALED_AT_ONCE || due > (ids?.length ?? 0);
  });
}

export const digestTimer = (db: Db): TimerSource => ({
  name: DIGEST_TIMER,
  firstDueAfter: (time) =>
    sql`select closes_at from digests where closes_at > ${time} order by closes_at limit 1`,
  async fire(stopping) {
    // Checking first means that an idle poll runs one statement and opens no transaction.
    let more = (await db.query(sql`select from digests where closes_at <= now() limit 1`)).length > 0;
    while (more && !stopping.aborted) more = await sealDueDigests(db);
  },
});
