import { timeZone } from '#libs/contracts/primitives';

export const policyConfig = {
  /** For the quiet hours and the digest schedules of a user who has no zone. */
  defaultTimezone: timeZone.default('UTC'),
};
