import fc from 'fast-check';

/** Choices drawn from a fast-check run, so that its seed repeats them. */
export class Dice {
  constructor(private readonly draw: fc.GeneratorValue) {}

  below(limit: number): number {
    return this.draw(fc.nat, limit - 1);
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)] as Item;
  }

  several<Item>(most: number, make: () => Item): Item[] {
    return Array.from({ length: this.below(most + 1) }, make);
  }

  anyText(): string {
    return this.draw(fc.string, { unit: 'binary' });
  }

  anyJson(): unknown {
    return this.draw(fc.jsonValue, { maxDepth: 3 });
  }
}
