import { isSupportedCountry } from 'libphonenumber-js';
import { z } from 'zod';

const country = z
  .string()
  .toUpperCase()
  .refine(isSupportedCountry, 'must be a two-letter country code such as CN');

/** A list, or from the environment `US,CA`. */
export const countries = z.preprocess(
  (value) => (typeof value === 'string' ? value.split(/[\s,]+/).filter(Boolean) : value),
  z.array(country).min(1),
) as z.ZodType<string[]>;
