import type { NewItem } from './item-input.js';

const SHELVES = 128;
/** An upload of up to so many items is stored as it comes. */
export const UNSHELVED_ITEMS = 50_000;
/** Of the upload so far. The indexes grow with it, and PostgreSQL need not idle while the shelves fill. */
const SHARE_HELD = 0.25;
/** For all of a process's uploads together. */
const MAX_HELD_CHARS = 32 * 1024 * 1024;
const FIELDS = 5;

let heldByAll = 0;

/** As one string, items take a third of the memory. No value is empty or holds a NUL. */
function pack(items: NewItem[]): string {
  const values: string[] = [];
  // Writing a number costs more than all the rest, and a campaign's items share theirs.
  let time: number | null = null;
  let timeText = '';
  for (const { id, expiresAt, userId, group, data } of items) {
    if (expiresAt !== time) [time, timeText] = [expiresAt, String(expiresAt ?? '')];
    values.push(id, timeText, userId ?? '', group ?? '', data ?? '');
  }
  return values.join('\0');
}

function unpack(packed: string, into: NewItem[]): void {
  const values = packed.split('\0');
  const valueAt = (index: number) => (values[index] === '' ? null : (values[index] ?? null));
  for (let at = 0; at < values.length; at += FIELDS) {
    const time = valueAt(at + 1);
    into.push({
      id: values[at] ?? '',
      expiresAt: time === null ? null : Number(time),
      userId: valueAt(at + 2),
      group: valueAt(at + 3),
      data: valueAt(at + 4),
    });
  }
}

/**
 * Regroups a large upload by ranges of ids. In the file's order, random ids each touch another page of the primary
 * key, which PostgreSQL must read, log whole and write back. Repeats of an id keep their order.
 */
export class Shelves {
  /** The first id of every shelf but the first. */
  private bounds: string[] = [];
  private readonly shelves = Array.from({ length: SHELVES }, (): string[] => []);
  /** Goes round, so that a shelf is emptied when it is at its fullest. */
  private turn = 0;
  private seenItems = 0;
  private seenChars = 0;
  private heldChars = 0;

  /** Takes the upload's next items, and gives those that are to be stored now. */
  exchange(items: NewItem[]): NewItem[] {
    this.seenItems += items.length;
    if (this.seenItems <= UNSHELVED_ITEMS) return items;
    this.shelve(items);
    const room = Math.min(this.seenChars * SHARE_HELD, MAX_HELD_CHARS - (heldByAll - this.heldChars));
    return this.take(room, Infinity);
  }

  /** Gives what is still held, about `count` items at a time. */
  *rest(count: number): Generator<NewItem[]> {
    while (this.heldChars > 0) yield this.take(0, count);
  }

  /** Gives the room back after a failure. */
  discard(): void {
    for (const shelf of this.shelves) shelf.length = 0;
    this.hold(-this.heldChars);
  }

  private hold(chars: number): void {
    this.heldChars += chars;
    heldByAll += chars;
  }

  private shelfOf(id: string): number {
    let [low, high] = [0, this.bounds.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (id < (this.bounds[middle] ?? '')) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  private shelve(items: NewItem[]): void {
    if (this.bounds.length === 0) {
      const ids = items.map(({ id }) => id).sort();
      this.bounds = this.shelves
        .slice(1)
        .map((_, n) => ids[Math.floor(((n + 1) * ids.length) / SHELVES)] ?? '');
    }
    const groups = this.shelves.map((): NewItem[] => []);
    for (const item of items) groups[this.shelfOf(item.id)]?.push(item);
    groups.forEach((group, index) => {
      if (group.length === 0) return;
      const packed = pack(group);
      this.shelves[index]?.push(packed);
      this.seenChars += packed.length;
      this.hold(packed.length);
    });
  }

  private take(room: number, count: number): NewItem[] {
    const items: NewItem[] = [];
    while (this.heldChars > Math.max(0, room) && items.length < count) {
      const packed = this.shelves[this.turn]?.shift();
      if (packed === undefined) this.turn = (this.turn + 1) % SHELVES;
      else {
        this.hold(-packed.length);
        unpack(packed, items);
      }
    }
    return items;
  }
}
