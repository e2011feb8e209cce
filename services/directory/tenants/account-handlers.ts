import { isIP } from 'node:net';
import type { ChannelName, ContentOf } from '#libs/channels/list';
import { plainContent } from '#libs/channels/messenger/channel';
import { accountRoutes as routes, type AccountTest } from '#libs/features/tenants/account-routes';
import { type AccountName, deleteAccount, listAccounts, saveAccount } from '#libs/features/tenants/accounts';
import { readLimits, saveLimits } from '#libs/features/tenants/limits';
import { findTenant } from '#libs/features/tenants/tenants';
import { findAccount, readAccount, tenantGuard } from '#libs/pipeline/accounts/accounts';
import { MAIL_KEY } from '#libs/pipeline/accounts/lanes';
import { sendTestMessage, testWebhook } from '#libs/pipeline/accounts/test-message';
import { findDestination } from '#libs/pipeline/destinations/destinations';
import { findEndpoint } from '#libs/pipeline/endpoints/endpoints';
import { LimitedProvider } from '#libs/pipeline/sender/limited-provider';
import type { JsonObject } from '#libs/platform/contracts/primitives';
import { invalidField, Problem } from '#libs/platform/contracts/problem';
import { slicePage } from '#libs/platform/db/paging';
import { type Call, found, handle, type Handler } from '#libs/platform/http/handler';
import { tenantOf } from '#libs/platform/http/tenant-keys';
import { hostOf } from '#libs/platform/runtime/proxy';
import { AddressRefused } from '#libs/platform/service/allowed-networks';
import { ifUnchanged } from '#libs/platform/http/versions';
import type { Context } from '#libs/platform/service/service';
import { loadAccountPlanner } from '#libs/product/provider-lists';

type Params = { id: string; key: string };

const KINDS = { email: 'mail provider', messenger: 'destination', webhook: 'endpoint' };

const mailOf = ({ id }: { id: string }): AccountName => ({ tenant: id, channel: 'email', key: MAIL_KEY });
const destinationOf = ({ id, key }: Params): AccountName => ({ tenant: id, channel: 'messenger', key });
const endpointOf = ({ id, key }: Params): AccountName => ({ tenant: id, channel: 'webhook', key });

/**
 * A tenant's key could otherwise take over a step that was written for the operator's own receiver, with the step's
 * headers. With a mail server of its own, it could learn the address of any user whom it publishes to.
 */
async function refuseTakeOver({ db, settings }: Context, caller: Call['caller'], name: AccountName) {
  const { tenant, channel, key } = name;
  if (!tenantOf(caller) || settings.config.tenants.replaceable.includes(key)) return;
  const shared =
    channel === 'email' || (await (channel === 'webhook' ? findEndpoint(db, key) : findDestination(db, key)));
  if (shared && !(await findAccount(db, tenant, channel, key)))
    throw new Problem(
      403,
      'forbidden',
      `A tenant's key may create "${key}" only if tenants.replaceable lists it.`,
    );
}

async function save(
  context: Context,
  caller: Call['caller'],
  name: AccountName,
  settings: JsonObject & { type: string },
  secret?: string,
) {
  await refuseTakeOver(context, caller, name);
  const { urls } = (await loadAccountPlanner(name.channel))(settings, []);
  const guard = await tenantGuard(context);
  const hosts = Object.entries(urls).map(([path, url]) => {
    const host = hostOf(new URL(url));
    // A name is checked at each connection. An address can be refused at once.
    if (isIP(host) && !guard.allows(host)) throw invalidField(path, new AddressRefused(host).message);
    return host;
  });
  const saved = await saveAccount(context, name, {
    type: settings.type,
    host: hosts[0] ?? null,
    settings,
    secret,
  });
  const views = await listAccounts(context.db, name.tenant);
  const view = views.find(({ channel, key }) => channel === name.channel && key === name.key);
  return { view: found(view, KINDS[name.channel], name.key), secret: saved };
}

async function test(
  context: Context,
  { tenant, channel, key }: AccountName,
  content: ContentOf<ChannelName>,
  to = key,
): Promise<AccountTest> {
  const account = found(await findAccount(context.db, tenant, channel, key), KINDS[channel], key);
  async function openAccount() {
    const { name, limits, credentials, open } = readAccount(
      context,
      await loadAccountPlanner(channel),
      account,
    );
    return new LimitedProvider(context, channel, name, await open(), limits, credentials);
  }
  return sendTestMessage(openAccount, content, to);
}

export function accountHandlers(context: Context): Handler[] {
  const { db, clock } = context;
  const remove = async (name: AccountName) =>
    void found(await deleteAccount(db, name), KINDS[name.channel], name.key);
  const limitsOf = async (id: string) => found(await readLimits(db, id, clock.now()), 'tenant', id);
  return [
    handle(routes.listTenantAccounts, async ({ params: { id }, query }) => {
      found(await findTenant(db, id), 'tenant', id);
      return slicePage(await listAccounts(db, id), query);
    }),
    handle(
      routes.putTenantMailProvider,
      async ({ caller, params, body }) => (await save(context, caller, mailOf(params), body)).view,
    ),
    handle(
      routes.putTenantDestination,
      async ({ caller, params, body }) => (await save(context, caller, destinationOf(params), body)).view,
    ),
    handle(routes.putTenantEndpoint, async ({ caller, params, body }) => {
      const settings = { type: 'endpoint', url: body.url };
      const { view, secret = '' } = await save(context, caller, endpointOf(params), settings, body.secret);
      return { ...view, secret };
    }),
    handle(routes.testTenantMailProvider, ({ params, body: { to, text } }) =>
      test(context, mailOf(params), { subject: 'Belfry test', text }, to),
    ),
    handle(routes.testTenantDestination, ({ params, body }) =>
      test(context, destinationOf(params), plainContent(body.text)),
    ),
    handle(routes.testTenantEndpoint, ({ params, body }) =>
      test(context, endpointOf(params), testWebhook(body.text, clock.now())),
    ),
    handle(routes.deleteTenantMailProvider, ({ params }) => remove(mailOf(params))),
    handle(routes.deleteTenantDestination, ({ params }) => remove(destinationOf(params))),
    handle(routes.deleteTenantEndpoint, ({ params }) => remove(endpointOf(params))),
    handle(routes.getTenantLimits, ({ params }) => limitsOf(params.id)),
    handle(routes.putTenantLimits, async ({ params: { id }, body, ...call }) => {
      await ifUnchanged(
        db,
        call,
        (tx) => readLimits(tx, id, clock.now()),
        (tx) => saveLimits(tx, id, body),
      );
      return limitsOf(id);
    }),
  ];
}
