import { and, asc, eq, gt, sql } from 'drizzle-orm';
import { deliveryIds } from '#libs/contracts/deliveries';
import { eventIds } from '#libs/contracts/events';
import { bigints, type Db } from '#libs/db/database';
import { deliveries, sandboxMessages } from '#libs/db/schema/deliveries';
import { events } from '#libs/db/schema/events';
import { suppressions } from '#libs/db/schema/suppressions';
import { deliveryViewOf } from '#libs/deliveries/lookup';
import { exportExpirables } from '#libs/events/expirable-items';
import { exportFeed } from '#libs/feed/personal-data';
import { exportReminders } from '#libs/reminders/personal-data';
import { chunksOf, distinct } from '#libs/runtime/collections';
import { listDevices } from '#libs/users/devices';
import { findPreferences } from '#libs/users/preferences';
import { type User, userViewOf } from '#libs/users/users';
import { eventsReaching, scanEvents } from './event-search.js';
import { identify, type Identity, ownSuppressions } from './identity.js';

const PAGE = 200;

async function* deliveryPages(db: Db, userId: string): AsyncGenerator<object[]> {
  for (let after: number | undefined = 0; after !== undefined;) {
    const page: (typeof deliveries.$inferSelect)[] = await db.orm
      .select()
      .from(deliveries)
      .where(and(eq(deliveries.userId, userId), gt(deliveries.id, after)))
      .orderBy(asc(deliveries.id))
      .limit(PAGE);
    yield page.map(deliveryViewOf);
    after = page[PAGE - 1]?.id;
  }
}

/** Other recipients are left out, and so is the data of an event that the person caused but did not receive. */
async function* eventPages(db: Db, person: Identity): AsyncGenerator<object[]> {
  const received = new Set(await eventsReaching(db, person.userId));
  const caused = await scanEvents(
    db,
    sql`case when ${person.mayAppearIn(sql`payload::text`, false)} then payload -> 'actor' ->> 'id' = ${person.userId} end`,
  );
  for (const ids of chunksOf(
    distinct([...received, ...caused]).sort((a, b) => a - b),
    PAGE,
  )) {
    const page = await db.orm
      .select()
      .from(events)
      .where(sql`id = any(${bigints(ids)})`)
      .orderBy(events.id);
    yield page.map(({ id, type, source, createdAt, recipients, payload }) => ({
      id: eventIds.format(id),
      type,
      source: source || null,
      createdAt,
      role: received.has(id) ? 'recipient' : 'actor',
      recipient: recipients?.find((recipient) => person.isRecipient(recipient)),
      actor: payload.actor,
      subject: payload.subject,
      data: received.has(id) ? payload.data : undefined,
    }));
  }
}

/** A message that was rendered with secrets stays in the sandbox. */
async function sandboxMessagesOf(db: Db, userId: string) {
  const { deliveryId, channel, address, content, createdAt } = sandboxMessages;
  const rows = await db.orm
    .select({ deliveryId, channel, to: address, content, createdAt })
    .from(sandboxMessages)
    .innerJoin(events, and(eq(events.id, sandboxMessages.eventId), eq(events.hasSecrets, false)))
    .where(eq(sandboxMessages.userId, userId))
    .orderBy(sandboxMessages.id);
  return rows.map((row) => ({ ...row, deliveryId: deliveryIds.format(row.deliveryId) }));
}

async function* listField(name: string, pages: AsyncIterable<object[]>): AsyncGenerator<string> {
  yield `,"${name}":[`;
  let separator = '';
  for await (const page of pages) {
    if (page.length === 0) continue;
    yield separator + JSON.stringify(page).slice(1, -1);
    separator = ',';
  }
  yield ']';
}

/** All that is held on a person, as pieces of one JSON object. Their history is read a page at a time. */
export async function* exportPerson(db: Db, user: User, now: Date): AsyncGenerator<string> {
  const person = await identify(db, user.id);
  const { items: inbox, ...feed } = await exportFeed(db, user.id);
  const records = {
    exportedAt: now,
    user: userViewOf(user),
    preferences: await findPreferences(db, user.id),
    devices: await listDevices(db, user.id),
    suppressions: (await db.orm.select().from(suppressions).where(ownSuppressions(person))).map((row) => ({
      ...row,
      category: row.category || null,
    })),
    inbox,
    ...feed,
    ...(await exportReminders(db, user.id)),
    expirables: await exportExpirables(db, user.id),
    sandboxMessages: await sandboxMessagesOf(db, user.id),
  };
  yield JSON.stringify(records).slice(0, -1);
  yield* listField('events', eventPages(db, person));
  yield* listField('deliveries', deliveryPages(db, user.id));
  yield '}';
}
