import type { EventReport } from '#libs/pipeline/events/view-schemas';
import { sleep } from '#libs/platform/runtime/waiting';
import type { Stack } from '#libs/testing/stack';
import { type Bench, median, secondsFor } from '../bench.js';
import { Probes } from '../probes.js';
import { WebhookLoad } from '../webhook-load.js';

const TRIES = 3;
const EVERY_MS = 20;
const TARGET_MS = 1000;

const TEMPLATES = {
  'a range of a billion': '{% for i in (1..1000000000) %}{% endfor %}',
  'nested loops':
    '{% assign r = (1..2000) %}{% for a in r %}{% for b in r %}{% for c in r %}{% endfor %}{% endfor %}{% endfor %}',
  'a string that doubles':
    '{% assign s = "x" %}{% for i in (1..60) %}{% assign s = s | append: s %}{% endfor %}',
  'a nested search': `{% assign r = (1..20000) %}{{ r | where_exp: "a", "r | has_exp: 'b', 'b < 0'" | size }}`,
};

async function untilDead(stack: Stack): Promise<void> {
  const id = await stack.publish({ type: 'runaway', recipients: [{ email: 'someone@example.com' }] });
  for (;;) {
    const { counts, status } = await stack.api.get<EventReport>(`/v1/events/${id}`);
    if (counts.dead) return;
    if (status === 'done') throw new Error(`The template did not fail: ${JSON.stringify(counts)}`);
    await sleep(10);
  }
}

async function measure(bench: Bench, load: WebhookLoad): Promise<void> {
  const { stack } = load;
  const probes = await Probes.beside(load, 'normal');
  const usual = await probes.sample(EVERY_MS, (sent) => sent < 100);
  bench.report({ name: 'Other messages with no runaway template, p50', value: median(usual), unit: 'ms' });

  let running = true;
  async function failEach() {
    for (const [name, text] of Object.entries(TEMPLATES)) {
      const steps = [{ channel: 'email', subject: 'Runaway', text }];
      await stack.api.put('/v1/workflows/runaway', { on: 'runaway', category: 'orders', steps });
      const seconds: number[] = [];
      while (seconds.length < TRIES) seconds.push(await secondsFor(() => untilDead(stack)));
      bench.report({
        name: `From request to dead letter at worst, with ${name}`,
        value: Math.max(...seconds) * 1000,
        unit: 'ms',
        atMost: TARGET_MS,
      });
    }
  }
  const [delays] = await Promise.all([
    probes.sample(EVERY_MS, () => running),
    failEach().finally(() => (running = false)),
  ]);
  bench.report({ name: 'Other messages meanwhile, p50', value: median(delays), unit: 'ms' });
  bench.report({
    name: `  the slowest of ${delays.length}`,
    value: Math.max(...delays),
    unit: 'ms',
    atMost: TARGET_MS,
  });
}

export const run = (bench: Bench) =>
  WebhookLoad.during(bench, (load) => measure(bench, load), {
    config: { channels: { email: { sandbox: true } } },
  });
