import type { Socket } from 'node:net';
import type pg from 'pg';
import { type Logger, throttledWarning } from '#libs/platform/runtime/logger';
import type { Task } from '#libs/platform/runtime/loop';

/**
 * How many checks in a row must find a connection silent. Checks are counted instead of time because sockets are read
 * between two checks, so a freeze of this process is never mistaken for silence from the server.
 */
const CHECKS = 4;

/** What `pg` keeps on a client, and leaves out of its types. */
type Client = pg.Client & { processID: number | null; readyForQuery: boolean };

interface Watched {
  client: Client;
  bytesRead: number;
  silentChecks: number;
  /** How many of the silent checks found a statement waiting for its answer. */
  unansweredChecks: number;
}

const bytesReadBy = (client: Client) => (client.connection.stream as Socket).bytesRead;

/**
 * Closes half-open connections, which TCP takes many minutes to notice. A slow statement is just as silent, so the
 * server is asked, over a new connection, whether it is working on one.
 */
export class DeadConnections implements Task {
  private readonly watched = new Set<Watched>();
  private readonly timer;
  private readonly warn;
  private asking = false;

  /** @param probes Opens the connections over which the server is asked. None of them is kept. */
  constructor(
    private readonly probes: pg.Pool,
    private readonly silenceMs: number,
    private readonly log: Logger,
  ) {
    this.warn = throttledWarning(log, 'PostgreSQL is silent, and cannot be asked why');
    this.timer = setInterval(() => this.check(), silenceMs / CHECKS).unref();
  }

  /** Call it before the client connects, so that a handshake is watched too. */
  watch(client: pg.ClientBase): void {
    const entry = { client: client as Client, bytesRead: 0, silentChecks: 0, unansweredChecks: 0 };
    this.watched.add(entry);
    client.once('end', () => this.watched.delete(entry));
  }

  private check(): void {
    let overdue = false;
    for (const entry of this.watched) {
      const bytesRead = bytesReadBy(entry.client);
      const silent = bytesRead === entry.bytesRead;
      entry.bytesRead = bytesRead;
      entry.silentChecks = silent ? entry.silentChecks + 1 : 0;
      // A connection in its handshake does not count as waiting, because the server has no session to report on yet.
      const waits = entry.client.processID !== null && !entry.client.readyForQuery;
      entry.unansweredChecks = silent && waits ? entry.unansweredChecks + 1 : 0;
      overdue ||= entry.unansweredChecks >= CHECKS;
    }
    if (!overdue || this.asking) return;
    this.asking = true;
    void this.ask()
      .catch(this.warn)
      .finally(() => (this.asking = false));
  }

  private async ask(): Promise<void> {
    const probe = (await this.probes.connect()).on('error', this.warn);
    await this.closeDead(probe as Client & pg.PoolClient).finally(() => probe.release(true));
  }

  private async closeDead(probe: Client): Promise<void> {
    const silent = [...this.watched].filter(({ silentChecks }) => silentChecks >= CHECKS);
    const overdue = silent.filter(({ unansweredChecks }) => unansweredChecks >= CHECKS);
    const lately = `now() - make_interval(secs => ${this.silenceMs / 2000})`;
    const { rows } = await probe.query<{ pid: number }>(`
      select pid from pg_stat_activity
      where usename = session_user and (wait_event_type is distinct from 'Client' or state_change > ${lately})`);
    const working = new Set<number | null>(rows.map(({ pid }) => pid));
    const isLost = ({ client, bytesRead, silentChecks }: Watched) =>
      silentChecks >= CHECKS && bytesReadBy(client) === bytesRead && !working.has(client.processID);
    for (const entry of overdue) entry.unansweredChecks = 0;
    // The probe is running this query, so its own id must be in the list. If it is not, a pooler is making up the ids,
    // and the list says nothing about the other connections.
    if (!working.has(probe.processID) || !overdue.some(isLost)) return;

    // Idle connections that are silent are closed too. They are probably broken by the same cause, and each would make
    // its next user wait just as long.
    const lost = silent.filter(isLost).map(({ client }) => client);
    for (const client of lost) client.connection.stream.destroy();
    this.log.warn({ connections: lost.length }, 'Closed connections to PostgreSQL that had gone silent');
    // The server does not know that these connections are closed, and would keep their locks and connection slots.
    await probe.query(
      `select pg_terminate_backend(pid) from pg_stat_activity
      where pid = any($1) and usename = session_user and application_name = current_setting('application_name')
        and state_change < ${lately}`,
      [lost.map(({ processID }) => processID)],
    );
  }

  stop(): Promise<void> {
    clearInterval(this.timer);
    return Promise.resolve();
  }
}
