import type { StartService } from '#libs/service/service';

export const startContent: StartService = () => ({});
