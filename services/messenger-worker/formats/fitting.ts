import { cutToFit } from '#libs/channels/common/cut-text';
import type { MessengerContent } from '#libs/channels/messenger/channel';
import { type Block, plainTextOf, type Span } from '#libs/channels/messenger/markdown';

/** The blocks of the first `length` characters of the text, followed by `ending`. */
function startOf(blocks: Block[], length: number, ending: string): Block[] {
  const kept: Block[] = [];
  let left = length;
  for (const { type, spans } of blocks) {
    const own: Span[] = [];
    for (const span of spans) {
      if (left <= 0) break;
      // A part of an address must not lead anywhere.
      const isCutAddress = span.text.length > left && isBareLink(span);
      own.push({ ...span, text: span.text.slice(0, left), ...(isCutAddress && { url: undefined }) });
      left -= span.text.length;
    }
    if (own.length > 0) kept.push({ type, spans: own });
    left--;
  }
  if (kept.length === 0) kept.push({ type: 'text', spans: [] });
  kept.at(-1)?.spans.push({ text: ending });
  return kept;
}

/**
 * Writes a payload from as much of the body as fits. The body is cut before it is written, so no markup is ever left
 * open, and the title, the button and the mentions stay whole.
 */
export function fitted<Payload>(
  blocks: Block[],
  write: (blocks: Block[]) => Payload,
  fits: (payload: Payload) => boolean,
): Payload {
  const whole = write(blocks);
  if (fits(whole)) return whole;
  const text = plainTextOf(blocks);
  const writeCut = (cut: string) => write(startOf(blocks, cut.length - 1, cut.slice(-1)));
  return writeCut(cutToFit(text, (cut) => cut !== text && fits(writeCut(cut))) || '…');
}

/** Whether a link's text is an address, and not words. */
export const isBareLink = ({ text, url }: Span) =>
  url !== undefined && URL.canParse(text) && new URL(text).href === url;

/** The spans of each of a block's lines. */
export function linesOf({ spans }: Block): Span[][] {
  const lines: Span[][] = [[]];
  for (const span of spans)
    for (const [index, text] of span.text.split('\n').entries()) {
      if (index > 0) lines.push([]);
      if (text !== '') lines.at(-1)?.push({ ...span, text });
    }
  return lines;
}

/** For a product that has no place for a title. */
export const titleBlocks = ({ title }: MessengerContent): Block[] =>
  title ? [{ type: 'text', spans: [{ text: title, bold: true }] }] : [];

/** For a message that cannot have a button. */
export const linkBlocks = ({ button }: MessengerContent): Block[] =>
  button ? [{ type: 'text', spans: [{ text: button.label, url: button.url }] }] : [];
