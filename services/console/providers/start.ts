import type { StartService } from '#libs/service/service';

export const startProviders: StartService = () => ({});
