import { z } from 'zod';
import { apiAddress, credential } from '#libs/pipeline/sender/provider';
import { appOption } from '../../app-option.js';

export const options = z.strictObject({
  appId: credential
    .pipe(z.string().regex(/^\d{1,15}$/, "must be the app's id, a number"))
    .describe("The app's id."),
  clientId: credential.describe("The id of the app's OAuth 2.0 client."),
  clientSecret: credential.describe("That client's secret."),
  launcherClass: z
    .string()
    .regex(/^[\w.$]+$/, 'must be a class name such as com.example.shop.MainActivity')
    .optional()
    .describe("The app's launcher activity. With it, Honor sets the badge."),
  app: appOption,
  baseUrl: apiAddress.optional(),
});
export type HonorOptions = z.output<typeof options>;
