import { type SQL, sql } from 'drizzle-orm';
import { durationMs } from '#libs/contracts/durations';
import type { StatStep } from '#libs/contracts/stats';
import { discardDeadLetters } from '#libs/deliveries/dead-letters';
import { pruneFirings } from '#libs/reminders/history';
import type { Config } from '#libs/runtime/config-file';
import { STEP_KEPT, stepSeconds } from '../stats/roll-ups.js';
import { pruneHistory, pruneWorkflowVersions } from './history.js';
import { DELETE_PAGE, deleteWhere, inPages, type Pass } from './pass.js';

export interface Rule {
  name: string;
  tables: string[];
  /** A duration, or `forever`. */
  keptFor: string;
  /** Gives how many it removed. */
  prune(this: void, pass: Pass, cutoff: Date): Promise<number>;
}

const byAge = (table: string, time: SQL, keptFor: string): Rule => ({
  name: table,
  tables: [table],
  keptFor,
  prune: (pass, cutoff) => deleteWhere(pass, table, sql`${time} < ${cutoff}`),
});

const rollUpsAt = (step: StatStep, keptFor: string): Rule => ({
  name: `roll-ups of ${step}`,
  tables: ['roll_ups'],
  keptFor,
  prune: (pass, cutoff) =>
    deleteWhere(
      pass,
      'roll_ups',
      sql`step_seconds = ${stepSeconds(step)} and at < ${new Date(cutoff.getTime() - durationMs(step))}`,
    ),
});

/** Discarding a batch of expired items counts them as reported, which only a person may decide. */
const NOT_AN_EXPIRY_BATCH = sql`delivery_id not in (
  select id from deliveries where event_id = any(array(select event_id from expiry_batches where closed_at is null)))`;

export const retentionRules = (kept: Config['retention']): Rule[] => [
  byAge('sandbox_messages', sql`created_at`, kept.sandbox),
  byAge('alerts', sql`cleared_at`, kept.alerts),
  byAge('operator_actions', sql`at`, kept.actions),
  byAge('database_samples', sql`at`, '2d'),
  byAge('processes', sql`seen_at`, '1d'),
  ...Object.entries({ ...STEP_KEPT, '1d': kept.stats }).map(([step, keptFor]) =>
    rollUpsAt(step as StatStep, keptFor),
  ),
  {
    name: 'firings',
    tables: ['reminder_firings'],
    keptFor: kept.firings,
    prune: (pass, cutoff) => inPages(pass, DELETE_PAGE, (limit) => pruneFirings(pass.db, cutoff, limit)),
  },
  {
    name: 'dead letters',
    tables: ['dead_letters'],
    keptFor: kept.deadLetters,
    // The delivery then says what became of it, and ages out as history does.
    prune: ({ db }, until) =>
      discardDeadLetters(db, { filter: { until }, dryRun: false }, NOT_AN_EXPIRY_BATCH),
  },
  {
    name: 'events',
    tables: [
      'events',
      'deliveries',
      'routing_notes',
      'event_secrets',
      'broadcasts',
      'broadcast_counts',
      'attachments',
    ],
    keptFor: kept.history,
    prune: pruneHistory,
  },
  {
    name: 'workflow versions',
    tables: ['workflow_versions'],
    keptFor: kept.workflowVersions,
    prune: pruneWorkflowVersions,
  },
];

/** Every other table, under the reason why it needs no rule here. A test fails for a table that is in neither. */
export const TABLES_WITHOUT_RULE: Record<string, string[]> = {
  'pending work, deleted as it is done': [
    'backlog',
    'batches',
    'digests',
    'holds',
    'late_warnings',
    'tallies',
  ],
  'aged out by the service that writes it': [
    ...['throttles', 'user_tokens', 'absences'],
    ...['inbox_items', 'inbox_entries', 'inbox_removals', 'notices', 'notice_recipients', 'notice_receipts'],
    ...['chat_messages', 'chat_lines', 'chats'],
    ...['expirables', 'expiry_sweeps', 'expiry_batches'],
  ],
  "a caller's own records, kept until the caller deletes them": [
    ...['users', 'devices', 'topic_members', 'suppressions', 'inbox_states', 'chat_blocks'],
    ...['reminders', 'reminder_timers', 'reminder_users', 'tasks', 'ended_groups'],
  ],
  'settings and state, with a row for each thing that is configured': [
    ...['installation', 'belfry_migrations', 'api_keys', 'turns', 'queue_pauses'],
    ...[
      'workflows',
      'categories',
      'layouts',
      'policy_defaults',
      'calendars',
      'scheduler_heartbeat',
      'notice_clock',
    ],
    ...['endpoints', 'providers', 'circuits', 'rate_buckets', 'expirable_kinds', 'expiry_horizons'],
  ],
};
