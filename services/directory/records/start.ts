import { pipeline } from 'node:stream/promises';
import { userRoutes } from '#libs/contracts/users';
import { found, handle } from '#libs/http/handler';
import { importRows, readUpload, uploadFormat } from '#libs/http/upload';
import type { StartService } from '#libs/service/service';
import { UserImport } from '#libs/users/user-import';
import { findUser } from '#libs/users/users';
import { erasePerson } from './erasure.js';
import { exportPerson } from './export.js';
import { USER_COLUMNS } from './user-columns.js';
import { changeOf } from './user-rows.js';

const IMPORT_BATCH_ROWS = 2000;

export const startRecords: StartService = ({ db, clock, settings }) => ({
  handlers: [
    handle(userRoutes.importUsers, ({ request, query }) => {
      const region = query.region ?? settings.config.users.defaultRegion;
      const options = { ...query, region, format: uploadFormat(request) };
      const run = new UserImport(db);
      return importRows(readUpload(request, USER_COLUMNS, query, IMPORT_BATCH_ROWS), {
        parse: (row) => changeOf(row, options),
        write: (entries) => run.write(entries, new Date(clock.now())),
      });
    }),
    handle(userRoutes.eraseUser, ({ params }) => erasePerson(db, params.id)),
    handle(userRoutes.exportUser, async ({ params: { id }, response }) => {
      const user = found(await findUser(db, id), 'user', id);
      response.type('json').set({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
      await pipeline(exportPerson(db, user, new Date(clock.now())), response);
    }),
  ],
});
