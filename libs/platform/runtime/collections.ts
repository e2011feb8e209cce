export function groupBy<Item, Key>(
  items: Iterable<Item>,
  keyOf: (item: Item) => Key,
): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function chunksOf<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

export const distinct = <Item>(items: Iterable<Item>): Item[] => [...new Set(items)];

/** The single row of a statement that always returns one. */
export function only<Item>(items: readonly Item[]): Item {
  const [item] = items;
  if (item === undefined) throw new Error('Expected a row, and there was none.');
  return item;
}

export const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Date);

/** The value at a path through objects and lists. An inherited name, such as `constructor`, finds nothing. */
export const valueAt = (root: unknown, path: readonly PropertyKey[]): unknown =>
  path.reduce<unknown>(
    (value, key) =>
      typeof value === 'object' && value !== null && Object.hasOwn(value, key)
        ? (value as Record<PropertyKey, unknown>)[key]
        : undefined,
    root,
  );

/** Merges at every depth: `null` removes a key, and a list replaces a list. */
export function mergePatch(stored: unknown, patch: Record<string, unknown>): Record<string, unknown> {
  const merged = new Map(isPlainObject(stored) ? Object.entries(stored) : []);
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else if (value !== undefined)
      merged.set(key, isPlainObject(value) ? mergePatch(merged.get(key), value) : value);
  }
  return Object.fromEntries(merged);
}

/** An insertion sort: most objects have a few keys, and the built-in sort allocates a large buffer every time. */
function sortedKeys(object: object): string[] {
  const keys = Object.keys(object);
  if (keys.length > 16) return keys.sort();
  keys.forEach((key, index) => {
    let place = index;
    for (; place > 0 && (keys[place - 1] as string) > key; place--) keys[place] = keys[place - 1] as string;
    keys[place] = key;
  });
  return keys;
}

function inKeyOrder(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(inKeyOrder);
  if (!isPlainObject(value)) return value;
  const ordered: Record<string, unknown> = {};
  // The prefix keeps `__proto__` an ordinary key. It does no harm, because the text is only ever compared.
  for (const key of sortedKeys(value))
    ordered[key.startsWith('_') ? `_${key}` : key] = inKeyOrder(value[key]);
  return ordered;
}

/** Text that is equal for equal values, whatever the order of their keys. Absent values are left out. */
export const canonicalJson = (value: unknown): string => JSON.stringify(inKeyOrder(value)) ?? 'null';

export const jsonBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

/** Sorts rows in place into the order of a list of their ids. */
export function sortLike<Row extends { id: number }>(ids: readonly number[], rows: Row[]): Row[] {
  if (rows.every(({ id }, index) => id === ids[index])) return rows;
  const places = new Map(ids.map((id, index) => [id, index]));
  return rows.sort((one, other) => (places.get(one.id) ?? 0) - (places.get(other.id) ?? 0));
}
