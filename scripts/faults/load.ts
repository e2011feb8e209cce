import type { JsonObject } from '#libs/contracts/primitives';
import { sleep, withDeadline } from '#libs/runtime/waiting';
import type { Random } from './random.js';
import type { World } from './world.js';

export const MAX_ATTEMPTS = 25;
export const USERS = Array.from({ length: 40 }, (_, n) => `user-${n}`);
const OPTED_OUT = 'opted-out';
/** How each round's deliveries are shared out. */
const SHARES = { hooks: 0.6, mails: 0.15, reminders: 0.1, digests: 0.05, inbox: 0.1 };

/** Publishes a mixed load as a careful client would, repeating a call until it is answered, and notes what it was promised. */
export class Load {
  /** Each message has a number of its own, by which the far end recognises it. */
  readonly expected = { hooks: [] as number[], mails: [] as number[], digests: [] as number[] };
  readonly forbidden: number[] = [];
  readonly reminderTimes = new Map<number, number>();
  readonly inboxCounts = new Map<string, number>();
  readonly broadcasts: number[] = [];
  readonly coupons = new Map<string, 'redeemed' | 'lapsing'>();
  private numbered = 0;

  constructor(
    private readonly world: World,
    private readonly random: Random,
  ) {}

  async call<Body = JsonObject>(
    method: string,
    path: string,
    body?: unknown,
    allowed = 0,
  ): Promise<Body & { httpStatus: number }> {
    for (let tries = 0; tries < 600; tries++) {
      const asking = Promise.resolve().then(() => this.world.stack.api.request<Body>(method, path, body));
      const reply = await withDeadline(asking, 20_000, path).catch(() => undefined);
      if (reply && (reply.status < 300 || reply.status === allowed))
        return { ...reply.body, httpStatus: reply.status };
      if (reply && reply.status !== 503 && reply.body && (reply.body as JsonObject).code !== 'no_route') {
        throw new Error(`${method} ${path} answered ${reply.status}: ${JSON.stringify(reply.body)}`);
      }
      await sleep(100);
    }
    throw new Error(`${method} ${path} was never answered.`);
  }

  private async batch(path: string, field: string, entries: object[]): Promise<void> {
    for (let from = 0; from < entries.length; from += 1000) {
      const { results } = await this.call<{ results: JsonObject[] }>('POST', path, {
        [field]: entries.slice(from, from + 1000),
      });
      const refused = results.find(({ error }) => error);
      if (refused) throw new Error(`${path} refused an entry: ${JSON.stringify(refused)}`);
    }
  }

  async prepare(): Promise<void> {
    const { receiver, witness } = this.world;
    const retry = { attempts: MAX_ATTEMPTS, backoff: '300ms', factor: 1.2 };
    const hook = { channel: 'webhook', endpoint: 'receiver', retry };
    const mail = { channel: 'email', subject: 'Numbers', text: '<{{ data.n }}>', retry };
    const steps = {
      hook,
      mail,
      digest: {
        ...mail,
        text: '{% for e in events %}<{{ e.data.n }}>{% endfor %}',
        digest: { window: '1s' },
      },
      inbox: { channel: 'inbox', title: '{{ data.n }}', retry },
      probe: { ...hook, endpoint: 'witness' },
    };
    await this.call('PUT', '/v1/endpoints/receiver', receiver.endpoint());
    await this.call('PUT', '/v1/endpoints/witness', witness.endpoint());
    for (const [on, step] of Object.entries(steps)) {
      await this.call('PUT', `/v1/workflows/${on}`, {
        on,
        category: on,
        priority: on === 'probe' ? 'high' : 'normal',
        steps: [step],
      });
    }
    const users = [...USERS, OPTED_OUT].map((id) => ({
      id,
      email: `${id}@example.com`,
      attributes: { listed: id !== OPTED_OUT },
    }));
    await this.batch('/v1/users/batch', 'users', users);
    await this.call('PUT', `/v1/users/${OPTED_OUT}/preferences`, { channels: { email: false } });
    await this.call('PUT', '/v1/expirables/coupon', { endpoint: 'receiver' });
  }

  private event(type: string, note: (n: number) => unknown, more: object = {}) {
    const n = ++this.numbered;
    note(n);
    return { type, idempotencyKey: n, recipients: [USERS[n % USERS.length]], data: { n }, ...more };
  }

  async round(deliveries: number): Promise<void> {
    const { expected, inboxCounts, reminderTimes, random } = this;
    const some = <Entry>(share: number, make: () => Entry) =>
      Array.from({ length: Math.ceil(deliveries * share) }, make);
    const reminders = some(SHARES.reminders, () => {
      const [n, at] = [++this.numbered, Date.now() + random.between(0, 4000)];
      reminderTimes.set(n, at);
      return {
        id: n,
        type: 'hook',
        recipients: USERS.slice(0, 1),
        data: { n },
        schedule: { at: new Date(at) },
      };
    });
    const ownerOf = (n: number) => USERS[n % USERS.length] ?? '';
    const events = [
      ...some(SHARES.hooks, () => this.event('hook', (n) => expected.hooks.push(n))),
      ...some(SHARES.mails, () => this.event('mail', (n) => expected.mails.push(n))),
      ...some(SHARES.digests, () => this.event('digest', (n) => expected.digests.push(n))),
      ...some(SHARES.inbox, () =>
        this.event('inbox', (n) => inboxCounts.set(ownerOf(n), (inboxCounts.get(ownerOf(n)) ?? 0) + 1)),
      ),
      this.event('hook', (n) => this.broadcasts.push(n), {
        recipients: null,
        audience: { where: { listed: true } },
      }),
      this.event('mail', (n) => this.forbidden.push(n), { recipients: [OPTED_OUT] }),
    ];
    await Promise.all([
      this.batch('/v1/events/batch', 'events', events),
      this.batch('/v1/reminders/batch', 'reminders', reminders),
      this.publishAndCancel(),
      this.issueAndRedeem(),
    ]);
  }

  private async publishAndCancel(): Promise<void> {
    const sendAt = new Date(Date.now() + 3000);
    const event = this.event('hook', () => undefined, { sendAt });
    const { id } = await this.call('POST', '/v1/events', event);
    await this.call('POST', '/v1/events/cancel', { id });
    if (Date.now() < sendAt.getTime()) this.forbidden.push(event.data.n);
  }

  private async issueAndRedeem(): Promise<void> {
    const expiresAt = new Date(Date.now() + this.random.between(0, 1500));
    const items = Array.from({ length: 50 }, () => ({ id: `c${++this.numbered}`, expiresAt }));
    await this.call('POST', '/v1/expirables/coupon/items', { items });
    for (const { id } of items) this.coupons.set(id, 'lapsing');
    for (const { id } of items.slice(0, 5)) {
      const { httpStatus } = await this.call(
        'POST',
        `/v1/expirables/coupon/items/${id}/redeem`,
        { idempotencyKey: id },
        409,
      );
      if (httpStatus === 200) this.coupons.set(id, 'redeemed');
    }
  }

  /** How long one urgent event takes to get through, in milliseconds. */
  async probe(): Promise<number> {
    const startedAt = Date.now();
    const event = this.event('probe', () => undefined);
    await this.call('POST', '/v1/events', event);
    const arrival = this.world.witness.accepted.matching(
      ({ data }) => (data.data as JsonObject).n === event.data.n,
    );
    return arrival.then(
      () => Date.now() - startedAt,
      () => Infinity,
    );
  }
}
