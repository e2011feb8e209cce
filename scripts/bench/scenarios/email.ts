import { fileURLToPath } from 'node:url';
import { sleep } from '#libs/platform/runtime/waiting';
import { Program } from '#libs/testing/programs';
import type { Stack } from '#libs/testing/stack';
import { type Bench, median, percentile, secondsFor } from '../bench.js';
import { SAMPLE_SENDER, sampleMail } from '../sample-mail.js';
import { SmtpSink } from '../smtp-sink.js';

const ROUNDS = 3;
const BARE_NODEMAILER = fileURLToPath(new URL('../bare-nodemailer.js', import.meta.url));

async function measure(
  bench: Bench,
  stack: Stack,
  sink: SmtpSink,
  bare: Program,
  count: number,
): Promise<void> {
  await Promise.all([stack.start(), bare.line(/^ready$/)]);
  const { text, ...withoutText } = sampleMail('{{ user.name }}', '{{ subject.id }}');
  const steps = { both: { ...withoutText, text }, derived: { ...withoutText, layout: 'default' } };
  for (const [type, step] of Object.entries(steps))
    await stack.api.put(`/v1/workflows/${type}`, {
      on: type,
      category: 'orders',
      steps: [{ channel: 'email', ...step }],
    });

  let published = 0;
  const eventOf = (type: string) => {
    const id = published++;
    return { type, subject: { id }, recipients: [{ name: `Buyer ${id}`, email: `buyer${id}@example.com` }] };
  };
  const secondsUntil = (mails: number, start: () => unknown) =>
    secondsFor(() => Promise.all([sink.receives(mails), start()]));
  const belfryRound = (type: string) => () =>
    stack.publishMany(Array.from({ length: count }, () => eventOf(type)));

  // The three take turns, so that a busy moment weighs on each alike. The first round only warms up.
  const contenders = [() => bare.child.kill('SIGUSR2'), belfryRound('both'), belfryRound('derived')];
  const seconds = contenders.map((): number[] => []);
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [index, start] of contenders.entries()) {
      seconds[index]?.push(await secondsUntil(count, start));
      await stack.idle();
    }
  }
  const [bareRate = NaN, rate = NaN, derivedRate = NaN] = seconds.map((all) => count / median(all.slice(1)));
  bench.report({ name: 'Bare pooled nodemailer', value: bareRate, unit: '/s' });
  bench.report({ name: 'Events to email, with a personal subject, text and HTML', value: rate, unit: '/s' });
  bench.report({ name: '  against bare nodemailer', value: rate / bareRate, unit: 'times', atLeast: 1.3 });
  bench.report({
    name: 'The same in a layout, with the text derived from the HTML',
    value: derivedRate,
    unit: '/s',
  });

  const lone: number[] = [];
  for (let index = 0; index < 200; index++) {
    await sleep(20);
    lone.push((await secondsUntil(1, () => stack.publish(eventOf('both')))) * 1000);
  }
  const name = 'A lone event, from request to SMTP server';
  bench.report({ name: `${name}, p50`, value: median(lone), unit: 'ms', atMost: 8 });
  bench.report({ name: `${name}, p99`, value: percentile(lone, 0.99), unit: 'ms', atMost: 20 });
}

export function run(bench: Bench): Promise<void> {
  const count = bench.size(5000);
  return SmtpSink.during((sink) => {
    const bare = new Program(process.execPath, [BARE_NODEMAILER, sink.url, String(count)]);
    return bench
      .withStack({ env: { SMTP_URL: sink.url, EMAIL_FROM: SAMPLE_SENDER } }, (stack) =>
        measure(bench, stack, sink, bare, count),
      )
      .finally(() => bare.stop('SIGKILL'));
  });
}
