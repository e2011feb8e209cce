import { z } from 'zod';
import { apiAddress, credential } from '#libs/pipeline/sender/provider';
import { appOption } from '../../app-option.js';

export const options = z.strictObject({
  appId: credential
    .pipe(z.string().regex(/^\d{1,15}$/, "must be the app's id, a number"))
    .describe("The app's id."),
  appKey: credential.describe("The app's key."),
  appSecret: credential.describe("The app's secret."),
  mode: z
    .enum(['production', 'test'])
    .default('production')
    .describe('Use `test` for the test phones of an app that is under review.'),
  app: appOption,
  baseUrl: apiAddress.default('https://api-push.vivo.com.cn'),
});
export type VivoOptions = z.output<typeof options>;
