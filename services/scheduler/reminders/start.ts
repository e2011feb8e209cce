import type { StartService } from '#libs/service/service';

export const startReminders: StartService = () => ({});
