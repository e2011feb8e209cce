import { loadPlugins } from '#libs/pipeline/plugins/load';
import type { ProviderSources } from '#libs/pipeline/sender/provider-settings';
import { misspeltVariables } from '#libs/platform/runtime/environment';
import { VARIABLE_NAMES } from '#libs/platform/runtime/variables';
import { loadProviderLists } from '#libs/product/provider-lists';

/** Warns of each environment variable whose name is close to one that Belfry or a provider reads. */
export async function misspeltSettings({ environment, config }: ProviderSources): Promise<string[]> {
  const providers = [
    ...(await loadProviderLists()).flatMap(({ builtIn }) => builtIn),
    ...(await loadPlugins(config)).flatMap(({ providers }) => providers),
  ];
  const providerVariables = providers.flatMap(({ variables = {} }) => Object.values(variables));
  return misspeltVariables([...VARIABLE_NAMES, 'BELFRY_URL', ...providerVariables], environment);
}
