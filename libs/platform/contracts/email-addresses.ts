import { z } from 'zod';

// Matches one side of the @. It allows no character that could start a name, a list or a comment, even inside quotes,
// because those could add a recipient.
const PART = String.raw`[^\s\p{Cc}@,;:<>()[\]\\"]+`;
const MAILBOX = new RegExp(`^(?:${PART}|"${PART}")@${PART}$`, 'u');
const INVISIBLE = /[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;

/** Drops the characters that show as nothing, which come along when text is copied from a page or a chat. */
export const withoutInvisible = (text: string) => text.replace(INVISIBLE, '');

/** Whether the part before the @ has a dot where the standard allows one only inside quotes. */
export const needsQuotes = (localPart: string) => /^\.|\.\.|\.$/.test(localPart);

const isPlainAddress = (text: string) => /^[!#-~]*$/.test(text);

/** An address as it is stored and sent to. It stays as it was typed, apart from stray characters around or in it. */
export function tidyEmail(text: string): string {
  if (isPlainAddress(text)) return text;
  return withoutInvisible(text)
    .normalize('NFC')
    .trim()
    .replace(/^([^@]*)＠([^@]*)$/, '$1@$2')
    .replace(/^"([^"]+)"(?=@)/, (quoted, localPart: string) => (needsQuotes(localPart) ? quoted : localPart));
}

// The pattern is checked after tidying, so the OpenAPI document does not publish it as a rule for requests.
export const emailAddress = z
  .string()
  .overwrite(tidyEmail)
  .max(254)
  .refine((text) => MAILBOX.test(text), 'must be one email address');
