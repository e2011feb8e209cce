import { sql } from 'drizzle-orm';
import type { Hooks } from '#libs/pipeline/hooks';
import { addingExpiredItems } from './webhook-items.js';

export default {
  sending: { webhook: addingExpiredItems },
  // Retention must keep the dead letter of an open batch. Discarding it would count the batch's items as reported, and
  // only an operator may decide that.
  neededEvents: sql`select event_id from expiry_batches where closed_at is null and event_id is not null`,
} satisfies Hooks;
