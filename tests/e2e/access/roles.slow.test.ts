import { ROLES } from '#libs/platform/contracts/roles';
import { recordedExamples, targetOf } from '#libs/product/openapi/examples';
import { ROUTES } from '#libs/product/routes';
import { PASSWORD, signedInPerson } from '#libs/testing/operators';
import { describeWithServers, runningStack, stoppedAfter } from '#libs/testing/suites';

const GUARDED = Object.entries(ROUTES).filter(([, { access }]) => access !== 'public');
const idsWhere = (test) => GUARDED.filter(([id, route]) => test(route, id)).map(([id]) => id);

describeWithServers('roles', () => {
  const keep = stoppedAfter('all');
  const [people, admitted] = [{}, {}];
  let stack, api;

  beforeAll(async () => {
    stack = await keep(runningStack({ config: { channels: { email: { sandbox: true } } } }));
    ({ api } = stack);
    await Promise.all(
      ROLES.map(async (role) => {
        people[role] = await signedInPerson(api, role);
        admitted[role] = [];
        // The caller is checked before the input, so a call that is let in ends at the unknown parameter.
        for (const [id, { method, path }] of GUARDED) {
          const { status } = await people[role].call(method, `${path.replace(/\{\w+\}/g, 'x')}?unknown=1`);
          if (status !== 401 && status !== 403) admitted[role].push(id);
        }
      }),
    );
  });

  const among = (role, test) => idsWhere(test).filter((id) => admitted[role].includes(id));

  it.each(ROLES)('lets the role %s call just the routes that the console is told of', async (role) => {
    expect(admitted[role]).toEqual((await people[role].call('GET', '/v1/identity')).body.operations);
  });

  it("lets an admin call every route but those for users' tokens, and an operator all that is not the admin's", () => {
    expect(admitted.admin).toEqual(idsWhere(({ access }) => access !== 'user'));
    expect(admitted.operator).toEqual(idsWhere(({ access }) => !['user', 'admin'].includes(String(access))));
    expect(among('operator', ({ path }) => /^\/v1\/(operators|sessions|keys|endpoints)/.test(path))).toEqual(
      [],
    );
  });

  it('lets a viewer look things up, but change and export nothing', () => {
    expect(admitted.viewer).toEqual(
      expect.arrayContaining(['search', 'getUser', 'getStats', 'listDeadLetters']),
    );
    const changes = ({ method, path }) => method !== 'GET' && !/\/(previews?|count)$/.test(path);
    expect(among('viewer', (route) => changes(route) || route.path.endsWith('/export'))).toEqual([
      'endOwnSession',
    ]);
  });

  it('lets support mend users and send again, but not publish, pause, discard or touch definitions', () => {
    expect(admitted.support).toEqual(
      expect.arrayContaining([
        ...admitted.viewer,
        'putUser',
        'eraseUser',
        'deleteSuppression',
        'resendDeliveries',
        'replayDeadLetters',
      ]),
    );
    const others =
      /^\/v1\/(events|queues|providers|workflows|drafts|layouts|notices|reminders|dead-letters\/discard)/;
    const changes = ({ method, path }) => method !== 'GET' && others.test(path) && !path.endsWith('/preview');
    expect(among('support', changes)).toEqual([]);
  });

  it('keeps a writer to definitions, their previews and their own session', () => {
    expect(admitted.writer).toEqual(
      expect.arrayContaining(['getWorkflow', 'previewDraft', 'putDraft', 'publishDraft']),
    );
    const own =
      /^\/v1\/(workflows|layouts|categories|drafts|versions|previews|stats\/variants|identity|session$)/;
    expect(among('writer', ({ path }, id) => !own.test(path) || id === 'putWorkflow')).toEqual([]);
  });

  it('shows the queue board to all but a writer', async () => {
    const statuses = ROLES.map(async (role) => [
      role,
      (await people[role].call('GET', '/console/queues/api/queues')).status,
    ]);
    expect(Object.fromEntries(await Promise.all(statuses))).toEqual({
      viewer: 200,
      support: 200,
      writer: 403,
      operator: 200,
      admin: 200,
    });
  });

  it('names a person who acknowledges an event as a person, and not as a key', async () => {
    const id = await stack.publish({ type: 'disk.full' });
    const { body } = await people.operator.call('POST', `/v1/events/${id}/acknowledge`, {});
    expect(body.acknowledgement).toMatchObject({ via: 'console', operatorName: 'operator', keyName: null });
  });

  describe("a recipient's personal data", () => {
    /** Every value that is planted holds one of these. */
    const PLANTED = /zebulon|4155550177/i;
    const [key, type] = ['planted', 'order.shipped'];
    const body = '{{ user | json }} {{ actor | json }} {{ subject | json }} {{ data | json }}';
    const workflow = (subject) => ({
      on: type,
      category: 'orders',
      steps: [
        { channel: 'email', subject, text: body },
        // Its error may quote the value.
        { id: 'broken', channel: 'email', subject, text: '{{ data[user.name] }}' },
      ],
    });
    let eventId;

    /** Each route's own example, turned towards the planted workflow, event and user. */
    function aimed(id, given) {
      const example = recordedExamples()[id];
      const sample = { type, recipients: ['u-1'], actor: {}, subject: {}, data: {} };
      const text = JSON.stringify(workflow('Changed {{ user.name }}'));
      const aims = {
        key,
        kind: 'workflow',
        on: type,
        version: 1,
        text,
        sample,
        ...sample,
        to: undefined,
        ...given,
      };
      const aim = (fields, more) =>
        fields &&
        Object.fromEntries(
          Object.entries(fields).map(([name, value]) => [name, name in more ? more[name] : value]),
        );
      const call = {
        params: aim(example.params, aims),
        query: aim(example.query, { ...aims, workflow: key }),
      };
      return [
        ROUTES[id].method,
        targetOf(ROUTES[id].path, call),
        aim(example.body, { ...aims, workflow: workflow('Hello') }),
      ];
    }

    async function secondSessionOf({ email, call }) {
      await api.request('POST', '/v1/session/password', { email, password: PASSWORD }, { key: null });
      return (await call('GET', '/v1/identity/sessions')).body.items.find(({ current }) => !current).id;
    }

    /** Calls each route that a writer may, with a draft in place, and gives the answers by route. */
    async function answersTo(role) {
      const answers = {};
      for (const id of admitted.writer) {
        // Nobody may approve a draft of their own.
        const author = people[id === 'approveDraft' ? 'admin' : role];
        const text = JSON.stringify(workflow(`${role} ${id} {{ user.name }} {{ user.email }}`));
        const { revision } = (await author.call('PUT', `/v1/drafts/workflow/${key}`, { text })).body;
        const given = { revision, id: eventId };
        if (id === 'getDraftTest') await stack.settled((given.id = answers.testDraft.body.id));
        if (id === 'endOwnSession') given.id = await secondSessionOf(people[role]);
        answers[id] = await people[role].call(...aimed(id, given));
        await author.call('DELETE', `/v1/drafts/workflow/${key}`);
      }
      return answers;
    }
    const revealing = (answers) =>
      Object.keys(answers).filter((id) => PLANTED.test(JSON.stringify(answers[id].body)));

    beforeAll(async () => {
      await api.put('/v1/users/u-1', {
        name: 'Zebulon',
        email: 'zebulon@example.com',
        phone: '+14155550177',
        attributes: { street: 'Zebulon Road' },
      });
      await api.put(`/v1/layouts/${key}`, { text: '{{ content }}' });
      await api.put(`/v1/categories/${key}`, { label: 'Planted' });
      await api.put(`/v1/workflows/${key}`, workflow('Hello'));
      eventId = await stack.publish({
        type,
        idempotencyKey: 'zebulon-1',
        recipients: ['u-1', { id: 'zebulon-2', email: 'zebulon.2@example.com', name: 'Zebulon II' }],
        actor: { id: 'zebulon-3', name: 'Zebulon III' },
        subject: { id: 'zebulon-4', title: "Zebulon's kettle" },
        data: { note: 'For Zebulon', phone: 4155550177, 'zebulon@example.com': [{ deep: 'zebulon' }] },
      });
      await stack.settled(eventId);
    });

    it('is in no answer that a writer can get, although an operator finds it with the same calls', async () => {
      expect(revealing(await answersTo('operator'))).toEqual(
        expect.arrayContaining(['previewWorkflow', 'previewDraft']),
      );
      const answers = await answersTo('writer');
      expect(revealing(answers)).toEqual([]);
      // A refusal shows nothing, so it would prove nothing.
      // The exception is `getSession`, which shows the key that signed in, and a person has none.
      const refused = Object.entries(answers).filter(([, { status }]) => status >= 300);
      expect(refused.map(([id, { status }]) => [id, status])).toEqual([['getSession', 404]]);
      for (const id of ['previewWorkflow', 'previewDraft', 'replayDraft'])
        expect([id, answers[id].status]).toEqual([id, 200]);
    });
  });
});
