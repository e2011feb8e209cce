import { userRoutes } from '#libs/contracts/users';
import { handle, type Handler } from '#libs/http/handler';
import { importRows, readUpload, uploadFormat } from '#libs/http/upload';
import type { Context } from '#libs/service/service';
import { UserImport } from '#libs/users/user-import';
import { USER_COLUMNS } from './user-columns.js';
import { changeOf } from './user-rows.js';

const IMPORT_BATCH_ROWS = 2000;

export const importHandler = ({ db, clock, settings }: Context): Handler =>
  handle(userRoutes.importUsers, ({ request, query }) => {
    const region = query.region ?? settings.config.users.defaultRegion;
    const options = { ...query, region, format: uploadFormat(request) };
    const run = new UserImport(db);
    return importRows(readUpload(request, USER_COLUMNS, query, IMPORT_BATCH_ROWS), {
      parse: (row) => changeOf(row, options),
      write: (entries) => run.write(entries, new Date(clock.now())),
    });
  });
