import { type CountryCode, isSupportedCountry, parsePhoneNumberFromString } from 'libphonenumber-js/max';
import { z } from 'zod';
import { readPlainPhone } from './plain-phones.js';

export type PhoneRegion = CountryCode;

export const phoneRegion = z
  .string()
  .toUpperCase()
  .refine(isSupportedCountry, 'must be a two-letter country code such as CN, US or GB');

/** The number in E.164 form, or why there is none. */
export type PhoneReading = { number: string; cause?: undefined } | { number?: undefined; cause: string };

/** Drops what copying, Chinese keyboards and programs that take a number for a decimal leave around it. */
const tidy = (text: string) =>
  text
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .trim()
    .replace(/^tel: ?/i, '')
    .replace(/^\(\s*\+/, '+(')
    .replace(/^(\+?\d{7,})[.,]0{1,2}$/, '$1');

function readNational(text: string, region: PhoneRegion | undefined): PhoneReading {
  const parsed = region && parsePhoneNumberFromString(text, { defaultCountry: region, extract: false });
  // The region is an assumption, so the number has to fit its plan and not merely be long enough.
  if (parsed?.isValid() && !parsed.ext) return { number: parsed.number };
  if (text.startsWith('00')) return readInternational(`+${text.slice(2)}`);
  return {
    cause: region
      ? `is not a phone number in ${region}; write a foreign one with its country code, such as +14155550123`
      : 'has no country code; add one, as in +14155550123, or set a default region',
  };
}

function readInternational(text: string): PhoneReading {
  const parsed = parsePhoneNumberFromString(text, { extract: false });
  if (parsed?.ext) return { cause: 'has an extension, which no message can reach' };
  return parsed?.isPossible() ? { number: parsed.number } : { cause: 'is not a phone number' };
}

/** Reads one number as people type it. `region` is the country of one that has no country code. */
export function readPhone(typed: string, region?: PhoneRegion): PhoneReading {
  const number = readPlainPhone(typed, region);
  if (number) return { number };
  const text = tidy(typed);
  if (!/\d/.test(text)) return { cause: 'is not a phone number' };
  return text.startsWith('+') ? readInternational(text) : readNational(text, region);
}
