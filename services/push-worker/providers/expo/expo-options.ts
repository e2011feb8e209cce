import { z } from 'zod';
import { apiAddress, credential } from '#libs/pipeline/sender/provider';
import { durationBetween } from '#libs/platform/contracts/primitives';
import { appOption } from '../../app-option.js';

export const options = z.strictObject({
  accessToken: credential
    .optional()
    .describe(
      "An access token from the account's settings. In the configuration file it is optional, unless the project has enhanced push security.",
    ),
  receiptsAfter: durationBetween('1s', '1h')
    .default('1m')
    .describe('How long after a send Belfry first asks for its receipt.'),
  app: appOption,
  baseUrl: apiAddress.default('https://exp.host'),
});
export type ExpoOptions = z.output<typeof options>;
