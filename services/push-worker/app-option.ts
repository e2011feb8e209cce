import { settingName } from '#libs/platform/contracts/primitives';

export const appOption = settingName
  .optional()
  .describe('The provider serves the devices with this `app`, or those with none if it is not set.');
