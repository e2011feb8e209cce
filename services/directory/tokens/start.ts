import type { StartService } from '#libs/service/service';

export const startTokens: StartService = () => ({});
