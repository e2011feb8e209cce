import type { Person } from '#libs/channels/common/channel';
import { channelOf, type Step } from '#libs/channels/list';

const MOST_NEEDS = 10;
const MISSING = /undefined variable: user\.(attributes\.)?([^\s.]+)/;

/**
 * The values of a person without which a step cannot be rendered. It renders the step for somebody who has only an
 * address, and gives back one value after another, so a template that has a default or a condition needs nothing.
 */
export function neededOf(
  step: Step,
  person: Person,
  errorFor: (person: Person) => string | null,
): string[] | undefined {
  const { id, locale, addresses } = person;
  const own = channelOf(step).address?.stored?.field;
  let bare: Person = { id, locale, addresses, attributes: {}, ...(own && { [own]: person[own] }) };
  const needs = new Set<string>();
  for (let round = 0; round < MOST_NEEDS; round++) {
    const [, inAttributes = '', name] = MISSING.exec(errorFor(bare) ?? '') ?? [];
    if (name === undefined) break;
    needs.add(`user.${inAttributes}${name}`);
    bare = inAttributes
      ? { ...bare, attributes: { ...bare.attributes, [name]: person.attributes[name] } }
      : { ...bare, [name]: person[name as keyof Person] };
  }
  return needs.size > 0 ? [...needs] : undefined;
}
