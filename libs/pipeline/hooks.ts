// The points at which a feature can take part in the pipeline's work. The pipeline calls them, and imports no feature.
import type { SQL } from 'drizzle-orm';
import type { ChannelName } from '#libs/channels/list';
import { type AudienceHook, installAudienceHook } from '#libs/pipeline/events/audience-hook';
import { installTenantHook, type TenantHook } from '#libs/pipeline/events/tenant-hook';
import type { Candidate } from '#libs/pipeline/sender/candidate';
import type { Db } from '#libs/platform/db/database';
import type { Signals } from '#libs/platform/queue/signals';
import type { WorkdayCalendar } from '#libs/platform/schedule/workday-calendar';

/** What one workflow made of one event for one user. */
export interface NotificationRef {
  userId: string;
  eventId: number;
  workflow: string;
}

/** Adds a feature's own data to the messages of one channel, just before they are sent. */
export interface SendHook {
  /** How many deliveries from the front of a group to prepare and send together. By default, all of them. */
  groupSize?(group: Candidate[]): number;
  /** Reads what the whole group needs. */
  prepare(db: Db, group: Candidate[]): Promise<void>;
  /** Gives fields to add to one delivery's rendered content. */
  addedContent?(delivery: Candidate): object | undefined;
}

/** Lets a cancellation with `withdraw` remove what users can still see. */
export interface WithdrawalHook {
  /** The events for which this workflow, or one version of it, has left something to withdraw. */
  eventsOf(db: Db, workflow: string, version: number | undefined): Promise<number[]>;
  /** Withdraws what the events left, or only what one workflow made of them. Gives how many items that touched. */
  withdraw(db: Db, eventIds: number[], workflow?: string): Promise<number>;
}

/** Lets a later delivery replace one that quiet hours have held, so that the person does not get both. */
export interface SupersedingHook {
  /** Whether a later delivery could replace this one. */
  appliesTo(this: void, delivery: Candidate): boolean;
  /** Called when the hold ends. Gives a `detail` for each delivery that has been replaced, by its id. */
  findSuperseded(db: Db, held: Candidate[]): Promise<Map<number, string>>;
}

export interface Hooks {
  /** Sends the events that have an `audience`. Only one feature can. The pipeline reads it with `audienceHook()`. */
  audience?: AudienceHook;
  /** Keeps the tenants that events name. Only one feature can. */
  tenants?: TenantHook;
  withdrawal?: WithdrawalHook;
  superseding?: SupersedingHook;
  /** Runs in the transaction that takes users out of tenants. */
  afterTenantsLeft?: (tx: Db, memberships: { tenant: string; userId: string }[]) => Promise<unknown>;
  /** Runs in the transaction that sets a tenant's time zone. */
  afterTenantZoneChanged?: (tx: Db, tenant: string, zone: string) => Promise<void>;
  /** Runs in the transaction that resumes a workflow on another version. */
  afterWorkflowMoved?(this: void, tx: Db, workflow: string, version: number): Promise<void>;
  /** The workday calendars with these keys. A key that names none is left out. */
  loadCalendars?(
    this: void,
    db: Db,
    keys: (string | undefined)[],
  ): Promise<ReadonlyMap<string, WorkdayCalendar>>;
  /** Names some of the feature's things that use a layout, which then cannot be deleted. */
  layoutUsers?(this: void, db: Db, key: string): Promise<{ kind: string; names: string[] }>;
  /** A query that finds a row if the user has read `notification`, which has the fields of a `NotificationRef`. */
  isRead?: SQL;
  /** A query for the `action`, `label` and `at` of each pressed button of `delivery`, a row of `deliveries`. */
  presses?: SQL;
  /** The workflows for which `isRead` can be true. Only they may use `unless: read`. */
  readable?: { withStepOn: ChannelName } | { handling: string };
  /** Runs in the transaction that set, changed or cleared these users' time zones, after it has written them. */
  afterZonesChanged?(this: void, tx: Db, userIds: string[]): Promise<void>;
  /** Runs when these users have joined or left a topic. */
  afterTopicsChanged?(this: void, db: Db, userIds: Iterable<string>): void;
  /** Called once by the worker of each channel that it names. */
  sending?: Partial<Record<ChannelName, (signals: Signals) => SendHook>>;
  /**
   * A query for the ids of events that the feature still needs, none of them null. Retention keeps them and their
   * dead letters.
   */
  neededEvents?: SQL;
  /** A query for the time when the feature's oldest unfinished work falls due, for `/readyz`. */
  firstDue?: SQL;
}

let installed: readonly Hooks[] = [];

/** Called once, before any service starts. */
export function installHooks(hooks: readonly Hooks[]): void {
  installed = hooks;
  installAudienceHook(hooks.find(({ audience }) => audience)?.audience);
  installTenantHook(hooks.find(({ tenants }) => tenants)?.tenants);
}

/** Each feature's hook of that name, in the order of the list of features. */
export const hooksFor = <Name extends keyof Hooks>(name: Name) =>
  installed.flatMap((hooks) => (hooks[name] ? [hooks[name]] : []));
