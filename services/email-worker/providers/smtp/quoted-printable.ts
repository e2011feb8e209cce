const LINE_LENGTH = 76;

/** In HTML nearly every escape is that of a lone equals sign. */
const escaped = (run: string) =>
  run === '=' ? '=3D' : Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '=$&');

/** RFC 2045. A soft break never falls inside an escape. */
function encodeLine(text: string): string {
  const line = text.replace(/[^\t -<>-~]+|[\t ]$/g, escaped);
  const pieces: string[] = [];
  let start = 0;
  while (line.length - start > LINE_LENGTH) {
    let end = start + LINE_LENGTH - 1;
    if (line[end - 1] === '=') end -= 1;
    else if (line[end - 2] === '=') end -= 2;
    pieces.push(line.slice(start, end));
    start = end;
  }
  return [...pieces, line.slice(start)].join('=\r\n');
}

/**
 * Encodes one part of many mails. The mails of a template differ in few lines, so a line that is the same as in the
 * mail before is not encoded again.
 */
export class QuotedPrintable {
  /** The reference is weak, so that the content of a mail does not stay in memory. */
  private previous: WeakRef<{ text: string; encoded: string }[]> | undefined;

  /** @param text Its lines end in CRLF. */
  encode(text: string): string {
    let known = this.previous?.deref();
    if (!known) this.previous = new WeakRef((known = []));
    const lines = text.split('\r\n');
    known.length = Math.min(known.length, lines.length);
    const encoded: string[] = [];
    for (const [index, line] of lines.entries()) {
      let entry = known[index];
      if (entry?.text !== line) known[index] = entry = { text: line, encoded: encodeLine(line) };
      encoded.push(entry.encoded);
    }
    return encoded.join('\r\n');
  }
}
