import { createPrivateKey } from 'node:crypto';
import { z } from 'zod';
import { readPemFile } from '#libs/platform/runtime/pem';

const MIN_KEY_BITS = 1024;
const dnsName = z.string().regex(/^[\w-]+(\.[\w-]+)*$/, 'must be a DNS name');

function readKey(given: string): { pem: string } | { fault: string } {
  let pem: string;
  try {
    // An environment file often holds a key on one line, with \n for its breaks.
    pem = given.includes('-----BEGIN') ? given.replaceAll('\\n', '\n') : readPemFile(given);
  } catch {
    return { fault: 'must be a private key in PEM form, or the path of a readable file that holds one' };
  }
  try {
    const key = createPrivateKey(pem.trim().replace(/^[ \t]+/gm, ''));
    if (key.asymmetricKeyType !== 'rsa' || (key.asymmetricKeyDetails?.modulusLength ?? 0) < MIN_KEY_BITS)
      return { fault: `must be an RSA key of at least ${MIN_KEY_BITS} bits` };
    return { pem: key.export({ type: 'pkcs8', format: 'pem' }).toString() };
  } catch {
    return { fault: 'must be a private key in PEM form, with no passphrase' };
  }
}

/** The key is checked at start, because nodemailer sends unsigned when it cannot use one. */
export const dkimOptions = {
  dkimSelector: dnsName
    .optional()
    .describe('The selector. The public key must be at `<selector>._domainkey.<domain>`.'),
  dkimDomain: dnsName.optional().describe("The signing domain. By default it is that of the relay's sender."),
  dkimPrivateKey: z
    .string()
    .transform((given, context) => {
      const key = readKey(given);
      if ('pem' in key) return key.pem;
      context.addIssue(key.fault);
      return z.NEVER;
    })
    .optional()
    .describe("An RSA key in PEM form, or its file's path."),
};
type DkimOptions = z.output<z.ZodObject<typeof dkimOptions>> & { from?: unknown };

export function requireWholeDkim(options: DkimOptions, context: z.RefinementCtx): void {
  const { dkimSelector, dkimDomain, dkimPrivateKey, from } = options;
  if ((dkimSelector ?? dkimDomain ?? dkimPrivateKey) === undefined) return;
  for (const [name, value] of Object.entries({
    dkimSelector,
    dkimPrivateKey,
    dkimDomain: dkimDomain ?? from,
  }))
    if (value === undefined)
      context.addIssue({ code: 'custom', path: [name], message: 'is required for DKIM' });
}

export const dkimOf = ({ dkimSelector, dkimDomain, dkimPrivateKey }: DkimOptions, sendersDomain: string) =>
  dkimSelector && dkimPrivateKey
    ? { domainName: dkimDomain ?? sendersDomain, keySelector: dkimSelector, privateKey: dkimPrivateKey }
    : undefined;
