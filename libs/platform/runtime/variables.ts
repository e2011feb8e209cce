// Belfry's own environment variables. Each provider declares its own, and `proxy.ts` has those of the proxy.
import { z } from 'zod';
import { durationBetween, httpUrl } from '#libs/platform/contracts/primitives';
import { switchVariable } from './proxy.js';
import { MAX_WORKERS } from './workers.js';

const wholeNumber = (min: number, max: number) => {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.coerce.number({ error }).int({ error }).min(min, { error }).max(max, { error });
};
const postgresUrl = z
  .string()
  .regex(/^postgres(ql)?:\/\/\S*$/, 'must be a URL such as postgres://user:password@host:5432/belfry');
const longSecret = z.string().min(24, 'must be at least 24 characters');
const commaList = z.string().transform((list) => list.split(/[\s,]+/).filter(Boolean));
const hostList = commaList.pipe(
  z.array(
    z
      .string()
      .regex(/^.+:\d{1,5}$/, 'must be host:port')
      .transform((node) => ({
        host: node.replace(/:\d+$/, '').replace(/^\[|\]$/g, ''),
        port: Number(/\d+$/.exec(node)?.[0]),
      })),
  ),
);

export const variables = z
  .object({
    PORT: wholeNumber(0, 65_535).default(4000).describe('The port on which the process listens.'),
    HOST: z.string().default('127.0.0.1').describe('The address on which the process listens.'),
    BELFRY_WORKERS: wholeNumber(1, MAX_WORKERS)
      .optional()
      .describe(
        'How many [worker processes](docs/running/deployment.md#using-several-cores) `belfry start` runs behind its port. It overrides `workers` in the file.',
      ),
    DATABASE_URL: postgresUrl
      .optional()
      .describe(
        'Such as `postgres://user:password@host:5432/belfry`, with [`sslmode`](docs/running/deployment.md#connecting-to-postgresql) as for `psql`.',
      ),
    DATABASE_DIRECT_URL: postgresUrl
      .optional()
      .describe(
        "The URL for migrations, `LISTEN` and BullMQ's PostgreSQL backend. By default it is `DATABASE_URL`.",
      ),
    DATABASE_REPLICA_URL: postgresUrl
      .optional()
      .describe(
        'A streaming standby, as a [read replica](docs/running/postgresql.md#a-read-replica) for search, stats and exports.',
      ),
    DATABASE_POOL_SIZE: wholeNumber(2, 500)
      .default(16)
      .describe('How many connections a process may open for ordinary work.'),
    DATABASE_TLS_CA: z
      .string()
      .optional()
      .describe("The CA of the database's certificate, as a file's path or as PEM text."),
    REDIS_URL: z
      .url({ protocol: /^rediss?$/, error: 'must be a URL such as redis://host:6379' })
      .optional()
      .describe('A `redis://` or `rediss://` URL.'),
    REDIS_SENTINELS: hostList.optional().describe('The `host:port` of each Sentinel, separated by commas.'),
    REDIS_SENTINEL_NAME: z
      .string()
      .default('mymaster')
      .describe('The name of the primary that the Sentinels monitor.'),
    REDIS_SENTINEL_PASSWORD: z.string().optional().describe("The Sentinels' own password."),
    REDIS_SENTINEL_TLS: z
      .stringbool({ error: 'must be true or false' })
      .optional()
      .describe(
        'Whether the Sentinels themselves [speak TLS](docs/running/deployment.md#connecting-to-redis). With a `rediss://` URL, Belfry by default tries both ways.',
      ),
    REDIS_CLUSTER_NODES: hostList
      .optional()
      .describe("The `host:port` of some of a Cluster's nodes, separated by commas."),
    REDIS_TLS_CA: z.string().optional().describe("A private CA, as a file's path or as PEM text."),
    REDIS_TLS_CERT: z.string().optional().describe("A client certificate, as a file's path or as PEM text."),
    REDIS_TLS_KEY: z.string().optional().describe("That certificate's key, as a file's path or as PEM text."),
    BELFRY_DATA_DIR: z.string().default('.belfry').describe("The embedded engine's folder."),
    BELFRY_API_KEY: longSecret
      .regex(/^[!-~]*$/, 'must be printable ASCII without spaces')
      .optional()
      .describe(
        'The first admin key, of 24 characters or more. It replaces any earlier value of this variable, and is required with `DATABASE_URL`.',
      ),
    BELFRY_SECRET: longSecret
      .optional()
      .describe(
        'The secret for signing and encrypting, of 24 characters or more. It must be the same in every process, and is required with `DATABASE_URL`.',
      ),
    BELFRY_PREVIOUS_SECRET: longSecret
      .optional()
      .describe(
        'A second secret that Belfry accepts while the secret is [rotated](docs/running/runbook.md#rotating-the-secret).',
      ),
    BELFRY_ENCRYPT_ENDPOINT_URLS: z
      .stringbool({ error: 'must be true or false' })
      .default(true)
      .describe(
        'Set it to `false` only to [go back to release 0.1.0](docs/running/runbook.md#while-release-010-still-runs).',
      ),
    BELFRY_PUBLIC_URL: httpUrl
      .optional()
      .describe(
        "The base of unsubscribe, feed, tracked and callback links, which may include [a path](docs/running/deployment.md#under-a-path). By default it is the process's own address.",
      ),
    BELFRY_CONFIG: z
      .string()
      .optional()
      .describe(
        'The path of the configuration file. By default it is `belfry.yaml` in the working folder, if that exists.',
      ),
    BELFRY_CORS_ORIGINS: commaList
      .pipe(
        z.array(
          z.union([z.literal('*'), httpUrl.transform((url) => new URL(url).origin)], {
            error: 'must be origins such as https://app.example.com',
          }),
        ),
      )
      .default([])
      .describe('The origins that may call `/v1/me`, separated by commas.'),
    BELFRY_LEASE: durationBetween('1s', '1h')
      .default('30s')
      .describe("How long a dead process's work stays claimed before another process takes it."),
    BELFRY_LOG_LEVEL: z
      .enum(['debug', 'info', 'warn', 'error', 'silent'])
      .default('info')
      .describe('How much goes into the log of JSON lines on standard output.'),
  })
  .superRefine((values, context) => {
    const complain = (name: string, message: string) =>
      context.addIssue({ code: 'custom', path: [name], message });
    for (const name of ['BELFRY_API_KEY', 'BELFRY_SECRET'] as const) {
      if (values.DATABASE_URL && !values[name])
        complain(name, 'is required with DATABASE_URL; make one with: openssl rand -hex 24');
    }
    for (const name of [
      'DATABASE_DIRECT_URL',
      'DATABASE_REPLICA_URL',
      'REDIS_URL',
      'REDIS_SENTINELS',
      'REDIS_CLUSTER_NODES',
    ] as const) {
      if (values[name] && !values.DATABASE_URL) complain(name, 'needs DATABASE_URL too');
    }
    if (values.REDIS_TLS_CA && !/^rediss:/i.test(values.REDIS_URL ?? '') && !values.REDIS_SENTINEL_TLS)
      complain('REDIS_TLS_CA', 'needs a REDIS_URL that starts with rediss://');
    if (Boolean(values.REDIS_TLS_CERT) !== Boolean(values.REDIS_TLS_KEY))
      complain('REDIS_TLS_CERT', 'and REDIS_TLS_KEY must be set together');
    if (values.REDIS_SENTINELS && values.REDIS_CLUSTER_NODES)
      complain('REDIS_CLUSTER_NODES', 'cannot be set with REDIS_SENTINELS');
  });

export const VARIABLE_NAMES = Object.keys({ ...variables.shape, ...switchVariable.shape });
