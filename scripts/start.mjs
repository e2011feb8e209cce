// `npm start`: set-up and Belfry share one process, so that a signal sent to it reaches Belfry.
const LOOK_EVERY_MS = 500;

// npm passes SIGTERM to the shell that runs us, and Debian's shell ends without passing it on.
if (process.env.npm_lifecycle_event === 'start') {
  const shell = process.ppid;
  setInterval(() => process.ppid !== shell && process.kill(process.pid, 'SIGTERM'), LOOK_EVERY_MS).unref();
}

await import('./set-up.mjs');
process.argv.splice(2, 0, 'start');
await import('../dist/services/cli/main.js');
