import { LRUCache } from 'lru-cache';
import { localeKey } from '#libs/contracts/steps/channel-step';

export const isChinese = (locale: string | undefined) => /^zh([-_]|$)/i.test(locale ?? '');

const chains = new LRUCache<string, string[]>({ max: 1000 });

const shortenings = (tag: string) =>
  tag.split('-').map((_, index, parts) => parts.slice(0, parts.length - index).join('-'));

function chainOf(tag: string): string[] {
  const plain = shortenings(tag);
  try {
    // Phones say `zh-Hans-CN` or `zh-Hans` where templates say `zh-CN`, and `zh-TW` where they say `zh-Hant`.
    const { language, script, region } = new Intl.Locale(tag).maximize();
    const usualScript = new Intl.Locale(`${language}-${region}`).maximize().script;
    const byRegion = plain.length > 1 && script === usualScript ? [`${language}-${region}`] : [];
    const implied = [...byRegion, `${language}-${script}`].map(localeKey);
    return [...new Set([...plain.slice(0, -1), ...(plain.length > 1 ? implied : []), ...plain.slice(-1)])];
  } catch {
    return plain;
  }
}

/** The tags that suit a reader, best first and in lower case: `zh-cn`, `zh-hans`, `zh`. */
function fallbackChain(locale: string): string[] {
  let chain = chains.get(locale);
  if (!chain) chains.set(locale, (chain = chainOf(localeKey(locale))));
  return chain;
}

/** Those of the translations that suit a reader, best first, each under the tag that it was written with. */
export function translationsFor<Entry>(
  translations: Record<string, Entry> | undefined,
  locale: string | undefined,
): [tag: string, entry: Entry][] {
  if (!translations || locale === undefined) return [];
  const entries = Object.entries(translations);
  return fallbackChain(locale).flatMap((wanted) => entries.filter(([tag]) => localeKey(tag) === wanted));
}
