export const SAMPLE_TYPE = 'order.shipped';
export const SAMPLE_USERS = 10_000;

export const sampleEvent = (n: number) => ({
  type: SAMPLE_TYPE,
  source: 'shop',
  idempotencyKey: `order-${n}-shipped`,
  recipients: [`user-${n % SAMPLE_USERS}`],
  subject: { type: 'order', id: String(n), title: 'Blue kettle' },
  data: { carrier: 'DHL', total: n % 500 },
});
