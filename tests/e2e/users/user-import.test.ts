import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';

describeWithServers('importing users', () => {
  const keep = stoppedAfter('all');
  let stack, api;
  const send = (body, query = '', headers = {}) =>
    api.request('POST', `/v1/users/import${query}`, body, {
      headers: { 'content-type': 'text/csv', ...headers },
    });
  const load = async (...upload) => {
    const reply = await send(...upload);
    expect(reply).toMatchObject({ status: 200 });
    return reply.body;
  };
  const user = (id) => api.get(`/v1/users/${id}`);
  const numbered = (prefix, count) =>
    Array.from({ length: count }, (_, index) => `${prefix}${index},Name\n`).join('');

  beforeAll(async () => {
    stack = await keep(runningStack({ config: { users: { defaultRegion: 'CN' } } }));
    api = stack.api;
  });

  it("takes the good rows of Excel's CSV, and reports a bad one and a repeated id by line", async () => {
    const rows = [
      '\uFEFFid,E-mail,Name',
      'x1,a@example.com,"Lee, Ann"',
      'x2,not-an-address,Bob',
      'x1,b@example.com,Again',
      'x3,,Cy',
    ];
    expect(await load(rows.join('\r\n') + '\r\n')).toEqual({
      dryRun: false,
      created: 2,
      warnings: [],
      columns: [
        { header: 'id', readAs: ['id'] },
        { header: 'E-mail', readAs: ['email'] },
        { header: 'Name', readAs: ['name'] },
      ],
      imported: 2,
      rejectedCount: 2,
      rejected: [
        { line: 3, message: 'email: must be one email address' },
        { line: 4, message: expect.stringContaining('"x1" is also on line 2') },
      ],
    });
    expect(await user('x1')).toMatchObject({ email: 'a@example.com', name: 'Lee, Ann' });
  });

  it('finds an id that is repeated thousands of rows later, whether or not the user was new', async () => {
    const file = `id,name\n${numbered('far', 4500)}far1,Late\nfar1,Later\n`;
    for (let round = 0; round < 2; round++) {
      const { imported, rejected } = await load(file);
      expect(imported).toBe(4500);
      expect(rejected).toEqual(
        [4502, 4503].map((line) => ({ line, message: expect.stringContaining('also on line 3,') })),
      );
    }
    expect((await user('far1')).name).toBe('Name');
  });

  it('changes a known user who comes after thousands of new ones, and counts each row once', async () => {
    await api.put('/v1/users/known', { name: 'Old', email: 'known@example.com' });
    const file = `id,name\n${numbered('early', 4100)}known,New\n${numbered('late', 4100)}`;
    expect(await load(file)).toMatchObject({ imported: 8201, created: 8200, rejected: [] });
    expect(await user('known')).toMatchObject({ name: 'New', email: 'known@example.com' });
    expect(await stack.sql(`select count(*)::int from users where id ~ '^(early|late)'`)).toEqual([
      { count: 8200 },
    ]);
  });

  it.each([
    ['gb18030', ','],
    ['utf-16', '\t'],
    ['utf-8', ';'],
  ])('reads a Chinese sheet saved as %s', async (encoding, delimiter) => {
    const id = `00${encoding.length}12345678901234567890`;
    const rows = [
      ['会员名单', '', '', '', ''],
      [],
      ['用户ID', '姓名', ' 手机号 ', '邮编', '备注'],
      [id, ' 王小明 ', '138 0013 8000', '010000', '"第一行\r\n第二行"'],
    ];
    const file = iconv.encode(rows.map((cells) => cells.join(delimiter) + '\r\n').join(''), encoding);
    expect(await load(file)).toMatchObject({ imported: 1, rejected: [] });
    expect(await user(id)).toMatchObject({
      name: '王小明',
      phone: '+8613800138000',
      attributes: { 邮编: '010000', 备注: '第一行\n第二行' },
    });
  });

  it('leaves absent columns and empty cells alone, unless told that empty cells clear', async () => {
    const stored = {
      name: 'Kept',
      email: 'kept@example.com',
      attributes: { plan: 'pro', city: 'Oslo', deep: { a: 1 } },
    };
    await api.put('/v1/users/old', stored);
    const file = 'id,email,plan,attributes.team,attributes\nold,,,red,"{""deep"":{""b"":2}}"\n';
    await load(file);
    const attributes = { city: 'Oslo', team: 'red', deep: { a: 1, b: 2 } };
    expect(await user('old')).toMatchObject({ ...stored, attributes: { ...attributes, plan: 'pro' } });
    await load(file, '?emptyCells=clear');
    expect(await user('old')).toEqual(expect.objectContaining({ name: 'Kept', email: null, attributes }));
  });

  it('names what is damaged or ambiguous, and takes the options that settle it', async () => {
    const file =
      'id,phone,createdAt\nd1,1.38E+10,\n1.23457E+17,,\nd3,,01/02/2024\nd4,06 12 34 56 78,2024-03-01 08:00\n';
    expect((await load(file)).rejected).toEqual([
      {
        line: 2,
        message: expect.stringMatching(/^phone: "1.38E\+10" is a number that a spreadsheet shortened/),
      },
      { line: 3, message: expect.stringMatching(/^id: .* shortened/) },
      { line: 4, message: expect.stringMatching(/^createdAt: .* set dateOrder/) },
      { line: 5, message: expect.stringMatching(/^phone: .* is not a phone number in CN/) },
    ]);
    expect((await load(file, '?dateOrder=dmy&region=FR&timezone=Asia/Shanghai')).imported).toBe(2);
    expect((await user('d3')).createdAt).toBe('2024-01-31T16:00:00.000Z');
    expect(await user('d4')).toMatchObject({ phone: '+33612345678', createdAt: '2024-03-01T00:00:00.000Z' });
  });

  it('asks for an encoding that it cannot tell, and takes it', async () => {
    const file = iconv.encode('id,name\nru,Иван Петров\n', 'windows-1251');
    expect((await send(file)).body).toMatchObject({ status: 400, code: 'unknown_encoding' });
    await load(file, '?encoding=windows-1251');
    expect((await user('ru')).name).toBe('Иван Петров');
  });

  it('reads NDJSON with its types, where null clears', async () => {
    await api.put('/v1/users/7', { name: 'Gone', attributes: { old: 1 } });
    const lines = [
      '{"id":7,"name":null,"phone":13800138000,"level":3,"old":null,"attributes":{"tags":["a"]}}',
      '{"id":"n2","name":"x\\u0000y"}',
      '{"id":12345678901234567890}',
      '{"id":"n4","createdAt":5}',
    ];
    const { imported, rejected } = await load(lines.join('\n'), '', {
      'content-type': 'application/x-ndjson',
    });
    expect([imported, rejected.map(({ line }) => line)]).toEqual([1, [2, 3, 4]]);
    expect(await user(7)).toEqual(
      expect.objectContaining({ name: null, phone: '+8613800138000', attributes: { level: 3, tags: ['a'] } }),
    );
  });

  it('refuses a file as a whole with its cause, saying what is already in', async () => {
    expect((await send('id\nu\n', '', { 'content-type': 'application/pdf' })).status).toBe(415);
    expect((await send(`name,email\n${numbered('n', 200_000)}`)).body.code).toBe('missing_column');
    expect((await send('id\nu\n', '', { 'content-encoding': 'gzip' })).body.code).toBe('unreadable_body');
    expect((await send('id,name\nwhole,Ann\ncut,"Bo')).body).toMatchObject({
      code: 'upload_cut_off',
      detail: expect.stringContaining('Rows imported before that: 1;'),
    });
  });

  it('is done by the command line, which prints rejections by line', async () => {
    writeFileSync(join(stack.folder, 'people.csv.gz'), gzipSync('id;phone\nc1;020 7946 0018\nc2;12\n'));
    const command = stack.cli(['import', 'users', 'people.csv.gz', '--region', 'GB']);
    expect(await command.exited).toBe(1);
    expect(command.text).toContain('people.csv.gz:3: phone: "12" is not a phone number in GB');
    expect(command.text).toContain('Imported 1, rejected 1.');
    expect((await user('c1')).phone).toBe('+442079460018');
  });

  it("shows the server's refusal when it comes in the middle of a large upload", async () => {
    writeFileSync(join(stack.folder, 'headless.csv'), numbered('n', 1_000_000));
    const command = stack.cli(['import', 'users', 'headless.csv']);
    expect(await command.exited).toBe(1);
    expect(command.text).toContain('has no id column');
  });
});
