import { BlockList, isIP } from 'node:net';
import { z } from 'zod';
import { fieldErrorsOf } from '#libs/platform/contracts/validation';
import { type Environment, refuseVariables } from './environment.js';

export interface ProxySettings {
  /** The proxy for `http:` addresses. */
  http?: URL | undefined;
  /** The proxy for `https:` addresses. */
  https?: URL | undefined;
  /** The entries of `NO_PROXY`, in lower case. */
  except: string[];
}

function isWellEncoded(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}

/** Other programs take a proxy without a scheme, such as `proxy.example.com:3128`, so Belfry does too. */
export const proxyUrl = z
  .string()
  .transform((text) => (text.includes('://') ? text : `http://${text}`))
  .pipe(z.url({ protocol: /^https?$/, error: 'must be a URL such as http://proxy.example.com:3128' }))
  .refine(isWellEncoded, 'must have a % in its password written as %25')
  .transform((text) => new URL(text));

export const switchVariable = z.object({
  BELFRY_USE_PROXY: z
    .stringbool({ error: 'must be true or false' })
    .default(false)
    .describe(
      'Makes providers, webhooks and calendar mirrors [follow `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`](docs/reference/providers.md#through-a-proxy).',
    ),
});
export const addressVariables = z
  .object({
    HTTPS_PROXY: proxyUrl
      .optional()
      .describe(
        'The proxy through which `https` requests are tunnelled. It is itself an `http` or `https` address.',
      ),
    HTTP_PROXY: proxyUrl
      .optional()
      .describe('The proxy for `http` addresses, which are otherwise reached directly.'),
    NO_PROXY: z
      .string()
      .default('')
      .describe(
        'The hosts to reach directly: domains with their subdomains, IP addresses and ranges, each with an optional port, or `*`.',
      ),
  })
  .refine(({ HTTPS_PROXY, HTTP_PROXY }) => HTTPS_PROXY ?? HTTP_PROXY, {
    path: ['BELFRY_USE_PROXY'],
    error: 'needs HTTPS_PROXY or HTTP_PROXY too',
  });

/**
 * A machine often sets the proxy variables for its package manager, and webhooks to the local network would then
 * go astray. They are therefore read only when `BELFRY_USE_PROXY` asks for it.
 */
export function readProxySettings(environment: Environment): ProxySettings | undefined {
  const wanted = switchVariable.safeParse(environment);
  if (!wanted.success) throw refuseVariables(fieldErrorsOf(wanted.error), environment);
  if (!wanted.data.BELFRY_USE_PROXY) return undefined;
  const addresses = addressVariables.safeParse({
    HTTPS_PROXY: environment.https_proxy ?? environment.HTTPS_PROXY,
    HTTP_PROXY: environment.http_proxy ?? environment.HTTP_PROXY,
    NO_PROXY: environment.no_proxy ?? environment.NO_PROXY,
  });
  if (!addresses.success) throw refuseVariables(fieldErrorsOf(addresses.error), environment);
  const { HTTPS_PROXY: https, HTTP_PROXY: http, NO_PROXY } = addresses.data;
  return { http, https, except: NO_PROXY.toLowerCase().match(/[^\s,]+/g) ?? [] };
}

/** The URL's host as a socket takes it, which is without the brackets of an IPv6 address. */
export const hostOf = ({ hostname }: URL) => hostname.replace(/^\[|\]$/g, '');
export const portOf = ({ port, protocol }: URL) => Number(port || (protocol === 'https:' ? 443 : 80));

/** Whether a host is an IP address within a range such as `10.0.0.0/8`, or equal to a single address. */
export function isInRange(host: string, range: string): boolean {
  const [network = '', length] = range.split('/');
  const version = isIP(network);
  if (version === 0 || version !== isIP(host)) return false;
  const [family, allBits] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (length !== undefined && !(/^\d+$/.test(length) && Number(length) <= allBits)) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(length ?? allBits), family);
  return list.check(host, family);
}

function isExcepted(target: URL, entry: string): boolean {
  if (entry === '*') return true;
  const [, name = entry, port] = /^(\[.+\]|[^:]+):(\d+)$/.exec(entry) ?? [];
  if (port !== undefined && Number(port) !== portOf(target)) return false;
  const host = hostOf(target);
  if (isIP(host)) return isInRange(host, name.replace(/^\[|\]$/g, ''));
  return `.${host}`.endsWith(`.${name.replace(/^\*?\./, '')}`);
}

/** The proxy through which an address is reached, or nothing if it is reached directly. */
export function proxyFor(target: URL, settings: ProxySettings | undefined): URL | undefined {
  if (!settings || settings.except.some((entry) => isExcepted(target, entry))) return undefined;
  return target.protocol === 'https:' ? settings.https : settings.http;
}

export function proxyAuthorization({ username, password }: URL): Record<string, string> {
  if (!username) return {};
  const pair = `${decodeURIComponent(username)}:${decodeURIComponent(password)}`;
  return { 'proxy-authorization': `Basic ${Buffer.from(pair).toString('base64')}` };
}
