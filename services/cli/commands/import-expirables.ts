import type { Command } from 'commander';
import { uploadFile, type UploadOptions, withUploadOptions } from '../upload.js';

export function addImportExpirablesCommand(parent: Command): void {
  withUploadOptions(parent.command('expirables'))
    .description('Add items to a kind, or move their times. Sending a file again is harmless.')
    .argument('<kind>', 'such as coupon')
    .argument('<file>', 'CSV or NDJSON with id and expiresAt; - is standard input')
    .option('--timezone <zone>', 'the zone of times that have no offset, such as Asia/Shanghai')
    .action(async (kind: string, file: string, options: UploadOptions & { timezone?: string }) => {
      await uploadFile(`/v1/expirables/${encodeURIComponent(kind)}/items`, file, options, {
        timezone: options.timezone,
      });
    });
}
