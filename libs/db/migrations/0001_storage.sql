-- A delivery is rewritten twice on its way out. Room in its own page keeps those updates away from the indexes.
ALTER TABLE "deliveries" SET (fillfactor = 45);--> statement-breakpoint
-- Rows in these tables live for moments, so they are vacuumed by the count of dead rows, whatever their size.
ALTER TABLE "backlog" SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000, autovacuum_vacuum_cost_delay = 0);--> statement-breakpoint
ALTER TABLE "batches" SET (fillfactor = 50, autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000, autovacuum_vacuum_cost_delay = 0);
--> statement-breakpoint
-- Lets support find a guest by address. Only deliveries whose event gave an address inline have an entry.
CREATE INDEX "deliveries_by_inline_address" ON "deliveries"
  (lower(profile ->> case channel when 'email' then 'email' when 'sms' then 'phone' else 'wecomId' end))
  WHERE profile IS NOT NULL;--> statement-breakpoint
ALTER TABLE IF EXISTS "tallies" SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000, autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);--> statement-breakpoint
ALTER TABLE IF EXISTS "roll_ups" SET (fillfactor = 80);
