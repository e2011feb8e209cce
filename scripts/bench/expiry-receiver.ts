// Parses every expiry webhook, in a process of its own so that it does not delay the timing of redeems.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const expected = Number(process.argv[2]);
const batches = new Set<unknown>();
let items = 0;

const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
  const chunks: Buffer[] = [];
  request.on('data', (chunk: Buffer) => chunks.push(chunk));
  request.once('end', () => {
    const { data } = JSON.parse(Buffer.concat(chunks).toString()) as { data: { items: unknown[] } };
    // A repeat must not stand in for a loss.
    if (!batches.has(request.headers['webhook-id'])) items += data.items.length;
    batches.add(request.headers['webhook-id']);
    response.writeHead(204).end();
    if (items >= expected) console.log(`done ${items} ${Date.now()}`);
  });
}).listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`));
