import type { Reader } from '#libs/templates/render';

export interface ReaderConfig {
  defaultLocale?: string | undefined;
  defaultTimezone?: string | undefined;
}

/** The language and zone of a recipient who has none of their own. */
export const readerDefaults = (config: ReaderConfig): Reader => ({
  locale: config.defaultLocale,
  timezone: config.defaultTimezone,
});
