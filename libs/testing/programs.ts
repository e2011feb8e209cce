import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { Arrivals } from './waiting.js';

/** Debian and Homebrew keep each PostgreSQL release in a folder of its own, off the PATH. Newest first. */
export function releaseFolders(root = '/'): string[] {
  return ['usr/lib/postgresql', 'opt/homebrew/opt', 'usr/local/opt', 'usr']
    .map((parent) => join(root, parent))
    .filter((parent) => existsSync(parent))
    .flatMap((parent) =>
      readdirSync(parent)
        .filter((name) => /^(postgresql@|pgsql-)?(1[5-9]|[2-9]\d)$/.test(name))
        .sort()
        .reverse()
        .map((name) => join(parent, name, 'bin')),
    );
}

export function findProgram(...names: string[]): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), ...releaseFolders(), '/usr/sbin'];
  return names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => existsSync(path));
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Creating the embedded database takes over a minute on a crowded machine. A program that ends fails at once. */
const LINE_PATIENCE_MS = 180_000;

const running = new Set<Program>();
process.on('exit', () => running.forEach((program) => program.child.kill('SIGKILL')));

/** A child process and the lines that it prints. */
export class Program {
  readonly child: ChildProcess;
  readonly output = new Arrivals<string>();
  /** The exit code, or null if a signal ended it. */
  readonly exited: Promise<number | null>;

  constructor(path: string, args: string[], options: SpawnOptions = {}) {
    this.child = spawn(path, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
    for (const input of [this.child.stdout, this.child.stderr]) {
      if (input) createInterface({ input }).on('line', (line) => this.output.add(line));
    }
    running.add(this);
    this.exited = new Promise<number | null>((resolve) =>
      this.child.once('close', resolve).once('error', () => resolve(null)),
    ).finally(() => running.delete(this));
  }

  get isRunning(): boolean {
    return running.has(this);
  }

  get text(): string {
    return this.output.items.join('\n');
  }

  /** The first line that matches. It fails, with all the output, if the program ends without one. */
  async line(pattern: RegExp): Promise<string> {
    const found = this.output.matching((line) => pattern.test(line), 1, LINE_PATIENCE_MS);
    const [line] = await Promise.race([
      found,
      this.exited.then(() => this.output.items.filter((line) => pattern.test(line))),
    ]);
    if (line === undefined) throw new Error(`${this.child.spawnargs.join(' ')} ended early:\n${this.text}`);
    return line;
  }

  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> {
    this.child.kill(signal);
    return this.exited;
  }
}
