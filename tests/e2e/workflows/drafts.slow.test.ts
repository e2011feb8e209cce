import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { storedRows } from '#libs/testing/stored-rows';
import { describeIf, runningStack, stoppedAfter } from '#libs/testing/suites';

const mail = (type, subject, more = '') => `# Ask Mei before changing this.
on: ${type}
category: orders
steps:
  - channel: email
    subject: "${subject}" # Keep it short.
    text: Hello
${more}`;

/** Approval is required on PostgreSQL and not on the embedded engine, so that two stacks cover both settings. */
function suite(mode, requireApproval) {
  const keep = stoppedAfter('all');
  let stack, api, ada, bo;

  const keyFor = async (name, scopes) => api.as((await api.post('/v1/keys', { name, scopes })).key);
  const refusal = async (...call) => {
    const [caller, method, path, body, headers] = call;
    const reply = await caller.request(method, path, body, { headers });
    return `${reply.status} ${reply.body.code}`;
  };
  async function publish(path, note) {
    const { revision } = await ada.get(path);
    if (requireApproval) await bo.post(`${path}/approve`, { revision });
    return ada.post(`${path}/publish`, { revision, note });
  }
  async function run(...args) {
    const program = stack.cli(args);
    return { code: await program.exited, text: program.text };
  }

  beforeAll(async () => {
    const config = {
      drafts: { requireApproval },
      channels: { email: { sandbox: true }, sms: { sandbox: true } },
    };
    stack = await keep(runningStack({ mode, config }));
    ({ api } = stack);
    ada = await keyFor('Ada', ['draft', 'release']);
    bo = await keyFor('Bo', ['draft', 'release']);
  });

  it('changes nothing until it is published, and keeps its comments, author and note', async () => {
    const path = '/v1/drafts/workflow/paid';
    await api.post('/v1/versions/workflow/paid', { text: mail('paid', 'Old') });
    expect(await ada.put(path, { text: mail('paid', 'New') })).toMatchObject({
      ...{ state: 'draft', baseVersion: 1, overtaken: false, author: 'Ada', errors: [] },
    });
    expect((await ada.get(`${path}/diff`)).diff.match(/^[-+].*/gm)).toEqual([
      '-    subject: "Old" # Keep it short.',
      '+    subject: "New" # Keep it short.',
    ]);
    const subjectNow = async () => {
      const id = await stack.publish({ type: 'paid', recipients: [{ email: 'mei@example.com' }] });
      await stack.settled(id);
      return (await api.list('/v1/sandbox/messages'))[0].content.subject;
    };
    expect(await subjectNow()).toBe('Old');

    await publish(path, 'Friendlier');
    expect(await subjectNow()).toBe('New');
    expect(await refusal(ada, 'GET', path)).toBe('404 not_found');
    expect(await ada.get('/v1/versions/workflow/paid/live')).toMatchObject({
      ...{ version: 2, text: mail('paid', 'New'), author: 'Ada', note: 'Friendlier' },
      approvedBy: requireApproval ? 'Bo' : null,
    });

    await api.delete('/v1/workflows/paid');
    expect(await ada.post(`${path}/restore`, { version: 1 })).toMatchObject({ text: mail('paid', 'Old') });
    expect(await publish(path)).toMatchObject({ version: 3, note: 'Restore version 1' });
    expect(await subjectNow()).toBe('Old');
    expect(await refusal(ada, 'POST', `${path}/restore`, { version: 9 })).toBe('404 not_found');
  });

  it.each([
    ['on: [', { line: 1 }],
    [mail('a', '{{ a | shout }}'), { line: 6, path: 'steps.0.subject' }],
    [mail('a', 'A', '    layout: nowhere'), { line: 8, path: 'steps.0.layout' }],
    [mail('a', 'A', 'key: other'), { line: 8, path: 'key' }],
    ['on: a\ncategory: a\non: b', { line: 3, message: 'Map keys must be unique' }],
    ['- a', { line: 1 }],
  ])('is saved with a mistake, which is named by its line and stops publishing: %j', async (text, error) => {
    const { errors, revision } = await ada.put('/v1/drafts/workflow/faulty', { text });
    expect(errors[0]).toMatchObject(error);
    const step = requireApproval ? 'approve' : 'publish';
    expect(await refusal(bo, 'POST', `/v1/drafts/workflow/faulty/${step}`, { revision })).toBe(
      '400 invalid_input',
    );
    expect((await ada.get('/v1/drafts/workflow/faulty')).text).toBe(text);
  });

  const mergesOfMerges = Array.from(
    { length: 12 },
    (_, n) => `a${n + 1}: &a${n + 1} {<<: [${Array(9).fill(`*a${n}`)}]}`,
  );
  it.each([
    ['20000 names', `on: [${'a,'.repeat(100_000)}]`],
    ['200 aliases', ['a0: &a0 {}', ...mergesOfMerges].join('\n')],
  ])('is saved but not read if it has more than %s', async (limit, text) => {
    expect((await ada.put('/v1/drafts/workflow/faulty', { text })).errors).toMatchObject([
      { message: expect.stringContaining(limit) },
    ]);
    expect(await refusal(api, 'POST', '/v1/versions/workflow/faulty', { text })).toBe('413 too_large');
  });

  it('counts a long value as one, and reads a few aliases', async () => {
    const text = mail(
      'a',
      'A',
      `    html: &long |\n${'      a, b\n'.repeat(10_000)}    locales: {fr: {html: *long}}`,
    );
    expect((await ada.put('/v1/drafts/workflow/faulty', { text })).errors).toEqual([]);
  });

  it("refuses to lose someone else's work", async () => {
    const path = '/v1/drafts/workflow/shared';
    const { headers } = await ada.request('PUT', path, { text: 'a: 1' });
    const read = { 'if-match': headers.etag };
    expect(await refusal(bo, 'PUT', path, { text: 'b: 1' })).toBe('412 changed');
    expect(await refusal(bo, 'DELETE', path)).toBe('412 changed');
    expect(await refusal(ada, 'PUT', path, { text: 'b: 1' }, { 'if-none-match': '*' })).toBe('412 changed');

    const saves = [ada, bo, ada, bo].map((caller, n) =>
      caller.request('PUT', path, { text: `c: ${n}` }, { headers: read }),
    );
    const replies = await Promise.all(saves);
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 412, 412, 412]);
    const winner = replies.find(({ status }) => status === 200);
    expect((await ada.get(path)).text).toBe(winner.body.text);

    expect(await refusal(bo, 'DELETE', path, undefined, read)).toBe('412 changed');
    const current = { headers: { 'if-match': winner.headers.etag } };
    expect((await bo.request('DELETE', path, undefined, current)).status).toBe(204);
    expect(await refusal(bo, 'PUT', path, { text: 'd: 1' }, current.headers)).toBe('412 changed');
  });

  it('says that a later version has overtaken it, and is published only once it names that base', async () => {
    const path = '/v1/drafts/layout/frame';
    await api.put('/v1/layouts/frame', { html: '1{{ content }}' });
    const { revision, text } = await ada.put(path, { text: 'html: 2{{ content }}\n' });
    await api.put('/v1/layouts/frame', { html: '3{{ content }}' });
    expect(await ada.list('/v1/drafts?kind=layout')).toMatchObject([{ overtaken: true, liveVersion: 2 }]);
    expect(await refusal(ada, 'POST', `${path}/publish`, { revision })).toBe('409 overtaken');
    await ada.put(path, { text, baseVersion: 2 });
    await publish(path);
    expect((await api.get('/v1/layouts/frame')).html).toBe('2{{ content }}');
    const { items, nextCursor } = await api.get('/v1/versions/layout/frame?limit=2');
    expect(items).toMatchObject([
      { version: 3, author: 'Ada', live: true },
      { version: 2, author: 'BELFRY_API_KEY', live: false },
    ]);
    expect((await api.get(`/v1/versions/layout/frame?cursor=${nextCursor}`)).items).toMatchObject([
      { version: 1 },
    ]);
  });

  describe('a replay', () => {
    const path = '/v1/drafts/workflow/parcel';
    const live = mail('parcel.*', 'For {{ user.name }}');
    const replayOf = async (text, caller = api) => {
      await ada.put(path, { text });
      return caller.get(`${path}/replay`);
    };
    const counted = ({ counts }) =>
      Object.fromEntries(Object.entries(counts).filter(([, count]) => count > 0));

    beforeAll(async () => {
      await api.put('/v1/users/mei', { name: 'Mei Lin', email: 'mei@example.com', phone: '+14155550123' });
      await api.post('/v1/versions/workflow/parcel', { text: live });
      const sent = (total, carrier) => ({
        type: 'parcel.sent',
        recipients: ['mei'],
        data: { total, carrier },
      });
      const events = [sent(5, 'Pigeon Post'), sent(50), { ...sent(500, 'Owl'), type: 'parcel.lost' }];
      const ids = await stack.publishMany([...events, { type: 'parcels', recipients: ['mei'] }]);
      for (const id of ids) await stack.settled(id);
    });

    it.each([
      ['nothing', `${live}# A comment.`, { unchanged: 3 }],
      ['a type that is dropped', mail('parcel.sent', 'For {{ user.name }}'), { unchanged: 2, removed: 1 }],
      ['a condition', `${live}when: data.total > 10`, { unchanged: 2, removed: 1 }],
      ['a new step', `${live}  - { channel: sms, body: Hi }`, { unchanged: 3, added: 3 }],
      ['a step that reaches nobody', `${live}  - { channel: push, title: Hi }`, { unchanged: 3 }],
      ['a delay', `${live}    delay: 1h`, { changed: 3 }],
      [
        'a digest key that is missing',
        `${live}    digest: { window: 1h, key: "{{ data.no }}" }`,
        { broken: 3 },
      ],
      [
        'an answer that is not fetched',
        mail('parcel.*', '{{ crm.tier }}', '    fetch: { endpoint: crm, as: crm }'),
        { unknown: 3 },
      ],
    ])('counts the effect of %s', async (_, text, expected) => {
      expect(counted(await replayOf(text))).toEqual(expected);
    });

    it('shows what would break and how each message would change, and masks both for a writer', async () => {
      const text = mail('parcel.*', '{{ data.carrier }} for {{ user.name }}');
      const replay = await replayOf(text);
      expect(replay).toMatchObject({ events: 3, complete: true, masked: false });
      expect(replay.findings).toMatchObject([
        {
          change: 'broken',
          count: 1,
          examples: [{ recipient: 'mei', after: expect.stringContaining('data.carrier') }],
        },
        { change: 'changed', step: 'email', count: 2 },
      ]);
      expect(replay.findings[1].examples[1].diff).toContain(
        '-subject: For Mei Lin\n+subject: Pigeon Post for Mei Lin',
      );

      const masked = await ada.get(`${path}/replay`);
      expect(masked).toMatchObject({ masked: true, counts: replay.counts });
      expect(JSON.stringify(masked)).not.toMatch(/mei|pigeon|owl/i);
    });

    it("does not let a writer's condition ask about a person", async () => {
      for (const name of ['Mei', 'Someone else'])
        expect(counted(await replayOf(`${live}when: user.name contains "${name}"`, ada))).toEqual({
          unknown: 3,
        });
    });

    it('stands in for secrets, and for the audience of a broadcast', async () => {
      await api.post('/v1/versions/workflow/code', { text: mail('code', '{{ secrets.code }}') });
      await api.put('/v1/topics/vip/members/mei', {});
      await stack.publish({ type: 'code', recipients: ['mei'], secrets: { code: '491836' } });
      await stack.settled(
        await stack.publish({ type: 'code', audience: { topic: 'vip' }, secrets: { code: '491836' } }),
      );
      await ada.put('/v1/drafts/workflow/code', { text: mail('code', 'Code {{ secrets.code }}') });
      const { findings } = await api.get('/v1/drafts/workflow/code/replay');
      const example = { recipient: 'mei', diff: expect.stringContaining('+subject: Code ******') };
      expect(findings).toMatchObject([{ change: 'changed', examples: [example, example] }]);
    });

    it('of a layout covers the workflows and the tenants that use it', async () => {
      await api.put('/v1/layouts/brand', { text: '{{ content }} Bye' });
      await api.put('/v1/tenants/acme', { layout: 'brand' });
      await api.post('/v1/versions/workflow/framed', { text: mail('framed', 'A', '    layout: brand') });
      await api.post('/v1/versions/workflow/bare', { text: mail('bare', 'A') });
      const recipients = [{ email: 'guest@example.com' }];
      await stack.publishMany([
        { type: 'framed', recipients },
        { type: 'bare', recipients },
        { type: 'bare', recipients, tenant: 'acme' },
      ]);
      await ada.put('/v1/drafts/layout/brand', { text: 'text: "{{ content }} Cheers"' });
      const replay = await api.get('/v1/drafts/layout/brand/replay');
      expect(counted(replay)).toEqual({ changed: 2 });
      expect(replay.findings.map(({ workflow }) => workflow).sort()).toEqual(['bare', 'framed']);
      expect(replay.findings[0].examples[0].diff).toContain('+text: Hello Cheers');
    });

    it('takes the newest 100 events, whatever their types, and stores nothing', async () => {
      const events = Array.from({ length: 620 }, (_, n) => ({
        type: `bulk.${n}`,
        data: { n, owner: 'nobody' },
      }));
      const ids = await stack.publishMany(events);
      if (mode !== 'embedded') await stack.idle();
      const text = mail('bulk.*', 'A', '  - { channel: inbox, title: A }\nrecipients: data.owner');
      await ada.put('/v1/drafts/workflow/bulk', { text });
      const rows = async () =>
        mode === 'embedded'
          ? api.list('/v1/users')
          : (await storedRows(stack)).filter(({ table }) =>
              /^(users|events|deliveries|backlog|inbox)/.test(table),
            );
      const before = await rows();
      const replay = await api.get('/v1/drafts/workflow/bulk/replay');
      expect(replay).toMatchObject({ events: 100, counts: { added: 100 } });
      expect(replay.findings[0].examples.map(({ eventId }) => eventId)).toEqual(ids.slice(-3).reverse());
      expect(await rows()).toEqual(before);
    });
  });

  it('is pulled to files with its comments, applied back unchanged, and changed from the command line', async () => {
    await api.post(`/v1/versions/workflow/${encodeURIComponent('../订单')}`, { text: mail('odd', 'Odd') });
    await api.put('/v1/categories/orders', { label: 'Orders' });
    expect(await run('pull', 'pulled')).toEqual({
      code: 0,
      text: expect.stringMatching(/^pulled\/订单-\w{8}.yaml: created$/m),
    });
    const file = join(stack.folder, 'pulled/parcel.yaml');
    expect(readFileSync(file, 'utf8')).toBe(mail('parcel.*', 'For {{ user.name }}'));

    writeFileSync(file, mail('parcel.*', 'For {{ user.name }}', '# Only a comment is new.\n'));
    const applied = await run('apply', 'pulled');
    expect(applied.text.split('\n').filter((line) => !line.endsWith('unchanged'))).toEqual([]);
    expect(await api.get('/v1/versions/workflow/parcel/live')).toMatchObject({
      version: 1,
      text: readFileSync(file, 'utf8'),
    });

    await ada.put('/v1/drafts/workflow/parcel', { text: mail('parcel.*', '{{ data.carrier }}') });
    expect(await run('drafts', 'review', 'parcel')).toEqual({
      code: 1,
      text: expect.stringContaining('Replayed 3 events: 1 broken, 2 changed.'),
    });
  });

  if (!requireApproval) return;

  it('needs the approval of someone else, for exactly the text that they read', async () => {
    const path = '/v1/drafts/workflow/guarded';
    const first = await ada.put(path, { text: mail('guarded', 'Fine') });
    const read = { revision: first.revision };
    expect(await refusal(ada, 'POST', `${path}/publish`, read)).toBe('403 approval_required');
    expect(await refusal(ada, 'POST', `${path}/approve`, read)).toBe('403 own_draft');
    expect(await refusal(await keyFor('Cy', ['draft']), 'POST', `${path}/approve`, read)).toBe(
      '403 forbidden',
    );
    expect(await ada.post(`${path}/request-approval`, read)).toMatchObject({ state: 'awaiting_approval' });
    expect(await bo.post(`${path}/approve`, read)).toMatchObject({ state: 'approved', approvedBy: 'Bo' });

    const { revision, state } = await ada.put(path, { text: mail('guarded', 'Not fine') });
    expect(state).toBe('draft');
    expect(await refusal(bo, 'POST', `${path}/approve`, read)).toBe('412 changed');
    expect(await refusal(ada, 'POST', `${path}/publish`, read)).toBe('412 changed');
    expect(await refusal(ada, 'POST', `${path}/publish`, { revision })).toBe('403 approval_required');

    // Saving the same text does not make Bo its author, which would let Ada approve her own words.
    await bo.request(
      'PUT',
      path,
      { text: mail('guarded', 'Not fine') },
      { headers: { 'if-match': `"${revision}"` } },
    );
    expect(await refusal(ada, 'POST', `${path}/approve`, { revision })).toBe('403 own_draft');
  });

  it('cannot be got round without an admin key', async () => {
    const all = await keyFor('Dee', ['publish', 'broadcast', 'users', 'operate', 'draft', 'release']);
    const definition = await api.get('/v1/workflows/paid');
    const { revision } = await all.post('/v1/drafts/workflow/paid/restore', { version: 2 });
    const attempts = [
      ['POST', '/v1/drafts/workflow/paid/publish', { revision }],
      ['POST', '/v1/workflows/paid/resume', { version: 2 }],
      ['PUT', '/v1/workflows/paid', definition],
      ['POST', '/v1/versions/workflow/paid', { text: mail('paid', 'A') }],
      ['DELETE', '/v1/workflows/paid'],
      ['PUT', '/v1/layouts/frame', { html: '{{ content }}' }],
      ['DELETE', '/v1/layouts/frame'],
    ];
    for (const attempt of attempts) expect(await refusal(all, ...attempt)).toMatch(/^403/);
    expect(await api.put('/v1/workflows/paid', { ...definition, category: 'b' })).toMatchObject({
      version: 4,
    });
  });

  it('counts what release 0.1.0 saves of a layout as a version, and loses none that it has seen', async () => {
    const saveAsBefore = (html) =>
      stack.sql(
        `insert into layouts (key, definition) values ('old', $1)
         on conflict (key) do update set definition = $1, updated_at = now()`,
        [JSON.stringify({ html })],
      );
    await saveAsBefore('1{{ content }}');
    expect(await api.list('/v1/versions/layout/old')).toMatchObject([
      { version: 1, live: true, author: null },
    ]);
    await ada.put('/v1/drafts/layout/old', { text: 'html: 2{{ content }}' });
    await saveAsBefore('3{{ content }}');
    expect(await ada.get('/v1/drafts/layout/old')).toMatchObject({ overtaken: true, liveVersion: 2 });
    await api.delete('/v1/layouts/old');
    const texts = [1, 2].map(async (version) => (await api.get(`/v1/versions/layout/old/${version}`)).text);
    expect(await Promise.all(texts)).toEqual(['html: 1{{ content }}\n', 'html: 3{{ content }}\n']);
  });
}

describe('a draft, on the embedded engine', () => suite('embedded', false));
describeIf(process.env.TEST_DATABASE_URL)('a draft that needs approval, on PostgreSQL', () =>
  suite('postgres', true),
);
