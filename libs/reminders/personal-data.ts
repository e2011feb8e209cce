import { and, eq, getTableColumns, sql } from 'drizzle-orm';
import type { Db } from '#libs/db/database';
import { reminders, reminderTimers, reminderUsers, tasks } from '#libs/db/schema/reminders';
import { idOf, overridesWithout, recipientNamed, sharingRecipients } from './definitions.js';
import { removeReminders } from './stopping.js';
import { lockTimers, SHARED } from './timers.js';

const remindersNaming = (db: Db, userId: string) =>
  db.orm
    .select(getTableColumns(reminders))
    .from(reminders)
    .where(sql`id in (select reminder_id from reminder_users where user_id = ${userId})`)
    .orderBy(reminders.id);

/** Deletes the person's tasks and own reminders, and takes them out of those that they share. */
export async function eraseFromReminders(tx: Db, userId: string): Promise<void> {
  await tx.orm.delete(tasks).where(eq(tasks.userId, userId));
  const emptied: number[] = [];
  for (const { id, definition: old } of await remindersNaming(tx, userId).for('update')) {
    const recipients = old.recipients?.filter((recipient) => idOf(recipient) !== userId);
    if (recipients?.length === 0) {
      emptied.push(id);
      continue;
    }
    const definition = { ...old, recipients, overrides: overridesWithout(old, userId) };
    const unused = !definition.audience && sharingRecipients(definition).length === 0 ? SHARED : userId;
    await lockTimers(tx, [id]);
    await tx.orm.update(reminders).set({ definition }).where(eq(reminders.id, id));
    await tx.orm
      .delete(reminderTimers)
      .where(and(eq(reminderTimers.reminderId, id), sql`user_id in (${userId}, ${unused})`));
  }
  await removeReminders(tx, emptied);
  await tx.orm.delete(reminderUsers).where(eq(reminderUsers.userId, userId));
  await tx.query(sql`delete from reminder_firings where user_id = ${userId} and user_id <> ''`);
}

/** The person's tasks, and the reminders that name them, without the other people in those. */
export async function exportReminders(db: Db, userId: string) {
  const own = await db.orm.select().from(tasks).where(eq(tasks.userId, userId)).orderBy(tasks.id);
  const named = await remindersNaming(db, userId);
  return {
    tasks: own.map(({ id: _, key, ...task }) => ({ id: key, ...task })),
    reminders: named
      .filter(({ taskId }) => taskId === 0)
      .map(({ key, definition, paused, createdAt }) => {
        const { type, subject, data, schedule, overrides } = definition;
        const override = overrides && Object.hasOwn(overrides, userId) ? overrides[userId] : undefined;
        const recipient = recipientNamed(definition, userId);
        return { id: key, type, recipient, subject, data, schedule, override, paused, createdAt };
      }),
  };
}
