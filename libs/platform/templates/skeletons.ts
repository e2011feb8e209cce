// Deriving text from HTML, or inlining its CSS, takes many times as long as rendering it. So it is done to the HTML's
// skeleton, once, and each mail's values are put into the result. A value that could change the result, such as a class
// name, is made part of the skeleton first. skeletons.test.ts compares this with doing the work for each mail.
import { LRUCache } from 'lru-cache';
import { escapeHtml } from './engines.js';
import { htmlParser } from './html-parser.js';
import { joinMarkup, type Markup, MarkupWriter, PLACEHOLDER, skeletonOf } from './markup.js';

export const htmlOf = (markup: Markup) => joinMarkup(markup, escapeHtml);

/** Where in the HTML a value stands. It has no place in a tag's name, a comment, a script or an unquoted attribute. */
export type Place = { kind: 'text' | 'preformatted' } | { kind: 'attribute'; name: string };

export interface Skeleton {
  html: string;
  /** By the index of the value. */
  places: (Place | undefined)[];
  /** What its `style` elements hold. */
  css: string;
}

/** After these, a value could complete an entity, a tag's name or the start of a comment. */
const UNFINISHED = /&#?\w+|<[/!-]*\w+/g;
const HOLDS_CODE = ['script', 'style', 'textarea', 'xmp'];

function readSkeleton(html: string): Skeleton {
  const places: Skeleton['places'] = [];
  const open: string[] = [];
  let css = '';
  const note = (text: string, place: Place | undefined) => {
    for (const [, index] of text.matchAll(PLACEHOLDER)) places[Number(index)] = place;
  };
  let preformatted = 0;
  htmlParser({
    onopentagname(name) {
      open.push(name);
      if (name === 'pre') preformatted++;
    },
    onclosetag() {
      if (open.pop() === 'pre') preformatted--;
    },
    onattribute: (name, value, quote) => note(value, quote ? { kind: 'attribute', name } : undefined),
    ontext(text) {
      const parent = open.at(-1) ?? '';
      if (parent === 'style') css += text;
      if (!HOLDS_CODE.includes(parent)) note(text, { kind: preformatted > 0 ? 'preformatted' : 'text' });
    },
  }).end(html);
  for (const [start] of html.matchAll(UNFINISHED)) note(start, undefined);
  return { html, places, css };
}

/** A bounded cache by a long text. Entries also expire, because a skeleton can hold a value that was printed raw. */
export const cacheByText = <Entry extends object>() =>
  new LRUCache<string, Entry>({
    maxSize: 4_000_000,
    sizeCalculation: (_, text) => text.length + 1000,
    ttl: 600_000,
    ttlAutopurge: true,
  });

let seen: LRUCache<string, { skeleton?: Skeleton }> | undefined;
/** The skeleton that was used last. The reference is weak, so that it goes when its entry in `seen` has expired. */
let latest: WeakRef<Skeleton> | undefined;
const literalsOf = new WeakMap<Skeleton, string[]>();

/** A campaign's mails follow one another, and comparing their literals is much quicker than joining them into a key. */
function sameAsLatest({ literals }: Markup): Skeleton | undefined {
  const skeleton = latest?.deref();
  const known = skeleton && literalsOf.get(skeleton);
  const isSame = known?.length === literals.length && known.every((text, index) => text === literals[index]);
  return isSame ? skeleton : undefined;
}

/** Gives nothing the first time, so that HTML that is different in every mail costs no more than it must. */
function repeatedSkeleton(markup: Markup): Skeleton | undefined {
  const html = skeletonOf(markup);
  const entry = (seen ??= cacheByText()).get(html);
  if (!entry) {
    seen.set(html, {});
    return undefined;
  }
  entry.skeleton ??= readSkeleton(html);
  literalsOf.set(entry.skeleton, markup.literals);
  latest = new WeakRef(entry.skeleton);
  return entry.skeleton;
}

/** Whether the derived result can be made without knowing this value. */
export type IsInert = (value: string, place: Place, skeleton: Skeleton) => boolean;
/** Writes a value that is not inert in another way that gives the same result. Gives false if there is none. */
export type Rewrite = (value: string, place: Place, writer: MarkupWriter) => boolean;

/** A value that is written into a skeleton can change the places of the others, so they are then looked at again. */
const MAX_ROUNDS = 4;

/** The skeleton that can stand for the markup, with the values that remain. Nothing, if the work must be done in full. */
export function reusableSkeleton(given: Markup, isInert: IsInert, rewrite?: Rewrite) {
  let markup = given;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const skeleton = sameAsLatest(markup) ?? repeatedSkeleton(markup);
    if (!skeleton) return undefined;
    const { literals, values } = markup;
    // A value without a place can change what the rest of the HTML means, so the others wait for the next round.
    const allPlaced = values.every((_, index) => skeleton.places[index]);
    const inert = values.map((value, index) => {
      const place = skeleton.places[index];
      return place !== undefined && (!allPlaced || isInert(value, place, skeleton));
    });
    if (inert.every(Boolean)) return { skeleton, values };
    const writer = new MarkupWriter().literal(literals[0] ?? '');
    for (const [index, value] of values.entries()) {
      const place = skeleton.places[index];
      if (inert[index]) writer.value(value);
      else if (!place || !rewrite?.(value, place, writer)) writer.literal(escapeHtml(value));
      writer.literal(literals[index + 1] ?? '');
    }
    markup = writer.finish();
  }
  return undefined;
}
