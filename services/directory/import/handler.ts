import { userRoutes } from '#libs/contracts/users';
import { handle, type Handler } from '#libs/http/handler';
import { importRows, readUpload, uploadFormat } from '#libs/http/upload';
import type { Context } from '#libs/service/service';
import { ROWS_PER_WRITE, UserImport } from '#libs/users/user-import';
import { USER_COLUMNS } from './user-columns.js';
import { changeOf } from './user-rows.js';

export const importHandler = ({ db, clock, settings }: Context): Handler =>
  handle(userRoutes.importUsers, ({ request, query }) => {
    const region = query.region ?? settings.config.users.defaultRegion;
    const options = { ...query, region, format: uploadFormat(request) };
    const run = new UserImport(db);
    return importRows(readUpload(request, USER_COLUMNS, query, ROWS_PER_WRITE), {
      parse: (row) => changeOf(row, options),
      write: (entries) => run.write(entries, new Date(clock.now())),
    });
  });
