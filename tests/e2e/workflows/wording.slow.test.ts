import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FORMER_DEFAULT_LAYOUTS } from '#libs/pipeline/workflows/default-layout';
import { parseMail, SmtpFake } from '#libs/testing/fakes/smtp-fake';
import { firingsOf } from '#libs/testing/reminders';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';
import { inMs } from '#libs/testing/waiting';

describeWithServers('workflows', () => {
  const keep = stoppedAfter('all');
  let stack, api, smtp;

  const workflow = (key, steps, more = {}) => ({ on: key, category: 'tests', steps, ...more });
  const save = (key, ...rest) => api.put(`/v1/workflows/${key}`, workflow(key, ...rest));
  const mailTo = async (address) =>
    parseMail((await smtp.mails.matching(({ raw }) => raw.includes(address)))[0]);

  async function send(key, step, locale, data = {}) {
    await save(key, [{ channel: 'email', subject: 'Hello', ...step }]);
    await stack.publish({ type: key, recipients: [{ email: `${key}@example.com`, locale }], data });
    return mailTo(`${key}@example.com`);
  }

  async function apply(text, ...flags) {
    writeFileSync(join(stack.folder, 'hook.yaml'), text);
    const program = stack.cli(['apply', 'hook.yaml', ...flags]);
    return [await program.exited, program.text];
  }

  beforeAll(async () => {
    smtp = await keep(new SmtpFake().start());
    stack = await keep(runningStack({ env: smtp.env, config: { defaultTimezone: 'Europe/Berlin' } }));
    api = stack.api;
  });

  describe('what they send', () => {
    it('has exact prices, and dates as the reader writes them', async () => {
      const text = '{{ data.price | times: 3 }} {{ data.day | date: "%x" }}';
      const mail = await send('priced', { text }, 'de-DE', { price: 19.9, day: '2027-03-01' });
      expect(mail.text.trim()).toBe('59.7 1.3.2027');
    });

    it('is in the closest language, with its direction in any layout', async () => {
      const step = { html: 'Hello', locales: { he: { html: 'שלום' } } };
      const { html } = await send('hebrew', { ...step, layout: 'default' }, 'iw_IL');
      expect(html).toMatch(/<html lang="he" dir="rtl">.*שלום/s);
      await api.put('/v1/layouts/own', { html: '<p lang="{{ lang }}" dir="{{ dir }}">{{ content }}</p>' });
      expect((await send('framed', { ...step, layout: 'own' }, 'he')).html).toContain(
        '<p lang="he" dir="rtl">',
      );
    });

    it('leads to an unsubscribe page in the closest language', async () => {
      await api.put('/v1/categories/tests', { label: 'Tests', locales: { 'zh-TW': { label: '測試' } } });
      const page = async (key, locale, headers) => {
        const { text } = await send(key, { text: '{{ unsubscribeUrl }}' }, locale);
        return (await api.request('GET', new URL(text.trim()).pathname, undefined, { headers })).body;
      };
      expect(await page('hongkong', 'zh-HK')).toMatch(/<html lang="zh">.*測試/s);
      const headers = { 'accept-language': 'fr, zh-HK;q=0.8' };
      expect(await page('browsing', undefined, headers)).toMatch(/<html lang="zh">.*測試/s);
      await api.put('/v1/users/wing', { locale: 'zh-HK' });
      expect(await api.list('/v1/users/wing/categories')).toContainEqual(
        expect.objectContaining({ label: '測試' }),
      );
    });

    it('obeys brackets in a condition', async () => {
      const step = { text: 'Sent', when: '(data.a and data.b) or data.c' };
      expect((await send('bracketed', step, undefined, { c: true })).text.trim()).toBe('Sent');
    });

    it.each([
      [100, 'Jo Mei Al Guest Sam '],
      [2, 'Jo Mei Al '],
    ])('names each person of a digest once, when it shows %d events', async (maxEvents, listed) => {
      const type = `digest${maxEvents}`;
      const text =
        '{% for one in actors %}{{ one.name }} {% endfor %}of {{ actorCount }}: {{ actors | names }}';
      await save(type, [{ channel: 'email', subject: 'News', text, digest: { window: '1s', maxEvents } }]);
      const actors = ['Sam', 'Guest', 'Jo', undefined, 'Guest', 'Al', 'Mei', 'Jo', 'Jo'].map(
        (name) => name && (name === 'Guest' ? { name } : { id: name, name }),
      );
      await stack.publishMany(
        actors.map((actor) => ({ type, actor, recipients: [{ email: `${type}@example.com` }] })),
      );
      expect((await mailTo(`${type}@example.com`)).text.trim()).toBe(`${listed}of 5: Jo, Mei and 3 others`);
    });

    it("names the installation's zone in a task's reminder to a user who has none", async () => {
      const reminders = [{ schedule: { at: inMs(-1000) } }];
      await api.put('/v1/tasks/rent', {
        userId: 'zoneless',
        title: 'Rent',
        dueAt: '2090-03-01T07:00:00Z',
        reminders,
      });
      await stack.settled((await firingsOf(stack, '/v1/tasks/rent'))[0].eventId);
      expect(await api.list('/v1/users/zoneless/inbox')).toMatchObject([
        { body: 'Due 2090-03-01 08:00 Europe/Berlin' },
      ]);
    });
  });

  describe('saving one', () => {
    it('warns of what is missing or may be misread, and saves it all the same', async () => {
      await api.put('/v1/endpoints/billing', { url: 'http://127.0.0.1:1/' });
      await api.put('/v1/categories/orders', { label: 'Orders' });
      const steps = [
        { channel: 'webhook', endpoint: 'biling' },
        { channel: 'wecom', robot: 'ops', body: '{% if a or b and c %}a{% endif %}' },
        { channel: 'push', title: 'a', apps: ['courier'] },
      ];
      expect(await save('doubtful', steps, { category: 'order', when: 'a and b or c' })).toMatchObject({
        version: 1,
        warnings: [
          /^category: .*did you mean "orders"\?$/,
          /^when: .*read from the right: a and \(b or c\)\./,
          /^steps.1.body: .*a or \(b and c\).*\(line 1\)$/,
          /^steps.0.endpoint: there is no endpoint "biling".*did you mean "billing"\?$/,
          /^steps.1.robot: the settings name no robot "ops"/,
          /^steps.2.apps.0: the settings name no app "courier"/,
        ].map((pattern) => expect.stringMatching(pattern)),
      });
      const sound = await save('sound', [{ channel: 'webhook', endpoint: 'billing' }], {
        category: 'orders',
      });
      expect(sound.warnings).toEqual([]);
    });

    it('with apply shows the warnings by file and line, and takes what the API gave', async () => {
      const text = 'on: hook\ncategory: tests\nsteps:\n  - channel: webhook\n    endpoint: nowhere\n';
      const warning = expect.stringContaining(
        'hook.yaml:5: warning: steps.0.endpoint: there is no endpoint "nowhere"',
      );
      expect(await apply(text, '--check')).toEqual([2, warning]);
      expect(await apply(text)).toEqual([0, warning]);
      const read = JSON.stringify(await api.get('/v1/workflows/hook'));
      expect(await apply(read)).toEqual([0, expect.stringContaining('hook: version 1, unchanged')]);
    });

    it('names the limit of nesting', async () => {
      const deep = `${'{% if a %}'.repeat(9000)}{{ content }}${'{% endif %}'.repeat(9000)}`;
      const when = `${'('.repeat(900)}a${')'.repeat(900)}`;
      const errors = async (path, body) => (await api.request('PUT', path, body)).body.errors;
      const blocks = 'blocks are nested deeper than 100 levels (line 1)';
      expect(await errors('/v1/layouts/deep', { html: deep })).toEqual([{ path: 'html', message: blocks }]);
      expect(
        await errors('/v1/workflows/deep', workflow('deep', [{ channel: 'sms', body: deep }], { when })),
      ).toEqual([
        { path: 'when', message: 'brackets are nested deeper than 100 levels' },
        { path: 'steps.0.body', message: blocks },
      ]);
      expect(await apply(`on: ${'['.repeat(9000)}${']'.repeat(9000)}`)).toEqual([
        1,
        expect.stringContaining('hook.yaml:1: this is nested deeper than 32 levels'),
      ]);
    });
  });

  describe('an upgrade', () => {
    const ZONE_IN_0_1_0 = `{% assign zone = user.timezone | default: 'UTC' %}Due {{ data.dueAt | date: '%Y-%m-%d %H:%M', zone }}{% unless user.timezone %} UTC{% endunless %}`;
    const read = () =>
      Promise.all(['/v1/workflows/task.reminder', '/v1/layouts/default'].map((path) => api.get(path)));
    const restart = async () => (await stack.start(['ingest', 'scheduler'])).stop();

    it("renews the task workflow and the layout that 0.1.0 stored, but not a user's own", async () => {
      const [workflow, layout] = await read();
      const former = JSON.stringify(workflow.steps).replace(/Due .*?\{% endunless %\}/g, ZONE_IN_0_1_0);
      await stack.sql(
        `update workflow_versions set definition = jsonb_set(definition::jsonb, '{steps}', $1)::json where key = 'task.reminder'`,
        [former],
      );
      await api.put('/v1/layouts/default', FORMER_DEFAULT_LAYOUTS[0]);
      await restart();
      expect(await read()).toMatchObject([{ version: 2, steps: workflow.steps }, { html: layout.html }]);

      await api.put('/v1/workflows/task.reminder', { ...workflow, steps: JSON.parse(former) });
      await api.put('/v1/layouts/default', { html: '<hr>{{ content }}' });
      const own = await read();
      await restart();
      expect(await read()).toEqual(own);
    });
  });
});
