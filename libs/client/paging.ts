export interface Page<Item = unknown> {
  items: Item[];
  nextCursor: string | null;
}

/** Await it for one page, or iterate it with `for await` for the items of every page from there on. */
export type Listing<Answer extends Page> = Promise<Answer> & AsyncIterable<Answer['items'][number]>;

export function listing(readPage: (cursor?: string) => Promise<Page>): Listing<Page> {
  const first = readPage();
  return Object.assign(first, {
    async *[Symbol.asyncIterator]() {
      for (let page = await first; ; page = await readPage(page.nextCursor)) {
        yield* page.items;
        if (page.nextCursor === null) return;
      }
    },
  });
}
