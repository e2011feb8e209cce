import { type Command, Option } from 'commander';
import { uploadFile, type UploadOptions, withUploadOptions } from '../upload.js';

interface Options extends UploadOptions {
  region?: string;
  timezone?: string;
  emptyCells?: string;
}

export function addImportUsersCommand(importing: Command): void {
  withUploadOptions(importing.command('users'))
    .description('Create or change users. Exits with 1 if any row is rejected; the others still go in.')
    .argument('<file>', 'CSV or NDJSON, gzipped or not; - reads standard input')
    .option(
      '--region <country>',
      'for phone numbers with no country code, such as CN (default: as configured)',
    )
    .option('--timezone <zone>', 'for times with no offset (default: UTC)')
    .addOption(
      new Option('--empty-cells <action>', 'what they do to stored values (default: keep)').choices([
        'keep',
        'clear',
      ]),
    )
    .action(async (file: string, options: Options) => {
      const { region, timezone, emptyCells } = options;
      await uploadFile('/v1/users/import', file, options, { region, timezone, emptyCells });
    });
}
