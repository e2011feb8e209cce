import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseMail, SmtpFake } from '#libs/testing/fakes/smtp-fake';
import { Stack } from '#libs/testing/stack';
import { describeWithServers, stoppedAfter } from '#libs/testing/suites';

const ORDER = ['--data', '{"orderId":"A-1","carrier":"DHL"}'];

describeWithServers('a project made by belfry init', () => {
  const keep = stoppedAfter('all');
  let stack, smtp, belfry, created;

  const pathOf = (name) => join(stack.folder, name);
  const edit = (name, from, to) =>
    writeFileSync(pathOf(name), readFileSync(pathOf(name), 'utf8').replace(from, to));
  async function run(...args) {
    const command = stack.cli(args);
    return { code: await command.exited, text: command.text };
  }

  beforeAll(async () => {
    smtp = await keep(new SmtpFake().start());
    smtp.onRecipient = (address) =>
      ({ 'gone@example.com': '550 5.1.1 No such user', 'busy@example.com': '450 4.2.1 Busy' })[address];
    stack = await keep(Stack.create({ env: smtp.env }));
    writeFileSync(pathOf('.env'), 'TWILO_FROM=+14155550100\n');
    created = await run('init');
    edit('belfry.yaml', '# channels:', 'channels: { sms: { sandbox: true } }');
    belfry = await stack.start();
  });

  it('keeps a file that was there, and points editors at schemas on the disk', () => {
    expect(created).toEqual({ code: 0, text: expect.stringMatching(/^kept +\.env$/m) });
    expect(readFileSync(pathOf('.env'), 'utf8')).toBe('TWILO_FROM=+14155550100\n');
    for (const name of ['belfry.yaml', 'workflows/order-shipped.yaml', 'workflows/layouts/main.yaml']) {
      const [, schema] = /^# yaml-language-server: \$schema=(.*)/.exec(readFileSync(pathOf(name), 'utf8'));
      expect(existsSync(join(dirname(pathOf(name)), schema))).toBe(true);
    }
  });

  it('warns of a misspelt name in .env', () => {
    expect(belfry.text).toMatch(/\.env:1: TWILO_FROM is not a setting; did you mean \W+TWILIO_FROM/);
  });

  it('names the Belfry that does not know a key', async () => {
    expect(await run('keys', 'list', '--key', 'the-key-of-another-belfry')).toEqual({
      code: 1,
      text: `The key is unknown or has been revoked. The Belfry that was called is ${belfry.url}.`,
    });
  });

  it('gives the line of a wrong value in .env', async () => {
    writeFileSync(pathOf('.env'), '# ours\nBELFRY_LEASE=30\n');
    const refused = await run('start');
    writeFileSync(pathOf('.env'), '');
    expect(refused).toEqual({ code: 1, text: expect.stringMatching(/^\.env:2: BELFRY_LEASE: .*30s/) });
  });

  it('applies nothing while a workflow names a layout that is nowhere', async () => {
    edit('workflows/order-shipped.yaml', 'layout: main', 'layout: mian');
    const refused = await run('apply');
    edit('workflows/order-shipped.yaml', 'layout: mian', 'layout: main');
    expect(refused).toEqual({
      code: 1,
      text: expect.stringContaining(
        'order-shipped.yaml:7: steps.0.layout: there is no layout "mian"; did you mean "main"?',
      ),
    });
    expect((await stack.api.request('GET', '/v1/layouts/main')).status).toBe(404);
  });

  it('shows a new workflow without the defaults that nobody wrote', async () => {
    const { text } = await run('apply', '--check');
    expect(text).toContain('+    fallbackFor: sms');
    expect(text).not.toMatch(/onUncertain|retry/);
  });

  it('lists providers with their state in words', async () => {
    expect((await run('providers')).text).toMatch(/^CHANNEL +NAME .*\nemail +smtp +smtp +working +-$/);
  });

  it('applies layouts, categories and workflows, and then shows only what differs', async () => {
    expect(await run('apply')).toEqual({
      code: 0,
      text: 'layout main: saved\ncategory orders: saved\norder-shipped: version 1\nsign-in-code: version 1',
    });
    expect(await run('apply', '--check')).toEqual({
      code: 0,
      text: '0 to create, 0 to change, 4 unchanged.',
    });

    edit('workflows/sign-in-code.yaml', 'priority: high', 'priority: low');
    const { code, text } = await run('apply', '--check');
    expect(code).toBe(2);
    expect(text.match(/^[-+]\w.*/gm)).toEqual(['-priority: high', '+priority: low']);
    expect(await stack.api.get('/v1/workflows/sign-in-code')).toMatchObject({ version: 1 });
  });

  it('follows an event until its mail is sent', async () => {
    const sent = await run('send', 'order.shipped', '--to', 'ada@example.com', ...ORDER);
    expect(sent).toEqual({ code: 0, text: expect.stringContaining('email to ada@example.com: sent') });
    const mail = await parseMail(smtp.mails.items.find(({ to }) => to.includes('ada@example.com')));
    expect(mail).toMatchObject({
      subject: 'Order A-1 has shipped',
      html: expect.stringContaining('max-width:560px'),
    });
  });

  it('reads belfry.yaml unasked, and says when a message went only to the sandbox', async () => {
    writeFileSync(pathOf('secrets.json'), '{"code":"493817"}');
    expect(
      await run('send', 'sign-in.requested', '--to', '+14155550123', '--secrets', '@secrets.json'),
    ).toEqual({
      code: 0,
      text: expect.stringContaining('1 sent (1 only to the sandbox'),
    });
    expect(await stack.api.list('/v1/sandbox/messages')).toMatchObject([
      { to: '+14155550123', content: { body: 'Your sign-in code is 493817.' } },
    ]);
  });

  it('does not wait for a step that is put off', async () => {
    const steps = [{ channel: 'inbox', title: 'Later', delay: '1d' }];
    await stack.api.put('/v1/workflows/later', { on: 'later', category: 'tests', steps });
    const { code, text } = await run('send', 'later', '--to', 'id:ada@example.com', '--json');
    expect(code).toBe(0);
    expect(JSON.parse(text).deliveries).toMatchObject([{ userId: 'ada@example.com', state: 'scheduled' }]);
  });

  it.each([
    [['order.shipped', '--to', 'gone@example.com', ...ORDER], 1, /No such user[^]*1 failed/],
    [['order.shiped', '--to', 'ada@example.com'], 1, /did you mean "order.shipped"\?\nNothing was sent/],
    [['order.shipped', '--data', '{orderId:1}'], 1, /^--data: must be JSON/],
    [['order.shipped', '--to', 'busy@example.com', ...ORDER, '--timeout', '100ms'], 2, /Not finished yet/],
  ])('ends send %j with the code %i', async (args, code, text) => {
    expect(await run('send', ...args)).toEqual({ code, text: expect.stringMatching(text) });
  });
});
