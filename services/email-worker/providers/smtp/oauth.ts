import { z } from 'zod';
import { AccessToken, type IssuedToken } from '#libs/pipeline/sender/access-token';
import { type AdapterSetup, credential, type Deadline, type Outcome } from '#libs/pipeline/sender/provider';
import { httpUrl } from '#libs/platform/contracts/primitives';

/**
 * The scope that Microsoft 365 requires of an application that signs in as itself. Gmail does not offer that kind of
 * sign-in.
 */
const CLIENT_CREDENTIALS_SCOPE = 'https://outlook.office365.com/.default';
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

const isEncryptedOrLocal = (url: string) =>
  !URL.canParse(url) || new URL(url).protocol === 'https:' || LOOPBACK.test(new URL(url).hostname);

export const oauthOptions = {
  oauthTokenUrl: httpUrl
    .refine(isEncryptedOrLocal, 'must be an https URL')
    .optional()
    .describe("The token endpoint. Google's is `https://oauth2.googleapis.com/token`."),
  oauthClientId: credential.optional().describe("The application's id."),
  oauthClientSecret: credential
    .optional()
    .describe("The application's secret, which a public client with a refresh token does not have."),
  oauthRefreshToken: credential.optional().describe('A refresh token.'),
  oauthScope: z
    .string()
    .min(1)
    .optional()
    .describe('The scope for client credentials. By default it is `https://outlook.office365.com/.default`.'),
};
type OauthOptions = z.output<z.ZodObject<typeof oauthOptions>> & { url: string };

export function requireWholeOauth(options: OauthOptions, context: z.RefinementCtx): void {
  const { url, oauthTokenUrl, oauthClientId, oauthClientSecret, oauthRefreshToken, oauthScope } = options;
  if ((oauthTokenUrl ?? oauthClientId ?? oauthClientSecret ?? oauthRefreshToken ?? oauthScope) === undefined)
    return;
  const refuse = (name: string, message: string) =>
    context.addIssue({ code: 'custom', path: [name], message });
  // An application that is registered as a public client has a refresh token and no secret.
  const required = {
    oauthTokenUrl,
    oauthClientId,
    oauthClientSecret: oauthClientSecret ?? oauthRefreshToken,
  };
  for (const [name, value] of Object.entries(required))
    if (value === undefined) refuse(name, 'is required for OAuth');
  if (URL.canParse(url) && (new URL(url).username === '' || new URL(url).password !== ''))
    refuse(
      'url',
      'must name the mailbox and no password for OAuth, as in smtp://shop%40example.com@host:587',
    );
}

/** RFC 6749, sections 5.1 and 5.2. */
const tokenAnswer = z.object({
  access_token: z.string().min(1).optional(),
  expires_in: z.coerce.number().default(3600),
  refresh_token: z.string().optional(),
  error: z.string().optional(),
  error_description: z.string().default(''),
});

/** The access tokens for XOAUTH2, or nothing if OAuth is not configured. */
export async function openOauth(options: OauthOptions, { timeoutMs, context, guard }: AdapterSetup) {
  const { oauthTokenUrl, oauthClientId, oauthClientSecret, oauthScope } = options;
  if (!oauthTokenUrl || !oauthClientId) return undefined;
  const { HttpClient, outcomeOfStatus, readJson } = await import('#libs/pipeline/sender/http-client');
  const { origin, pathname, search } = new URL(oauthTokenUrl);
  const client = new HttpClient(origin, { concurrency: 1, timeoutMs, context, guard });
  let refreshToken = options.oauthRefreshToken;

  const issue = async (deadline: Deadline): Promise<IssuedToken | Outcome> => {
    const form = new URLSearchParams({
      ...(refreshToken
        ? { grant_type: 'refresh_token', refresh_token: refreshToken }
        : { grant_type: 'client_credentials', scope: CLIENT_CREDENTIALS_SCOPE }),
      client_id: oauthClientId,
      ...(oauthClientSecret && { client_secret: oauthClientSecret }),
      ...(oauthScope && { scope: oauthScope }),
    });
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    const answer = await client.request(
      { path: pathname + search, headers, body: form.toString() },
      deadline,
    );
    if ('kind' in answer) return answer;
    const read = readJson(tokenAnswer, answer.body);
    if (answer.status === 200) {
      // The body stays out of the detail, because it may hold a token.
      if (!read?.access_token) return { kind: 'unavailable', detail: 'The answer holds no access token.' };
      // Microsoft gives a new refresh token each time, and each lasts for a limited time.
      if (refreshToken) refreshToken = read.refresh_token ?? refreshToken;
      return { token: read.access_token, lifetimeMs: read.expires_in * 1000 };
    }
    if (read?.error && (answer.status === 400 || answer.status === 401))
      return { kind: 'misconfigured', detail: `${read.error} ${read.error_description}`.trim() };
    return outcomeOfStatus(answer);
  };
  return { token: new AccessToken(issue, timeoutMs), close: () => client.close() };
}
