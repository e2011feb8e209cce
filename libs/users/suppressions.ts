import { and, eq, sql } from 'drizzle-orm';
import type { ChannelName } from '#libs/contracts/channels';
import { type Db, texts } from '#libs/db/database';
import { suppressions } from '#libs/db/schema/suppressions';

/** Stops all sending to an address. An entry that is already there keeps its first reason. */
export async function suppress(db: Db, channel: ChannelName, address: string, reason: string): Promise<void> {
  await db.orm
    .insert(suppressions)
    .values({ channel, address: address.toLowerCase(), reason })
    .onConflictDoNothing();
}

export async function unsuppress(db: Db, channel: ChannelName, address: string): Promise<boolean> {
  const entry = and(eq(suppressions.channel, channel), eq(suppressions.address, address.toLowerCase()));
  return (await db.orm.delete(suppressions).where(entry).returning()).length > 0;
}

/** Those of the addresses that are suppressed, in lower case. */
export async function suppressedAmong(
  db: Db,
  channel: ChannelName,
  addresses: string[],
): Promise<Set<string>> {
  if (addresses.length === 0) return new Set();
  const rows = await db.query<{ address: string }>(sql`
    select address from suppressions where channel = ${channel} and address = any(${texts(addresses.map((address) => address.toLowerCase()))})`);
  return new Set(rows.map(({ address }) => address));
}
