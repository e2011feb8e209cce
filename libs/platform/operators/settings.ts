import { z } from 'zod';
import { durationBetween, httpUrl, shortText } from '#libs/platform/contracts/primitives';
import { ROLES } from '#libs/platform/contracts/roles';

const isEncryptedOrLocal = (url: string) =>
  /^(https:|http:\/\/(localhost|127\.0\.0\.1|\[::1\])([:/]|$))/i.test(url);

const oidcSettings = z
  .strictObject({
    issuer: httpUrl
      .refine(isEncryptedOrLocal, 'must be an https URL, unless it is on this machine')
      .describe(
        "The provider's URL, from which Belfry reads its endpoints. It must be `https`, unless it is on this machine.",
      ),
    clientId: shortText.describe('The id of the client that you registered for Belfry.'),
    clientSecret: z
      .string()
      .min(1)
      .optional()
      .describe("That client's secret. Leave it out for a public client."),
    label: shortText.optional().describe("The provider's name on the sign-in button."),
    scopes: z
      .array(shortText)
      .default(['email', 'profile'])
      .describe(
        'The scopes to ask for beside `openid`. Some providers give groups only for a scope of their own.',
      ),
    groupsClaim: shortText
      .default('groups')
      .describe(
        'The claim that lists the groups. It is read from the ID token, or else from UserInfo. Dots reach into a claim, as in `realm_access.roles`.',
      ),
    roles: z
      .partialRecord(z.enum(ROLES), z.array(shortText))
      .default({})
      .describe(
        'The groups that get each role. Of several roles, a person gets the one that is lowest in the [table of roles](docs/running/team.md).',
      ),
    defaultRole: z
      .enum(ROLES)
      .optional()
      .describe('The role of people who are in none of those groups. Without it they are refused.'),
  })
  .refine(({ roles, defaultRole }) => defaultRole ?? Object.values(roles).flat().length > 0, {
    path: ['roles'],
    error: 'must name a group, or nobody could sign in',
  });
export type OidcSettings = z.output<typeof oidcSettings>;

export const operatorSettings = z
  .strictObject({
    sessionLength: durationBetween('1m', '30d')
      .default('12h')
      .describe('How long a [sign-in to the console](docs/running/team.md#sessions) lasts.'),
    oidc: oidcSettings.optional().describe('Lets people sign in through OpenID Connect.'),
  })
  .prefault({});
