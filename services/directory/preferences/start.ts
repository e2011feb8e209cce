import type { StartService } from '#libs/service/service';

export const startPreferences: StartService = () => ({});
