// `belfry start --workers` runs several processes behind one port. The first process only supervises them.

export const MAX_WORKERS = 64;

/** The supervisor sets this variable in each worker, to the number of workers. It is not a setting. */
export const WORKER_MARK = 'BELFRY_ONE_OF_WORKERS';

/**
 * The number of workers that this process is one of, or 0 if it runs alone. `cluster.isWorker` cannot tell, because it
 * is also true under a process manager such as PM2.
 */
export const groupSize = () => (process.send ? Number(process.env[WORKER_MARK] ?? 0) : 0);
