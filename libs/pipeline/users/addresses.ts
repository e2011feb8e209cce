import { domainToASCII, domainToUnicode } from 'node:url';
import { type SQL, sql } from 'drizzle-orm';
import { needsQuotes, tidyEmail } from '#libs/platform/contracts/email-addresses';
import { withoutMexicanMobileDigit } from '#libs/platform/contracts/phones';
import { texts } from '#libs/platform/db/database';
import { hasNonAscii, withoutInvisibleSql } from '#libs/platform/db/invisible';
import { distinct } from '#libs/platform/runtime/collections';
import { addressValues } from './tables.js';

/** Nearly every address has none of these, and so has just one spelling in lower case. */
const HAS_OTHER_SPELLINGS = /[^!#-~]|xn--|^\.|\.[.@]|^\+521/;

/**
 * Every way in which the same mailbox or phone may be stored, in lower case: an international domain in Unicode
 * or Punycode, and the part before the @ with or without quotes. The first is the same for all of them.
 */
export function spellingsOf(address: string): [string, ...string[]] {
  const given = address.toLowerCase();
  if (!HAS_OTHER_SPELLINGS.test(given)) return [given];
  const tidy = tidyEmail(given);
  const at = tidy.lastIndexOf('@');
  if (at < 0) return [withoutMexicanMobileDigit(given), given];
  const bare = tidy.slice(0, at).replace(/^"(.*)"$/, '$1');
  const domain = tidy.slice(at + 1);
  const ascii = domainToASCII(domain) || domain;
  const domains = [ascii, domainToUnicode(ascii) || domain, domain];
  const localParts = needsQuotes(bare) ? [bare, `"${bare}"`] : [bare];
  const spellings = localParts.flatMap((localPart) => domains.map((name) => `${localPart}@${name}`));
  // Files saved on a Mac write an accent as a character of its own.
  const decomposed = spellings.map((spelling) => spelling.normalize('NFD'));
  return [`${bare}@${ascii}`, ...distinct([...spellings, ...decomposed, given]).slice(1)];
}

/** Equal for two addresses exactly when they reach the same mailbox or phone. */
export const addressKey = (address: string) => spellingsOf(address)[0];

/** A condition that holds for any spelling, also of a value that was stored with invisible characters in it. */
function isSpellingOf(column: SQL, lowered: SQL, spellings: string[]): SQL {
  const list = texts(spellings);
  return sql`(${lowered} = any(${list}) or (${hasNonAscii(column)} and ${withoutInvisibleSql(lowered)} = any(${list})))`;
}

/** A condition over `suppressions`. */
export const suppressesAny = (addresses: string[]) =>
  isSpellingOf(sql`address`, sql`address`, addresses.flatMap(spellingsOf));

/**
 * In these columns PostgreSQL's `lower` changes only ASCII letters, so this adds a spelling that keeps the other
 * capitals.
 */
export const storedSpellingsOf = (address: string) =>
  distinct([...spellingsOf(address), address.replace(/[A-Z]/g, (letter) => letter.toLowerCase())]);

/** A condition over `users`: whether any entry of their `addresses` map is one of these lower-case spellings. */
export function hasFurtherAddress(spellings: string[]): SQL {
  const lists = texts(spellings.map((spelling) => JSON.stringify([spelling])));
  return sql`(addresses is not null and ${addressValues(sql`addresses`)} @> any(${lists}::jsonb[]))`;
}

/**
 * A condition over `users`. Under a `limit`, put it in a materialized query. PostgreSQL guesses that one user in 200
 * matches, and would read them all in the hope of an early match.
 */
export const hasEmail = (address: string) =>
  sql`(email is not null and ${isSpellingOf(sql`email`, sql`lower(email)`, storedSpellingsOf(address))})`;
