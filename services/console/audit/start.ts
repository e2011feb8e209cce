import type { StartService } from '#libs/service/service';

export const startAudit: StartService = () => ({});
