import { type SQL, sql } from 'drizzle-orm';
import { parsePhoneNumberFromString } from 'libphonenumber-js';
import { type Db, texts } from '#libs/db/database';
import { distinct, isPlainObject } from '#libs/runtime/collections';

export const ERASED = '[erased]';
const MIN_DISTINCTIVE_LENGTH = 8;
const MIN_NAME_LENGTH = 2;
/** A letter or digit of a script that puts spaces between words. */
const WORD = String.raw`[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}\d]`;

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
const inJson = (text: string) => JSON.stringify(text).slice(1, -1);
const asciiLowered = (text: string) => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
const anyOf = (options: string[]) =>
  options
    .toSorted((a, b) => b.length - a.length)
    .map(escaped)
    .join('|') || '(?!)';

function wholeWord(text: string): string {
  const edge = (side: string, guard: string) => (new RegExp(side, 'u').test(text) ? guard : '');
  return `${edge(`^${WORD}`, `(?<!${WORD})`)}${escaped(text)}${edge(`${WORD}$`, `(?!${WORD})`)}`;
}

/** A phone number is also written without its plus, or its country code. */
function spellingsOf(address: string): string[] {
  const national = /^\+\d+$/.test(address) ? parsePhoneNumberFromString(address)?.nationalNumber : undefined;
  return national ? [address, address.slice(1), national] : [address];
}

/** What tells one person in stored text. */
export class Identity {
  /** Text that can only mean them, wherever it stands. */
  private readonly marks: string[];
  private readonly markPattern: RegExp;
  private readonly names = new Set<string>();
  private namePattern = /(?!)/gu;

  /** @param addresses Their email addresses, phone numbers and device tokens. */
  constructor(
    readonly userId: string,
    readonly addresses: string[],
  ) {
    // An id such as 42 or admin is also a quantity or a word.
    const tellingId = /\D/.test(userId) && /[^\p{L} ]/u.test(userId) ? [userId] : [];
    const long = (mark: string) => mark.length >= MIN_DISTINCTIVE_LENGTH;
    this.marks = distinct([
      ...tellingId.filter(long),
      ...addresses.flatMap(spellingsOf).filter((mark) => long(mark) || mark.includes('@')),
    ]);
    this.markPattern = new RegExp(String.raw`(?<![\w-]|\w[.+])(?:${anyOf(this.marks)})(?![\w-]|\.\w)`, 'giu');
  }

  /** Names are shared, so they count only in records that are known to concern this person. */
  addNames(names: unknown[]): void {
    const before = this.names.size;
    for (const name of names)
      if (typeof name === 'string' && name.trim().length >= MIN_NAME_LENGTH && name !== ERASED)
        this.names.add(name.trim());
    if (this.names.size === before) return;
    this.namePattern = new RegExp(
      [...this.names]
        .sort((a, b) => b.length - a.length)
        .map(wholeWord)
        .join('|'),
      'gu',
    );
  }

  isId(value: unknown): boolean {
    return (typeof value === 'string' || typeof value === 'number') && String(value) === this.userId;
  }

  /** Whether a recipient is this person: by id, or as a guest at one of their addresses. */
  isRecipient(recipient: unknown): boolean {
    if (!isPlainObject(recipient)) return this.isId(recipient);
    if (recipient.id !== undefined) return this.isId(recipient.id);
    return [recipient.email, recipient.phone].some(
      (given) => typeof given === 'string' && this.addresses.includes(given.toLowerCase()),
    );
  }

  /** Whether a key such as `welcome-ann@example.com` was built from their details. */
  isPartOf(key: string, concernsThem: boolean): boolean {
    const pattern = concernsThem ? new RegExp(anyOf(this.marks), 'iu') : this.markPattern;
    return key.search(pattern) >= 0;
  }

  /** A quick first test of stored text or JSON. It passes all that `redact` would change, and some more. */
  mayAppearIn(text: SQL, withNames: boolean): SQL {
    const needles = [
      JSON.stringify(this.userId),
      ...[...this.marks, ...(withNames ? this.names : [])].flatMap((mark) => [mark, inJson(mark)]),
    ];
    const patterns = distinct(needles).map(
      (needle) => `%${asciiLowered(needle).replace(/[\\%_]/g, '\\$&')}%`,
    );
    const asNumber = /^\d+$/.test(this.userId)
      ? sql`or ${text} ~ ${String.raw`[:,[ ]${this.userId}[],}]`}`
      : sql``;
    return sql`(lower(${text} collate "C") like any(${texts(patterns)}) ${asNumber})`;
  }

  /** A JSON value with the person struck out of its text, and out of fields such as `userId`. */
  redact(value: unknown, withNames: boolean, key = ''): unknown {
    const namesUser = /user_?ids?$/i.test(key);
    if (Array.isArray(value))
      return value
        .filter((item) => !(namesUser && this.isId(item)))
        .map((item) => this.redact(item, withNames, key));
    if (namesUser && this.isId(value)) return null;
    if (isPlainObject(value)) {
      const fields = Object.entries(value).map(([name, inner]) => [
        name.replace(this.markPattern, ERASED),
        this.redact(inner, withNames, name),
      ]);
      return Object.fromEntries(fields);
    }
    if (typeof value !== 'string') return value;
    const unmarked = value.replace(this.markPattern, ERASED);
    return withNames ? unmarked.replace(this.namePattern, ERASED) : unmarked;
  }
}

/** Gathers what the directory and past deliveries know. An address that another user has too is left out. */
export async function identify(db: Db, userId: string): Promise<Identity> {
  const rows = await db.query<{ address: string }>(sql`
    select address from (
      select lower(unnest(array[email, phone])) as address from users where id = ${userId}
      union select lower(token) from devices where user_id = ${userId}
      union select lower(address) from deliveries where user_id = ${userId} and channel in ('email', 'sms', 'push')) known
    where address is not null and not exists (
      select from users where id <> ${userId}
        and ((email is not null and lower(email) = known.address) or phone = known.address) offset 0)`);
  const identity = new Identity(
    userId,
    rows.map(({ address }) => address),
  );
  const names = await db.query<{ name: string | null }>(sql`
    select unnest(array[name, wecom_id collate "default"]) as name from users where id = ${userId}
    union select profile ->> 'name' from deliveries where user_id = ${userId}`);
  identity.addNames(names.map(({ name }) => name));
  return identity;
}

/** Their entries in `suppressions`. */
export const ownSuppressions = ({ userId, addresses }: Identity) => sql`(channel, address) in (
  select channel, address from unnest(array['email', 'sms']) channel, unnest(${texts(addresses)}) address
  union all select 'wecom', lower(wecom_id) from users where id = ${userId})`;
