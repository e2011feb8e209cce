import { and, desc, eq, lt } from 'drizzle-orm';
import type { z } from 'zod';
import { actionIds, type actionRoutes, type ActionView } from '#libs/pipeline/monitoring/action-routes';
import { operatorActions } from '#libs/pipeline/monitoring/tables';
import type { Db } from '#libs/platform/db/database';
import { given, rowCursor, toPage } from '#libs/platform/db/paging';
import { keyIds } from '#libs/platform/http/key-routes';
import { operatorIds } from '#libs/platform/operators/routes';

function authorOf({
  keyId,
  operatorId,
  keyName: name,
}: typeof operatorActions.$inferSelect): ActionView['by'] {
  if (operatorId !== null) return { kind: 'person', id: operatorIds.format(operatorId), name };
  return keyId === 0 ? { kind: 'command', id: null, name } : { kind: 'key', id: keyIds.format(keyId), name };
}

export async function listActions(db: Db, query: z.output<typeof actionRoutes.listActions.query>) {
  const filter = and(
    given(rowCursor(query.cursor), (id) => lt(operatorActions.id, id)),
    given(query.keyId, (id) => eq(operatorActions.keyId, id)),
    given(query.operatorId, (id) => eq(operatorActions.operatorId, id)),
    given(query.action, (action) => eq(operatorActions.action, action)),
  );
  const rows = await db.orm
    .select()
    .from(operatorActions)
    .where(filter)
    .orderBy(desc(operatorActions.id))
    .limit(query.limit + 1);
  return toPage(
    rows,
    query.limit,
    ({ id }) => id,
    ({ operatorId, ...row }): ActionView => ({
      ...row,
      id: actionIds.format(row.id),
      at: row.at.toISOString(),
      by: authorOf({ ...row, operatorId }),
      keyId: keyIds.format(row.keyId),
    }),
  );
}
