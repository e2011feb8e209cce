import type { NewItem } from './item-input.js';

const SHELVES = 128;
/** An upload of up to so many items is stored as it comes. */
export const UNSHELVED_ITEMS = 50_000;
/** Of the upload so far. The indexes grow with it, and PostgreSQL need not idle while the shelves fill. */
const SHARE_HELD = 0.25;
/** For all of a process's uploads together. */
const MAX_HELD_CHARS = 32 * 1024 * 1024;

let heldByAll = 0;

/** Items as one string for each field, which takes far less memory than objects. No value is empty or holds a NUL. */
type Packed = Record<keyof NewItem, string>;

function pack(items: NewItem[]): Packed {
  function column(field: keyof NewItem): string {
    const values = items.map((item) => item[field]);
    // A campaign's items share most of their fields.
    return (values.every((value) => value === values[0]) ? values.slice(0, 1) : values).join('\0');
  }
  return {
    id: items.map(({ id }) => id).join('\0'),
    expiresAt: column('expiresAt'),
    userId: column('userId'),
    group: column('group'),
    data: column('data'),
  };
}

function valuesIn<Value>(column: string, read: (text: string) => Value): (index: number) => Value | null {
  const values = column.split('\0').map((text) => (text === '' ? null : read(text)));
  return (index) => values[values.length === 1 ? 0 : index] ?? null;
}

function unpack(packed: Packed): NewItem[] {
  const expiresAt = valuesIn(packed.expiresAt, Number);
  const userId = valuesIn(packed.userId, String);
  const group = valuesIn(packed.group, String);
  const data = valuesIn(packed.data, String);
  return packed.id
    .split('\0')
    .map((id, n) => ({ id, expiresAt: expiresAt(n), userId: userId(n), group: group(n), data: data(n) }));
}

/** The last part stands for the object and its strings' headers. */
const charsOf = (packed: Packed) => Object.values(packed).reduce((sum, { length }) => sum + length, 200);

/**
 * Regroups a large upload by ranges of ids. In the file's order, random ids each touch another page of the primary
 * key, which PostgreSQL must read, log whole and write back. Repeats of an id keep their order.
 */
export class Shelves {
  /** The first id of every shelf but the first. */
  private bounds: string[] = [];
  private readonly shelves = Array.from({ length: SHELVES }, (): Packed[] => []);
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
      this.seenChars += charsOf(packed);
      this.hold(charsOf(packed));
    });
  }

  private take(room: number, count: number): NewItem[] {
    const items: NewItem[] = [];
    while (this.heldChars > Math.max(0, room) && items.length < count) {
      const packed = this.shelves[this.turn]?.shift();
      if (packed === undefined) this.turn = (this.turn + 1) % SHELVES;
      else {
        this.hold(-charsOf(packed));
        items.push(...unpack(packed));
      }
    }
    return items;
  }
}
