import type { StartService } from '#libs/service/service';

export const startExpiry: StartService = () => ({});
