import { sql } from 'drizzle-orm';
import { noticeIds } from '#libs/contracts/inbox';
import { bigints, type Db, epochMs, texts } from '#libs/db/database';
import { scrubChatTraces } from './chat-traces.js';
import { messageColumns, type MessageRow, messageViewOf } from './chat-views.js';
import { isoTimeOrNull, itemColumns, type ItemRow, itemViewOf } from './item-views.js';
import { announceFeeds, withLedgers } from './ledger.js';
import { withdrawActor } from './withdrawal.js';

const OWN_TABLES = ['inbox_items', 'inbox_removals', 'notice_receipts', 'notice_recipients', 'user_tokens'];

const messagesOf = (userId: string) =>
  sql`id = any(array(select message_id from chat_lines where user_id = ${userId}))`;

async function peersOf(tx: Db, userId: string): Promise<string[]> {
  const rows = await tx.query<{ id: string }>(sql`select peer_id as id from chats where user_id = ${userId}`);
  return rows.map(({ id }) => id);
}

/** Both sides of each conversation go. The peers' clients are told to reload. */
async function eraseChats(db: Db, userId: string): Promise<void> {
  const peers = await peersOf(db, userId);
  await withLedgers(db, peers, async (tx, ledgers) => {
    const messages = await tx.query<{ id: number; eventId: number }>(
      sql`select id, event_id as "eventId" from chat_messages where ${messagesOf(userId)}`,
    );
    const eventIds = messages.map(({ eventId }) => eventId);
    // The mark is checked at every claim, so no push of these messages goes out afterwards.
    await tx.execute(
      sql`update events set cancelled_at = coalesce(cancelled_at, now()) where id = any(${bigints(eventIds)})`,
    );
    await scrubChatTraces(tx, eventIds);
    await tx.execute(sql`delete from chat_messages where id = any(${bigints(messages.map(({ id }) => id))})`);
    const bothSides = sql`user_id = ${userId} or (user_id = any(${texts(peers)}) and peer_id = ${userId})`;
    await tx.execute(sql`delete from chat_lines where ${bothSides}`);
    const sides = await tx.query<{ userId: string; unread: number }>(
      sql`delete from chats where ${bothSides} returning user_id as "userId", unread`,
    );
    for (const side of sides) {
      const ledger = ledgers.get(side.userId);
      ledger?.countChat(-side.unread);
      ledger?.forgetUpTo(ledger.advance());
    }
  });
}

/** Erases a user's inbox and chats, and their part in other people's items. Call it just before deleting the user. */
export function eraseFromFeed(db: Db, userId: string): Promise<void> {
  return db.transaction(async (tx) => {
    // Their own lock keeps new items and messages out until the commit.
    await withLedgers(tx, [userId], () => Promise.resolve());
    await tx.execute(sql`
      delete from inbox_entries where item_id = any(array(select id from inbox_items where user_id = ${userId}))`);
    for (const table of OWN_TABLES)
      await tx.execute(sql`delete from ${sql.raw(table)} where user_id = ${userId}`);
    await tx.execute(sql`delete from chat_blocks where user_id = ${userId} or peer_id = ${userId}`);
    await tx.execute(sql`
      update notices set except_ids = array_remove(except_ids, ${userId}),
        audience = jsonb_set(audience::jsonb, '{except}', to_jsonb(array_remove(except_ids, ${userId})))::json
      where audience is not null and ${userId} = any(except_ids)`);
    await eraseChats(tx, userId);
    await withdrawActor(tx, userId);
    await tx.execute(sql`delete from inbox_states where user_id = ${userId}`);
    announceFeeds(tx, [userId]);
  });
}

/** All that the message centre holds about one user. */
export async function exportFeed(db: Db, userId: string) {
  const items = await db.query<ItemRow>(
    sql`select ${itemColumns} from inbox_items where user_id = ${userId} order by place desc`,
  );
  const receipts = await db.query<{ id: number; readAt: number | null; archivedAt: number | null }>(sql`
    select notice_id as id, ${epochMs(sql`read_at`)} as "readAt", ${epochMs(sql`archived_at`)} as "archivedAt"
    from notice_receipts where user_id = ${userId} order by notice_id`);
  const messages = await db.query<MessageRow>(
    sql`select ${messageColumns} from chat_messages where ${messagesOf(userId)} order by id`,
  );
  const blocks = await db.query<{ id: string }>(
    sql`select peer_id as id from chat_blocks where user_id = ${userId} order by peer_id`,
  );
  const topics = await db.query<{ topic: string }>(
    sql`select topic from topic_members where user_id = ${userId} order by topic`,
  );
  return {
    items: items.map(itemViewOf),
    noticeReceipts: receipts.map(({ id, readAt, archivedAt }) => ({
      noticeId: noticeIds.format(id),
      readAt: isoTimeOrNull(readAt),
      archivedAt: isoTimeOrNull(archivedAt),
    })),
    chatMessages: messages.map(messageViewOf),
    blocks: blocks.map(({ id }) => id),
    topics: topics.map(({ topic }) => topic),
  };
}
