import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type PostgresServer, unprivileged } from '#libs/testing/postgres-server';
import { freePort, Program } from '#libs/testing/programs';

/** A throwaway PgBouncer in transaction mode, in front of every database of a server. */
export async function startPgBouncer(path: string, postgres: PostgresServer) {
  const folder = mkdtempSync(join(tmpdir(), 'belfry-pgbouncer-'));
  chmodSync(folder, 0o755);
  const port = await freePort();
  const settings = [
    '[databases]',
    `* = host=127.0.0.1 port=${postgres.port} user=belfry`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = any',
    'pool_mode = transaction',
    'max_client_conn = 1000',
    // Few sessions, taken in turn, so that whatever relies on keeping one fails.
    'default_pool_size = 8',
    'server_round_robin = 1',
    'log_connections = 0',
    'log_disconnections = 0',
  ];
  writeFileSync(join(folder, 'pgbouncer.ini'), settings.join('\n'), { mode: 0o644 });
  const program = new Program(path, ['pgbouncer.ini'], { ...unprivileged(), cwd: folder });
  await program.line(/process up/);
  return {
    url: `postgres://belfry@127.0.0.1:${port}/postgres`,
    async destroy() {
      await program.stop('SIGKILL');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
