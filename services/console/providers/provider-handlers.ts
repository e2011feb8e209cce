import type { ChannelName } from '#libs/contracts/channels';
import { providerStateRoutes as routes } from '#libs/contracts/providers';
import { slicePage } from '#libs/db/paging';
import { found, handle, type Handler } from '#libs/http/handler';
import { listProviders, setProviderDisabled } from '#libs/sender/provider-states';
import type { Context } from '#libs/service/service';

interface Named {
  params: { channel: ChannelName; name: string };
}

export function providerHandlers({ db }: Context): Handler[] {
  const show = async ({ params: { channel, name } }: Named) =>
    found((await listProviders(db, channel, name))[0], `${channel} provider`, name);
  const switching = (disabled: boolean) => async (call: Named) => {
    await setProviderDisabled(db, call.params.channel, call.params.name, disabled);
    return show(call);
  };
  return [
    handle(routes.listProviders, async ({ query }) =>
      slicePage(await listProviders(db, query.channel), query),
    ),
    handle(routes.getProvider, show),
    handle(routes.disableProvider, switching(true)),
    handle(routes.enableProvider, switching(false)),
  ];
}
