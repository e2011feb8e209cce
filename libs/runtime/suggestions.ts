import { distance } from 'fastest-levenshtein';

// Case and separators are the commonest slips, as in reply_to for replyTo.
const bare = (name: string) => name.toLowerCase().replace(/[\s_-]/g, '');

/** The known word that was most likely meant, if any is close. */
export function closestTo(word: string, known: readonly string[]): string | undefined {
  const limit = bare(word).length < 4 ? 1 : Math.max(2, Math.floor(bare(word).length / 4));
  return known
    .map((candidate) => ({ candidate, edits: distance(bare(word), bare(candidate)) }))
    .filter(({ edits }) => edits <= limit)
    .sort((a, b) => a.edits - b.edits)[0]?.candidate;
}

/** The end of a complaint about the word, or nothing. */
export function didYouMean(word: string, known: readonly string[]): string {
  const meant = closestTo(word, known);
  return meant === undefined ? '' : `; did you mean "${meant}"?`;
}
