import { execSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ApiClient } from '#libs/testing/api-client';
import { parseMail, SmtpFake } from '#libs/testing/fakes/smtp-fake';
import { Stack } from '#libs/testing/stack';
import { stoppedAfter } from '#libs/testing/suites';
import { eventually } from '#libs/testing/waiting';

describe('a first run, with no settings', () => {
  const keep = stoppedAfter('all');
  let stack, belfry, api, key;

  async function start(env) {
    belfry = await stack.start([], env);
    key = (await belfry.line(/API key/)).split(' ').at(-1);
    api = new ApiClient(() => belfry.url, key);
  }

  async function apply(files) {
    mkdirSync(join(stack.folder, 'workflows'), { recursive: true });
    for (const [name, text] of Object.entries(files))
      writeFileSync(join(stack.folder, 'workflows', name), text);
    const command = stack.cli(['apply', 'workflows']);
    return { code: await command.exited, text: command.text };
  }

  beforeAll(async () => {
    stack = await keep(
      Stack.create({ mode: 'embedded', env: { BELFRY_API_KEY: undefined, BELFRY_SECRET: undefined } }),
    );
    await start();
  });

  it('prints a curl line that produces a notification', async () => {
    const { id } = JSON.parse(
      execSync(`${await belfry.line(/^ +curl /)} --silent --noproxy '*'`, { encoding: 'utf8' }),
    );
    await eventually(async () =>
      expect(await api.list('/v1/sandbox/messages')).toMatchObject([
        { eventId: id, to: 'you@example.com', content: { subject: 'Welcome to Belfry' } },
      ]),
    );
  });

  it('keeps a second process out of its folder', async () => {
    const second = stack.cli(['start']);
    expect(await second.exited).toBe(1);
    expect(second.text).toMatch(/^BELFRY_DATA_DIR: another Belfry process/);
  });

  it('applies a folder of workflows, or none of it', async () => {
    const workflow = (text) =>
      `on: greet\r\ncategory: tests\r\nsteps:\r\n  - channel: sms\r\n    body: "${text}"\r\n`;
    const refused = await apply({ 'a.yaml': workflow('Hi'), 'b.yml': workflow('{{ user.name | shout }}') });
    expect(refused).toEqual({
      code: 1,
      text: expect.stringMatching(/b\.yml:5: steps\.0\.body: undefined filter: shout/),
    });
    expect((await api.request('GET', '/v1/workflows/a')).status).toBe(404);
    expect(await apply({ 'b.yml': `\uFEFF${workflow('Hi')}` })).toEqual({
      code: 0,
      text: 'a: version 1\nb: version 1',
    });
  });

  it('keeps its key and what it accepted across kill -9, and sends real mail once SMTP_URL is in .env', async () => {
    await api.post('/v1/queues/email/pause');
    await api.post('/v1/events', { type: 'belfry.welcome', recipients: [{ email: 'ada@example.com' }] });
    await belfry.stop('SIGKILL');

    const smtp = await keep(new SmtpFake().start());
    writeFileSync(join(stack.folder, '.env'), `SMTP_URL=${smtp.url}\n`);
    const firstKey = key;
    await start();
    expect(key).toBe(firstKey);
    await api.post('/v1/queues/email/resume');
    const [mail] = await smtp.mails.until((mails) => mails.length > 0);
    expect(await parseMail(mail)).toMatchObject({
      subject: 'Welcome to Belfry',
      to: { text: 'ada@example.com' },
    });
  });

  it('refuses a service that does not exist', async () => {
    const command = stack.cli(['start', 'emailworker']);
    expect(await command.exited).toBe(1);
    expect(command.text).toContain('email-worker');
  });
});
