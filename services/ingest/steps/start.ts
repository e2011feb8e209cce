import type { StartService } from '#libs/service/service';

export const startSteps: StartService = () => ({});
