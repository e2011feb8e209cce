import { durationMs } from '#libs/contracts/durations';
import { tokenRoutes } from '#libs/contracts/tokens';
import { handle, type Handler } from '#libs/http/handler';
import { createUserToken, deleteExpiredTokens, revokeUserTokens } from '#libs/http/user-tokens';
import { startLoop } from '#libs/runtime/loop';
import type { Context, StartService } from '#libs/service/service';
import { ensureUsers } from '#libs/users/users';
import { topicHandlers } from './topic-handlers.js';

const SWEEP_PAGE = 5000;

const tokenHandlers = ({ db, clock }: Context): Handler[] => [
  handle(tokenRoutes.createUserToken, ({ params: { id: userId }, body: { ttl, deviceId = null } }) =>
    db.transaction(async (tx) => {
      await ensureUsers(tx, [userId]);
      const expiresAt = new Date(clock.now() + durationMs(ttl));
      const token = await createUserToken(tx, { userId, deviceId, expiresAt });
      return { token, expiresAt: expiresAt.toISOString() };
    }),
  ),
  handle(tokenRoutes.revokeUserTokens, ({ params }) => revokeUserTokens(db, params.id)),
];

export const startTokens: StartService = (context) => ({
  handlers: [...tokenHandlers(context), ...topicHandlers(context)],
  tasks: [
    startLoop({
      name: 'Deleting expired tokens',
      everyMs: 60_000,
      log: context.log,
      async runOnce(stopping) {
        while (!stopping.aborted && (await deleteExpiredTokens(context.db, SWEEP_PAGE)) === SWEEP_PAGE);
      },
    }),
  ],
});
