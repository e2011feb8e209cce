// Where a profile keeps its addresses: in the fields that channels declare, and in the open `addresses` map.
import { type SQL, sql } from 'drizzle-orm';
import { z } from 'zod';
import type { AddressField, AddressMap } from '#libs/channels/common/address';
import { ADDRESSES, type ChannelName, MAPPED_ADDRESSES } from '#libs/channels/list';
import { shortText } from '#libs/platform/contracts/primitives';
import { invalidField } from '#libs/platform/contracts/problem';

const MAX_ADDRESSES = 20;

/** The addresses that have a field of their own. Stored hashes of guests depend on their order. */
export const ADDRESS_FIELDS = ADDRESSES.flatMap(({ stored, ...address }) =>
  stored ? [{ ...address, ...stored }] : [],
);
type FieldDeclaration = (typeof ADDRESS_FIELDS)[number];

/** An object with a value for each address field. */
export function byAddressField<Value>(valueOf: (address: FieldDeclaration) => Value) {
  const values = {} as Record<AddressField, Value>;
  for (const address of ADDRESS_FIELDS) values[address.field] = valueOf(address);
  return values;
}

/** A piece of SQL for each address field, separated by commas. */
export const addressFieldsSql = (textOf: (address: FieldDeclaration) => string) =>
  sql.raw(ADDRESS_FIELDS.map(textOf).join(', '));

/** The field that holds a channel's address. There is none for a name in the `addresses` map. */
export const fieldOfChannel = (name: string) => ADDRESS_FIELDS.find(({ channel }) => channel === name);

/** The declaration that an entry such as `wechat-shop` falls under, if its channel has an address for each app. */
export const perAppAddress = (name: string) =>
  ADDRESSES.find(({ channel, perApp }) => perApp && name.startsWith(`${channel}-`));

/** A user's address for a channel, from the table or subquery named `users`. */
export function storedAddress(channel: ChannelName): SQL {
  if (perAppAddress(`${channel}-`)) {
    // A subquery in place of this path would keep PostgreSQL from reading the users in parallel.
    const ofAnyApp = `$.keyvalue() ? (@.key == "${channel}" || @.key starts with "${channel}-").value`;
    return sql`jsonb_path_query_first(users.addresses, ${ofAnyApp}::jsonpath) #>> '{}'`;
  }
  const column = fieldOfChannel(channel)?.column;
  if (column) return sql.raw(`users.${column}`);
  const entries = MAPPED_ADDRESSES.filter((address) => address.channel === channel).map(
    ({ name }) => sql`users.addresses ->> ${name}::text`,
  );
  return sql`coalesce(${sql.join(entries, sql`, `)})`;
}

/** Why a name cannot be used in the `addresses` map, if it cannot. */
export function addressNameProblem(name: string): string | undefined {
  const own = ADDRESS_FIELDS.find(({ channel, field }) => name === channel || name === field);
  if (own) return `belongs in the field ${own.field}`;
  return /^[a-z][a-z\d_-]{0,39}$/.test(name)
    ? undefined
    : 'must be named with 1 to 40 small letters, digits, - or _, starting with a letter';
}

const TOO_MANY = `takes at most ${MAX_ADDRESSES} addresses`;

/** A change to the `addresses` map. An address that a channel declares must also pass that channel's schema. */
export const addressesPatch = z
  .record(z.string(), shortText.nullable())
  .superRefine((given, context) => {
    const entries = Object.entries(given);
    // One change may clear a full map and fill it again.
    if (entries.length > 2 * MAX_ADDRESSES || entries.filter(([, to]) => to !== null).length > MAX_ADDRESSES)
      return context.addIssue(TOO_MANY);
    for (const [name, address] of entries) {
      const schema =
        MAPPED_ADDRESSES.find((declared) => declared.name === name)?.schema ?? perAppAddress(name)?.schema;
      const parsed = address === null ? undefined : schema?.safeParse(address);
      const message = addressNameProblem(name) ?? parsed?.error?.issues[0]?.message;
      if (message) context.addIssue({ code: 'custom', path: [name], message });
      else if (parsed?.success) given[name] = parsed.data;
    }
  })
  .describe(`Up to ${MAX_ADDRESSES} further addresses, by channel. Merged name by name; null clears one.`);
type AddressesPatch = z.output<typeof addressesPatch>;

/** The map after a change. An empty one is null, so that a user who has none stores nothing. */
export function mergeAddresses(
  stored: AddressMap | null | undefined,
  patch: AddressesPatch | null | undefined,
): AddressMap | null {
  if (patch === undefined) return stored ?? null;
  if (patch === null) return null;
  const kept = Object.entries({ ...stored, ...patch }).filter(
    (entry): entry is [string, string] => entry[1] !== null,
  );
  return kept.length > 0 ? Object.fromEntries(kept) : null;
}

/** A change that is valid alone can still pass the limit together with the stored addresses. */
export const tooManyAddresses = (addresses: AddressMap | null) =>
  addresses && Object.keys(addresses).length > MAX_ADDRESSES
    ? invalidField('addresses', `${TOO_MANY}, with those that are stored; clear some with null`)
    : undefined;
