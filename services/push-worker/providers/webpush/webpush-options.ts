import { z } from 'zod';
import { allowedNetworks } from '#libs/platform/service/allowed-networks';
import { appOption } from '../../app-option.js';
import { publicKeyOf } from './vapid-keys.js';

export const options = z
  .strictObject({
    privateKey: z
      .string()
      .refine(
        publicKeyOf,
        'must be a P-256 private key in base64url; make one with: belfry providers webpush-keys',
      )
      .describe('The private key in base64url, as other Web Push libraries write it. It cannot be a file.'),
    publicKey: z
      .string()
      .optional()
      .describe('The public key. If you give it, Belfry checks it against the private key.'),
    // Apple refuses a contact at localhost.
    subject: z
      .string()
      .regex(
        /^(mailto:[^\s@]+@|https:\/\/)[\w-]+(\.[\w-]+)+\S*$/,
        'must be a contact such as mailto:ops@example.com or https://example.com',
      )
      .describe('A `mailto:` or `https:` contact for the push services.'),
    allowNetworks: allowedNetworks
      .optional()
      .describe('Address ranges such as `10.1.0.0/16`, for a push service of your own.'),
    app: appOption,
  })
  .refine(
    ({ privateKey, publicKey }) => {
      const derived = publicKeyOf(privateKey);
      return !publicKey || !derived || derived === publicKey.replace(/=$/, '');
    },
    { path: ['publicKey'], error: 'does not belong to the private key' },
  );
export type WebPushOptions = z.output<typeof options>;
