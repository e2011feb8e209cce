import type { Reader } from '#libs/templates/render';
import type { Config } from './config-file.js';

/** The language and zone of a recipient who has none of their own. */
export const readerDefaults = (config: Config): Reader => ({
  locale: config.defaultLocale,
  timezone: config.defaultTimezone,
});
