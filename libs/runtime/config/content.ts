import { locale } from '#libs/contracts/users';

export const contentConfig = {
  /** For recipients who have no language of their own. */
  defaultLocale: locale.optional(),
};
