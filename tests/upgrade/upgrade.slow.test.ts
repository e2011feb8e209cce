import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { Belfry } from '#libs/client/index';
import { VERSION } from '#libs/platform/service/version';
import { expoError } from '#libs/testing/fakes/expo-fake';
import { parseMail } from '#libs/testing/fakes/smtp-fake';
import { TENCENT } from '#libs/testing/fakes/tencent-fake';
import { settingsFor, startSurroundings } from '#libs/testing/fixture-surroundings';
import { PASSWORD } from '#libs/testing/operators';
import { FIXTURE_FOLDER, givenOutBy, RECEIVER_PLACEHOLDER, rejuvenated } from '#libs/testing/release-fixture';
import { ADMIN_KEY, Stack } from '#libs/testing/stack';
import { describeWithServers, stoppedAfter } from '#libs/testing/suites';
import { eventually } from '#libs/testing/waiting';

const fixtures = readdirSync(FIXTURE_FOLDER).filter((name) => name.endsWith('.sql'));

it('has a fixture of this release, which `npm run fixture` writes', () => {
  expect(fixtures).toContain(`${VERSION}.sql`);
});

it("moves a fixture's instants to a few hours ago, in every form and in any year", () => {
  const dumpOf = (day, hour) => {
    const ms = Date.parse(`${day}T${hour}:30:00Z`);
    return `-- Made at ${day}T${hour}:30:00.000Z\n('${day} ${hour}:30:00+00', '${day}T${hour}:30', '${ms}', '{${ms}.5}', '${ms}001', 'a1798201800000', '9007199254740991')`;
  };
  expect(rejuvenated(dumpOf('2026-12-25', '12'), Date.parse('2040-03-01T01:10:00Z'))).toBe(
    dumpOf('2040-02-29', '22'),
  );
});

async function loadEmbedded({ folder }, dump) {
  mkdirSync(join(folder, '.belfry'));
  const database = await PGlite.create(join(folder, '.belfry/postgres'));
  await database.exec(dump);
  await database.close();
}

for (const [fixture, mode] of fixtures.flatMap((name) => ['redis', 'embedded'].map((mode) => [name, mode]))) {
  const engine = mode === 'embedded' ? 'the embedded engine' : 'PostgreSQL';
  describeWithServers(`the database of ${fixture}, opened by this code on ${engine}`, () => {
    const keep = stoppedAfter('all');
    const dump = readFileSync(join(FIXTURE_FOLDER, fixture), 'utf8');
    const givenOut = givenOutBy(dump);
    let smtp, twilio, receiver, messengers, tenantSmtp, belfry, api;

    const mailsTo = async (name) =>
      Promise.all((await smtp.mails.matching(({ to }) => to.includes(`${name}@example.com`))).map(parseMail));
    const subjectsTo = async (name) => (await mailsTo(name)).map(({ subject }) => subject);
    const inboxOf = async (userId) => (await belfry.listInbox(userId)).items.map(({ title }) => title).sort();

    beforeAll(async () => {
      const surroundings = await startSurroundings(keep);
      ({ smtp, twilio, receiver, messengers, tenantSmtp } = surroundings);
      receiver.respond = ({ path }) =>
        path === '/bookings' ? { status: 200, body: { status: 'confirmed', room: 4 } } : undefined;
      // The fake gives this receipt for a ticket that it did not issue itself.
      surroundings.expo.receipts.set('', expoError('DeviceNotRegistered'));
      const { env, config } = settingsFor(surroundings, true);
      const stack = await keep(Stack.create({ mode, config, env: { ...env, BELFRY_LEASE: '10s' } }));
      ({ api } = stack);
      const rows = rejuvenated(dump, Date.now()).replaceAll(RECEIVER_PLACEHOLDER, receiver.url);
      await (mode === 'embedded' ? loadEmbedded(stack, rows) : stack.sql(rows));

      // The hold has run out, but at this time of day the same quiet hours might start another.
      const directory = await stack.start(['directory']);
      await stack.api.put('/v1/users/quiet/preferences', { quietHours: null });
      await directory.stop();
      belfry = new Belfry({ url: (await stack.start()).url, key: ADMIN_KEY });
    });

    it.each(['unrouted', 'sending', 'retrying', 'scheduled', 'quiet', 'once'])(
      'sends the mail "%s"',
      async (name) => {
        expect(await subjectsTo(name)).toEqual([name]);
      },
    );

    it('sends the queued SMS, the digest, and the delayed mail with its attachment', async () => {
      expect(await twilio.accepted.matching(() => true)).toHaveLength(1);
      expect(await subjectsTo('digest')).toEqual(['digest of 2']);
      const [{ attachments }] = await mailsTo('delayed');
      expect(attachments.map(({ filename, content }) => [filename, String(content)])).toEqual([
        ['invoice.txt', 'An invoice'],
      ]);
    });

    it('keeps a pause and a dead letter until told, and then sends both', async () => {
      for (const userId of ['paused', 'dead'])
        expect((await belfry.listDeliveries({ userId })).items).toMatchObject([{ providerMessageId: null }]);
      await belfry.resumeWorkflow('paused');
      expect(await belfry.replayDeadLetters({ filter: { workflow: 'dead' } })).toMatchObject({ count: 1 });
      expect([await subjectsTo('paused'), await subjectsTo('dead')]).toEqual([['paused'], ['dead 246810']]);
    });

    it('catches up with a repeating reminder', async () => {
      await mailsTo('hourly');
      const outcomes = (await belfry.listReminderFirings('hourly')).items.map(({ outcome }) => outcome);
      expect(outcomes).toEqual(expect.arrayContaining(['fired', 'missed']));
      expect((await belfry.getReminder('hourly')).nextFireAt).toMatch(/:00:00\.000Z$/);
    });

    it('brings the broadcast to each member once', async () => {
      const [{ id }] = (await belfry.listEvents({ type: 'broadcast' })).items;
      await eventually(async () =>
        expect(await belfry.getEvent(id)).toMatchObject({ status: 'done', counts: { sent: 60 } }),
      );
      for (const userId of ['member-00', 'member-59'])
        await eventually(async () =>
          expect(await inboxOf(userId)).toEqual(['Broadcast', 'Scheduled notice']),
        );
    });

    it('finishes the sweep, and reports what lapsed meanwhile', async () => {
      await eventually(async () => {
        const { items } = await belfry.listSweeps('coupon');
        expect(items.filter(({ group }) => group)).toMatchObject([{ status: 'done', reported: 25 }]);
        const reports = receiver.accepted.items.filter(({ path }) => path === '/hook');
        expect(reports.flatMap(({ data }) => data.items.map(({ id }) => id)).sort()).toEqual([
          ...Array.from({ length: 20 }, () => expect.stringMatching(/^lapsed-/)),
          'lapsing',
        ]);
      });
      expect(await belfry.redeemExpirable('coupon', 'active')).toMatchObject({ status: 'redeemed' });
    });

    it('carries on with an inbox, a task and a chat', async () => {
      await belfry.publishEvent({
        type: 'liked',
        recipients: ['reader'],
        actor: { id: 'bo', name: 'Bo' },
        subject: { id: 'post' },
      });
      await belfry.sendChatMessage('writer', 'reader', { body: 'Again' });
      await eventually(async () =>
        expect(await inboxOf('reader')).toEqual([
          'Bo and Ada liked it',
          'Live notice',
          'Scheduled notice',
          'Water the plants',
        ]),
      );
      expect(await belfry.getUnread('reader')).toMatchObject({ activity: 2, notice: 2, chat: 2 });
      expect((await belfry.listChatMessages('reader', 'writer')).items).toMatchObject([
        { body: 'Again' },
        { body: '你好' },
      ]);
    });

    it('still knows its idempotency keys', async () => {
      const event = { type: 'retrying', recipients: ['retrying'], idempotencyKey: 'retrying' };
      expect(await belfry.publishEvent(event)).toMatchObject({ duplicate: true });
      expect(await belfry.redeemExpirable('coupon', 'redeemed', { idempotencyKey: 'order' })).toMatchObject({
        status: 'redeemed',
      });
    });

    if (givenOut)
      describe('with what came after release 0.1.0', () => {
        const asNobody = (method, path, body) => api.request(method, path, body, { key: null });
        const hasDeliveries = (filter, expected) =>
          eventually(async () => expect((await belfry.listDeliveries(filter)).items).toMatchObject(expected));
        const outcomeOf = async (event, client = api) => {
          const { id } = await client.post('/v1/events', event);
          return eventually(async () => {
            const [delivery] = (await belfry.listDeliveries({ eventId: id })).items;
            return ['sent', 'skipped'].includes(delivery?.state) && (delivery.reason ?? delivery.state);
          });
        };

        it("sends a tenant's mail through its own account, and keeps its choices, its key and a pause", async () => {
          expect(await belfry.getTenant('acme')).toMatchObject({ name: 'Acme', data: { color: '#cc0000' } });
          expect(await belfry.getTenantLimits('acme')).toMatchObject({ dailyQuota: 1 });
          await belfry.putTenantLimits('acme', { dailyQuota: 10 });
          expect(await tenantSmtp.mails.matching(() => true)).toMatchObject([
            { from: 'hello@acme.example', to: ['customer@example.com'] },
          ]);
          expect(await belfry.getTenantPreferences('customer', 'acme')).toMatchObject({
            categories: { news: false },
          });
          expect(
            await outcomeOf({ type: 'customer', recipients: ['customer'] }, api.as(givenOut.tenantKey)),
          ).toBe('sent');
          const toGuest = { type: 'customer', tenant: 'acme', recipients: [{ email: 'guest@example.com' }] };
          expect(await outcomeOf(toGuest)).toBe('opted_out');

          await hasDeliveries({ userId: 'held' }, [{ state: 'scheduled', reason: 'paused' }]);
          await belfry.resumeTenant('globex');
          expect(await subjectsTo('held')).toEqual(['held']);
        });

        it('escalates only what nobody has acknowledged, and still cancels on another event', async () => {
          expect([await subjectsTo('primary'), await subjectsTo('secondary')]).toEqual([
            ['Incident'],
            ['Incident'],
          ]);
          await hasDeliveries({ userId: 'spared' }, [{ state: 'skipped', reason: 'acknowledged' }]);
          expect((await asNobody('POST', givenOut.ackLink)).status).toBe(200);
          const [{ eventId }] = (await belfry.listDeliveries({ userId: 'primary' })).items;
          expect((await belfry.getEvent(eventId)).acknowledgement).toMatchObject({
            via: 'link',
            userId: 'primary',
          });

          await belfry.publishEvent({ type: 'trial.paid', subject: { id: 'plan' } });
          await hasDeliveries({ userId: 'trial' }, [{ state: 'cancelled' }]);
        });

        it('makes the late decision in its variant and layout, and sends at the local time', async () => {
          expect(await mailsTo('booked')).toMatchObject([
            { subject: 'room 4', html: expect.stringContaining('<main><p>Hello</p></main>') },
          ]);
          expect(await subjectsTo('local')).toEqual(['local']);
        });

        it('posts to the room, and to the endpoint whose circuit was open', async () => {
          expect(await messengers.accepted.matching(() => true)).toMatchObject([{ product: 'slack' }]);
          expect(await receiver.accepted.matching(({ path }) => path === '/crm')).toMatchObject([
            { type: 'deployed' },
          ]);
        });

        it('asks for one receipt, and matches another', async () => {
          await hasDeliveries({ userId: 'phoned', channel: 'push' }, [{ state: 'bounced' }]);
          const report = [{ sid: givenOut.smsId, report_status: 'SUCCESS' }];
          await asNobody('POST', `/callbacks/tencent?token=${TENCENT.receiptToken}`, report);
          await hasDeliveries({ userId: 'phoned', channel: 'sms' }, [{ state: 'delivered' }]);
        });

        it("finishes the erasure, the tenant's deletion and the late warning", async () => {
          await eventually(async () => {
            expect((await belfry.listErasures()).items).toMatchObject([{ status: 'done' }]);
            expect((await belfry.listTenantDeletions()).items).toMatchObject([{ status: 'done' }]);
            expect(await inboxOf('owner')).toEqual(['Expiring', 'Expiring', 'Scheduled notice']);
          });
          for (const path of ['/v1/users/leaver', '/v1/tenants/initech'])
            expect((await api.request('GET', path)).status).toBe(404);
        });

        it("makes an event of the source's refused message", async () => {
          await belfry.retryRefusedMessages({ source: 'shop' });
          await eventually(async () => expect(await inboxOf('subscriber')).toContain('From the outbox'));
          expect((await belfry.listRefusedMessages()).items).toEqual([]);
        });

        it('publishes the draft, and keeps the version before it', async () => {
          const { revision, text } = await belfry.getDraft('workflow', 'drafted');
          expect(text).toContain('# Marketing owns the wording.');
          await belfry.publishDraft('workflow', 'drafted', { revision });
          expect((await belfry.getWorkflow('drafted')).steps).toMatchObject([{ title: 'New' }]);
          expect((await belfry.listVersions('workflow', 'drafted')).items).toMatchObject([
            { version: 2 },
            { version: 1, note: 'The first wording' },
          ]);
        });

        it('keeps a session, and takes its password, invitation, token and calendar feed', async () => {
          expect((await belfry.listSessions()).items).toHaveLength(1);
          const replies = [
            await asNobody('POST', '/v1/session/password', {
              email: 'grace@example.com',
              password: PASSWORD,
            }),
            await asNobody('POST', '/v1/session/invitation', {
              token: givenOut.invitation,
              password: PASSWORD,
            }),
            await api.request('GET', '/v1/me/tasks', undefined, { key: givenOut.token }),
            await api.request('GET', '/v1/me/inbox', undefined, { key: givenOut.token }),
          ];
          expect(replies.map(({ status }) => status)).toEqual([204, 204, 200, 403]);
          expect((await asNobody('GET', givenOut.feed)).body).toContain('SUMMARY:Renew the passport');
        });

        it('wakes the snoozed item, and keeps what was read, withdrawn or missed', async () => {
          await eventually(async () => expect(await inboxOf('snoozer')).toContain('Snoozed'));
          const [{ id }] = (await belfry.listInbox('snoozer', { kind: 'activity' })).items;
          expect(await belfry.pressInboxAction('snoozer', id, 'mine')).toMatchObject({ duplicate: false });
          expect(await inboxOf('returner')).toEqual(['Read notice', 'Scheduled notice']);
          expect(await belfry.getUnread('returner')).toMatchObject({ activity: 0, notice: 1 });
        });

        it('keeps a throttle, a suppression, a block and the history', async () => {
          expect(await outcomeOf({ type: 'offer', recipients: ['throttled'] })).toBe('throttled');
          expect(await belfry.getSuppression('email', 'gone@example.com')).toMatchObject({
            reason: 'asked by phone',
          });
          expect((await belfry.listBlocks('planner')).items).toHaveLength(1);
          expect((await belfry.listReminderFirings('fired')).items).toMatchObject([{ outcome: 'fired' }]);
          expect((await belfry.listSandboxMessages()).items).toMatchObject([{ channel: 'wecom' }]);
        });
      });

    it('leaves nothing behind, and has sent nothing twice', async () => {
      await eventually(async () => {
        for (const state of ['scheduled', 'queued', 'sending', 'retrying', 'dead', 'failed'])
          expect((await belfry.listDeliveries({ state })).items).toEqual([]);
        expect(await belfry.getAudit({ grace: '0s' })).toMatchObject({ ok: true });
      });
      // The hourly reminder fires again if an hour begins during the test.
      const addresses = smtp.mails.items.flatMap(({ to }) => to).filter((to) => !to.startsWith('hourly@'));
      expect([addresses.length, new Set(addresses).size]).toEqual(givenOut ? [15, 15] : [10, 10]);
    });
  });
}
