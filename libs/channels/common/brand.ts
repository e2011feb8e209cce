import { z } from 'zod';
import { httpUrl } from '#libs/platform/contracts/primitives';

/** Whom a message is from, as the built-in layout shows it. */
export const brandDefinition = z.strictObject({
  name: z
    .string()
    .min(1)
    .max(200)
    .optional()
    .describe(
      'Your name, which the [built-in mail layout](docs/reference/email.md#markdown) shows above the mail, beside the logo.',
    ),
  logoUrl: httpUrl
    .optional()
    .describe('Your logo as a PNG, JPEG or GIF, which that layout shows 32 pixels high.'),
  color: z
    .string({ error: "must be a colour in quotes, such as '#4f46e5'" })
    .regex(/^#[\da-f]{6}$/i, "must be a colour such as '#4f46e5'")
    .optional()
    .describe("The colour of buttons and links in a mail, such as `'#4f46e5'`."),
});
export type Brand = z.output<typeof brandDefinition>;

const DEFAULT_COLOR = '#4f46e5';
const DARK_TEXT = '#18181b';

/** The contrast between a colour and white, as WCAG defines it. It asks for 4.5 in running text. */
function contrastWithWhite(color: string): number {
  const luminance = [0.2126, 0.7152, 0.0722].reduce((sum, weight, index) => {
    const level = parseInt(color.slice(1 + 2 * index, 3 + 2 * index), 16) / 255;
    return sum + weight * (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4);
  }, 0);
  return 1.05 / (luminance + 0.05);
}

/** The `brand` that a layout sees. A pale colour gets dark words on it, and is not used for links. */
export function brandVariables({ name, logoUrl, color = DEFAULT_COLOR }: Brand = {}) {
  const contrast = contrastWithWhite(color);
  return {
    name: name ?? null,
    logoUrl: logoUrl ?? null,
    color,
    // A button's words are bold, so they can do with less.
    textColor: contrast >= 3 ? '#ffffff' : DARK_TEXT,
    linkColor: contrast >= 4.5 ? color : DARK_TEXT,
  };
}
export type BrandVariables = ReturnType<typeof brandVariables>;
