import type { Entries } from './batching.js';
import type { KeyRoutes, OperationId, UserRoutes } from './contracts.js';
import { fixedCredentials } from './credentials.js';
import type { AnyEvents, Declared, EventTypes } from './event-types.js';
import { operation } from './operations.js';
import { ROUTE_TABLE } from './route-table.js';
import type { Id, InputOf, RouteFunction } from './signatures.js';
import { type CallOptions, type ConnectionOptions, Transport } from './transport.js';

export interface BelfryOptions extends ConnectionOptions {
  /** An API key. It belongs on a server: an app uses `BelfryUser`. */
  key: string | undefined;
}

type Functions = { [Name in keyof KeyRoutes]: RouteFunction<KeyRoutes[Name]> } & {
  [Name in keyof UserRoutes]: RouteFunction<UserRoutes[Name], [userId: Id]>;
};

export type EventInput<Events = AnyEvents> = Declared<Events, InputOf<KeyRoutes['publishEvent']['body']>>;
export type ReminderInput<Events = AnyEvents> = Declared<Events, InputOf<KeyRoutes['putReminder']['body']>>;

/** The functions that name an event's type. */
interface EventFunctions<Events> {
  publishEvent: (event: EventInput<Events>, options?: CallOptions) => ReturnType<Functions['publishEvent']>;
  publishEvents: (
    events: Entries<EventInput<Events>>,
    options?: CallOptions,
  ) => ReturnType<Functions['publishEvents']>;
  putReminder: (
    id: Id,
    reminder: ReminderInput<Events>,
    options?: CallOptions,
  ) => ReturnType<Functions['putReminder']>;
  putReminders: (
    reminders: Entries<ReminderInput<Events> & { id: Id }>,
    options?: CallOptions,
  ) => ReturnType<Functions['putReminders']>;
}

/** Every route that takes a key, as a function named by its operation id in the reference. */
export type Belfry<Events = AnyEvents> = Omit<Functions, keyof EventFunctions<Events>> &
  EventFunctions<Events>;

export const Belfry = class Belfry {
  constructor({ key, ...options }: BelfryOptions) {
    const transport = new Transport(options, fixedCredentials('key', key));
    for (const id of Object.keys(ROUTE_TABLE) as OperationId[])
      if (!ROUTE_TABLE[id].path.startsWith('/v1/me/'))
        Object.assign(this, { [id]: operation(transport, id) });
  }
} as new <Events extends EventTypes<Events> = AnyEvents>(options: BelfryOptions) => Belfry<Events>;
