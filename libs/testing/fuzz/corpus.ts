import type { Dice } from './dice.js';
import type { Seed } from './malformed-requests.js';

const namesIn = (path: string) => [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => name ?? '');
const shapeOf = (path: string) => `${path.replace(/\{\w+\}/g, '{}').replace(/\/batch$/, '')}/`;

/** What Belfry has accepted so far. Later calls start from it, so that they meet odd things that really are stored. */
export class Corpus {
  private readonly things: { shape: string; values: unknown[] }[] = [];
  private readonly calls = new Map<string, Seed[]>();

  add(method: string, path: string, call: Seed): void {
    const key = `${method} ${path}`;
    this.calls.set(key, [...(this.calls.get(key) ?? []), call]);
  }

  /** Notes a call that succeeded, and what it made: the thing at its own path, or those below it that it gave ids. */
  accept(method: string, path: string, call: Seed, ids: string[]): void {
    this.add(method, path, call);
    const values = namesIn(path).map((name) => call.params?.[name]);
    if (method === 'PUT' && values.length > 0) this.things.push({ shape: shapeOf(path), values });
    for (const id of ids) this.things.push({ shape: `${shapeOf(path)}{}/`, values: [...values, id] });
  }

  /** One of the route's calls, often aimed at another thing than it was. */
  seedFor(method: string, path: string, dice: Dice): Seed {
    const calls = this.calls.get(`${method} ${path}`) ?? [];
    // The early ones are the plain ones.
    const call = dice.pick(dice.oneIn(2) ? calls.slice(0, 5) : calls);
    const stored = this.things.filter(({ shape }) => shapeOf(path).startsWith(shape));
    if (stored.length === 0 || dice.oneIn(4)) return call;
    const depth = Math.max(...stored.map(({ values }) => values.length));
    const { values } = dice.pick(stored.filter((thing) => thing.values.length === depth));
    const aimed = namesIn(path).map((name, index) => [name, values[index] ?? call.params?.[name]] as const);
    return { ...call, params: Object.fromEntries(aimed) };
  }
}
