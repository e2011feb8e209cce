import { sql } from 'drizzle-orm';
import { boolean, index, integer, json, pgTable, primaryKey, text, uniqueIndex } from 'drizzle-orm/pg-core';
import type { EventPayload } from '#libs/channels/common/event-payload';
import type { Acknowledger } from '#libs/pipeline/escalation/acknowledgement';
import { code, instant, instantNow, rowId, serialId } from '#libs/platform/db/columns';
import type { Recipient } from './routes.js';
import type { RoutingOutcome } from './view-schemas.js';

export const events = pgTable(
  'events',
  {
    id: serialId(),
    createdAt: instantNow(),
    type: code().notNull(),
    /** Empty instead of null when the publisher named none, so that the unique index below still applies. */
    source: code().notNull(),
    tenant: code(),
    /** For an event that has a tenant, in the form that `storedKeyOf` gives. */
    idempotencyKey: code(),
    /** Tells a repeated request from a different one with the same idempotency key. */
    fingerprint: text(),
    subjectId: code(),
    cancelKey: code(),
    traceId: code().notNull(),
    recipients: json().$type<Recipient[]>(),
    recipientIds: text().array(),
    payload: json().notNull().$type<EventPayload>(),
    hasSecrets: boolean().notNull().default(false),
    sendAt: instant(),
    expiresAt: instant(),
    cancelledAt: instant(),
    /** Workflows that were cancelled for this event, while any others go on. */
    cancelledFor: text().array(),
    /** While set, its fan-out waits and its deliveries are held. */
    pausedAt: instant(),
    acknowledgedAt: instant(),
    acknowledgedBy: json().$type<Acknowledger>(),
  },
  (table) => [
    uniqueIndex('events_by_key')
      .on(table.idempotencyKey, table.source)
      .where(sql`idempotency_key is not null`),
    index('events_by_type').on(table.type, table.id),
    index('events_by_trace').on(table.traceId),
    index('events_by_tenant')
      .on(table.tenant, table.id)
      .where(sql`tenant is not null`),
    index('events_by_subject')
      .on(table.subjectId)
      .where(sql`subject_id is not null`),
    index('events_by_cancel_key')
      .on(table.cancelKey)
      .where(sql`cancel_key is not null`),
    index('events_by_recipient')
      .using('gin', table.recipientIds)
      .where(sql`recipient_ids is not null`),
  ],
);

/** Why a workflow made no delivery for an event. Successful routing gets no row, because the deliveries show it. */
export const routingNotes = pgTable(
  'routing_notes',
  {
    eventId: rowId().notNull(),
    /** Empty when the note is about the whole event. */
    workflow: code().notNull(),
    version: integer(),
    outcome: text().notNull().$type<RoutingOutcome>(),
    detail: text(),
  },
  (table) => [primaryKey({ columns: [table.eventId, table.workflow] })],
);

export const eventSecrets = pgTable('event_secrets', {
  eventId: rowId().primaryKey(),
  sealed: text().notNull(),
  /**
   * False until routing has finished. Before that, having no pending deliveries does not mean that the event is done.
   */
  routed: boolean().notNull().default(false),
});
