// The baseline, as its own process: a BullMQ job per event, a job per message, row-by-row SQL, concurrency 50.
// It has no HTTP intake, templates or signing to slow it. Each SIGUSR2 makes it publish its next round.
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import pg from 'pg';
import { Pool } from 'undici';
import { inParallel } from './bench.js';
import { sampleEvent } from './sample-events.js';

const CONCURRENCY = 50;
const [sinkUrl = '', ...rounds] = process.argv.slice(2);
const db = new pg.Pool({ connectionString: process.env.DATABASE_URL, max: CONCURRENCY });
const connection = new Redis(process.env.REDIS_URL ?? '', { maxRetriesPerRequest: null });
const http = new Pool(sinkUrl, { connections: CONCURRENCY });
const shared = { connection, prefix: `plain-${process.pid}` };
const defaultJobOptions = { removeOnComplete: true };
const events = new Queue<{ id: string }>('events', { ...shared, defaultJobOptions });
const messages = new Queue<{ id: string }>('messages', { ...shared, defaultJobOptions });

await db.query(`
  create table events (id bigserial primary key, idempotency_key text unique, body jsonb not null);
  create table messages (id bigserial primary key, event_id bigint not null, user_id text not null, state text not null,
    attempts int not null default 0, unique (event_id, user_id))`);

async function route(id: string): Promise<void> {
  const { rows } = await db.query<{ body: { recipients: string[] } }>(
    'select body from events where id = $1',
    [id],
  );
  for (const userId of rows[0]?.body.recipients ?? []) {
    const made = await db.query<{ id: string }>(
      `insert into messages (event_id, user_id, state) values ($1, $2, 'queued') on conflict do nothing returning id`,
      [id, userId],
    );
    for (const message of made.rows) await messages.add('send', message);
  }
}

async function send(id: string): Promise<void> {
  const { rows } = await db.query<{ body: unknown }>(
    `update messages m set state = 'sending', attempts = attempts + 1 from events e where m.id = $1 and e.id = m.event_id returning e.body`,
    [id],
  );
  const headers = { 'content-type': 'application/json', 'webhook-id': id };
  const response = await http.request({
    method: 'POST',
    path: '/',
    headers,
    body: JSON.stringify(rows[0]?.body),
  });
  await response.body.dump();
  await db.query(`update messages set state = 'sent' where id = $1`, [id]);
}

let published = 0;
async function publish(): Promise<void> {
  const event = sampleEvent(published++);
  const { rows } = await db.query<{ id: string }>(
    'insert into events (idempotency_key, body) values ($1, $2) on conflict do nothing returning id',
    [event.idempotencyKey, event],
  );
  for (const row of rows) await events.add('route', row);
}

const workers = [
  new Worker<{ id: string }>('events', ({ data }) => route(data.id), { ...shared, concurrency: CONCURRENCY }),
  new Worker<{ id: string }>('messages', ({ data }) => send(data.id), {
    ...shared,
    concurrency: CONCURRENCY,
  }),
];
await Promise.all(workers.map((worker) => worker.waitUntilReady()));
process.on('SIGUSR2', () => void inParallel(Number(rounds.shift()), CONCURRENCY, publish));
console.log('ready');
