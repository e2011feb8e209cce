import { z } from 'zod';
import { apiAddress, credential } from '#libs/pipeline/sender/provider';
import { appOption } from '../../app-option.js';

export const options = z.strictObject({
  appKey: credential.describe("The app's AppKey."),
  masterSecret: credential.describe("The app's MasterSecret."),
  app: appOption,
  baseUrl: apiAddress.default('https://api.push.oppomobile.com'),
});
export type OppoOptions = z.output<typeof options>;
