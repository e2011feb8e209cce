// A sale from start to end. With Belfry running: node examples/coupons/sale.mjs [number of coupons]
import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { startReceiver } from './receiver.mjs';

const url = process.env.BELFRY_URL ?? `http://127.0.0.1:${process.env.PORT ?? 4000}`;
const credentials = `${process.env.BELFRY_DATA_DIR ?? '.belfry'}/credentials.json`;
const key =
  process.env.BELFRY_API_KEY ??
  (existsSync(credentials) && JSON.parse(readFileSync(credentials, 'utf8')).apiKey);
const count = Number(process.argv[2] ?? 20_000);
const number = (value) => value.toLocaleString('en');

function stop(message) {
  console.error(message);
  process.exit(1);
}

async function call(method, path, body, type = 'application/json') {
  const response = await fetch(url + path, {
    method,
    headers: { authorization: `Bearer ${key}`, 'content-type': type },
    body: typeof body === 'object' ? JSON.stringify(body) : body,
  }).catch(() => stop(`Belfry does not answer at ${url}. Run \`npm start\` first, or set BELFRY_URL.`));
  const answer = await response.json();
  if (!response.ok && response.status !== 409) stop(`${method} ${path}: ${answer.detail}`);
  return answer;
}

async function waitFor(what, check) {
  for (const giveUpAt = Date.now() + 120_000; Date.now() < giveUpAt; await sleep(100)) {
    const result = await check();
    if (result) return result;
  }
  stop(`Gave up waiting for ${what}.`);
}

if (!key) stop('No key was found. Run `npm start` in this folder first, or set BELFRY_API_KEY.');
if (!(Number.isInteger(count) && count >= 10 && count <= 1_000_000)) stop('Give from 10 to 1000000 coupons.');

// An ended campaign stays ended, so each run has names of its own.
const run = Date.now().toString(36);
const [campaign, mei] = [`sale-${run}`, `mei-${run}`];
const coupons = '/v1/expirables/example-coupon';
const coupon = (index) => `${coupons}/items/${run}-${index}`;

console.log('1. The shop registers its receiver, its reminder and its kind of coupon.');
const receiver = await startReceiver();
await call('PUT', '/v1/endpoints/example-budget', receiver.endpoint);
await call('PUT', `/v1/users/${mei}`, { name: 'Mei', email: 'mei@example.com' });
await call('PUT', '/v1/workflows/example-coupon-expiring', {
  on: 'example-coupon.expiring',
  category: 'promo',
  steps: [
    {
      channel: 'email',
      digest: { window: '2s' },
      subject: '{{ user.name }}, {{ eventCount }} coupons of yours end soon',
      text: '{% for event in events %}Coupon {{ event.subject.id }}\n{% endfor %}',
    },
  ],
});
await call('PUT', coupons, {
  endpoint: 'example-budget',
  warnBefore: ['24h'],
  warnEvent: 'example-coupon.expiring',
  batchSize: 1000,
});

const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();
const lineOf = (index, expiresAt, userId) =>
  `${JSON.stringify({ id: `${run}-${index}`, expiresAt, userId, group: campaign, data: { cents: 500 } })}\n`;
const load = (lines) => call('POST', `${coupons}/items`, lines.join(''), 'application/x-ndjson');
const nextWeek = inHours(7 * 24);
const { imported } = await load(
  Array.from({ length: count }, (_, index) => lineOf(index, nextWeek, `user-${index}`)),
);
console.log(`2. It loads ${number(imported)} coupons of $5, good until next week.`);

console.log('3. Mei gets five of them, which end within the day, and spends one at once.');
await load([0, 1, 2, 3, 4].map((index) => lineOf(index, inHours(12), mei)));
const redeem = (index, idempotencyKey) => call('POST', `${coupon(index)}/redeem`, { idempotencyKey });
console.log(`   Her order: ${(await redeem(0, 'order-1')).status}`);
console.log(`   The same order, sent again: ${(await redeem(0, 'order-1')).status}`);
console.log(`   Another order with that coupon: ${(await redeem(0, 'order-2')).detail}`);
const email = await waitFor(
  'the email, which is read from the sandbox',
  async () => (await call('GET', `/v1/sandbox/messages?userId=${mei}`)).items[0],
);
console.log(`   Mei gets one email: "${email.content.subject}"`);

console.log('4. One coupon is revoked, and then the shop ends the campaign early.');
await call('POST', `${coupon(5)}/revoke`);
await call('POST', `${coupons}/expire`, { group: campaign });
console.log(`   A moment too late: ${(await redeem(count - 1, 'order-3')).detail}`);

console.log('5. The sweep tells the receiver.');
let shown;
await waitFor('the sweep', async () => {
  const sweep = (await call('GET', `${coupons}/sweeps`)).items.find(({ group }) => group === campaign);
  if (sweep.reported !== shown) console.log(`   ${number(sweep.reported)} of ${number(sweep.total)}`);
  shown = sweep.reported;
  return sweep.status === 'done';
});
const { ledger } = receiver;
console.log(`   Budget returned for ${number(ledger.coupons)} coupons: $${number(ledger.cents / 100)}`);
console.log(`   ${ledger.repeats} repeated batch was recognised by its webhook-id, and counted once.`);
receiver.close();
