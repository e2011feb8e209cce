import type { ItemView, SweepView } from '#libs/features/expiry/schemas';
import type { ImportReport } from '#libs/platform/contracts/imports';
import type { ApiClient, Reply } from './api-client.js';
import type { ReceivedWebhook, WebhookReceiver } from './fakes/webhook-receiver.js';
import { eventually } from './waiting.js';

type ReportedItem = Pick<ItemView, 'id' | 'userId' | 'group' | 'data'>;

export const LONG_AGO = '2020-01-01T00:00:00.000Z';
export const FAR_OFF = '2999-01-01T00:00:00.000Z';

export const numbered = (prefix: string, count: number, fields: object) =>
  Array.from({ length: count }, (_, index) => ({ id: `${prefix}${index}`, ...fields }));

/** One kind of expirable, as its owner's code and its receiver see it. */
export class CouponShop {
  readonly path: string;

  constructor(
    private readonly api: ApiClient,
    private readonly receiver: WebhookReceiver,
    readonly kind: string,
  ) {
    this.path = `/v1/expirables/${encodeURIComponent(kind)}`;
  }

  /** Each kind gets an endpoint of its own, so that one test's outage is not another's. */
  async open(settings: object = {}): Promise<this> {
    await this.api.put(`/v1/endpoints/${encodeURIComponent(this.kind)}`, this.receiver.endpoint());
    await this.api.put(this.path, { endpoint: this.kind, ...settings });
    return this;
  }

  async put(items: object[], query = '') {
    return (await this.api.post<{ results: unknown[] }>(`${this.path}/items${query}`, { items })).results;
  }

  upload(text: string | Buffer, type: string, query = ''): Promise<Reply<ImportReport>> {
    return this.api.request('POST', `${this.path}/items${query}`, text, {
      headers: { 'content-type': type },
    });
  }

  async load(items: object[]): Promise<ImportReport> {
    const reply = await this.upload(
      items.map((item) => `${JSON.stringify(item)}\n`).join(''),
      'application/x-ndjson',
    );
    if (reply.body.imported !== items.length)
      throw new Error(`The load fell short: ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  item = (id: string) => this.api.get<ItemView>(`${this.path}/items/${encodeURIComponent(id)}`);
  redeem = (id: string, body?: object) => this.api.request('POST', `${this.path}/items/${id}/redeem`, body);
  revoke = (id: string, body?: object) => this.api.request('POST', `${this.path}/items/${id}/revoke`, body);
  move = (id: string, expiresAt: string | null) =>
    this.api.request('PATCH', `${this.path}/items/${id}`, { expiresAt });
  end = (group: string) => this.api.post(`${this.path}/expire`, { group });
  sweeps = () => this.api.list<SweepView>(`${this.path}/sweeps`);

  owns = (webhook: ReceivedWebhook) => webhook.data.kind === this.kind;

  /** The accepted batches, each `webhook-id` once. */
  get batches(): ReportedItem[][] {
    const own = this.receiver.accepted.items.filter(this.owns);
    return [...new Map(own.map(({ id, data }) => [id, data.items as ReportedItem[]])).values()];
  }

  get reportedIds(): string[] {
    return this.batches.flatMap((items) => items.map(({ id }) => id)).sort();
  }

  async unreported(): Promise<number | undefined> {
    const kinds = await this.api.list<{ kind: string; unreported: number }>('/v1/expirables');
    return kinds.find(({ kind }) => kind === this.kind)?.unreported;
  }

  /** Waits until at least `count` items are reported and none is owed, and gives their ids. */
  async swept(count: number): Promise<string[]> {
    await this.receiver.accepted.until(() => this.reportedIds.length >= count);
    await eventually(
      async () =>
        (await this.unreported()) === 0 && (await this.sweeps()).every(({ status }) => status === 'done'),
    );
    return this.reportedIds;
  }
}
