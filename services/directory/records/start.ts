import type { StartService } from '#libs/service/service';

export const startRecords: StartService = () => ({});
