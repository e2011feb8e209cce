// `npm start`: set-up and Belfry share one process, so that a signal sent to it reaches Belfry.
await import('./set-up.mjs');
process.argv.splice(2, 0, 'start');
await import('../dist/services/cli/main.js');
