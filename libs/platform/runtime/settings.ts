import { resolve } from 'node:path';
import { durationMs } from '#libs/platform/contracts/durations';
import { fieldErrorsOf } from '#libs/platform/contracts/validation';
import { type Config, type ConfigSchema, loadConfig } from './config-file.js';
import { type Environment, refuseVariables } from './environment.js';
import { type ProxySettings, readProxySettings } from './proxy.js';
import { variables } from './variables.js';

export interface RedisSettings {
  /** With Sentinel or Cluster, only the credentials, the database number and the use of TLS are taken from this URL. */
  url?: string;
  sentinel?: { nodes: { host: string; port: number }[]; name: string; password?: string; tls?: boolean };
  clusterNodes?: { host: string; port: number }[];
  /** Each is PEM text or a file's path. */
  tls?: { ca?: string; cert?: string; key?: string };
}

export interface Settings {
  port: number;
  host: string;
  /** From `BELFRY_WORKERS`, which overrides the configuration file. */
  workers?: number;
  /** Absent on the embedded engine. */
  postgres?: {
    url: string;
    directUrl?: string;
    replicaUrl?: string;
    poolSize: number;
    /** Holds `DATABASE_TLS_CA`, and the variables of `psql` such as `PGSSLMODE`. */
    tlsVariables?: Environment;
  };
  redis?: RedisSettings;
  dataDir: string;
  apiKey?: string;
  secret?: string;
  /** Still accepted for reading, while the secret is being rotated. */
  previousSecret?: string;
  /** Switched off before going back to release 0.1.0, which reads only addresses in clear. */
  encryptEndpointUrls: boolean;
  publicUrl?: string;
  /** Absent unless `BELFRY_USE_PROXY` is set. */
  proxy?: ProxySettings;
  corsOrigins: string[];
  leaseMs: number;
  /** How often loops poll for work, in case a wake-up signal was lost. */
  pollMs: number;
  logLevel: string;
  config: Config;
  /** For the providers' own shortcuts, such as `SMTP_URL`. */
  environment: Environment;
}

/** The endpoints that ElastiCache and MemoryDB print for a Cluster look like those of a single server. */
const AWS_CLUSTER_HOST = /(^|\.)(clustercfg|serverless)\..*\.amazonaws\.com(\.cn)?$/i;

function clusterNamedBy(redisUrl: string | undefined): RedisSettings['clusterNodes'] {
  if (!redisUrl) return undefined;
  const { hostname, port } = new URL(redisUrl);
  return AWS_CLUSTER_HOST.test(hostname) ? [{ host: hostname, port: Number(port || 6379) }] : undefined;
}

export function loadSettings(configSchema: ConfigSchema, environment: Environment): Settings {
  const parsed = variables.safeParse(environment);
  if (!parsed.success) throw refuseVariables(fieldErrorsOf(parsed.error), environment);
  const values = parsed.data;
  const { DATABASE_URL: url, REDIS_URL, REDIS_SENTINELS: nodes } = values;
  const clusterNodes = values.REDIS_CLUSTER_NODES ?? (nodes ? undefined : clusterNamedBy(REDIS_URL));
  const tls = { ca: values.REDIS_TLS_CA, cert: values.REDIS_TLS_CERT, key: values.REDIS_TLS_KEY };
  const sentinel = nodes && {
    nodes,
    name: values.REDIS_SENTINEL_NAME,
    password: values.REDIS_SENTINEL_PASSWORD,
    tls: values.REDIS_SENTINEL_TLS,
  };
  const leaseMs = durationMs(values.BELFRY_LEASE);
  return {
    port: values.PORT,
    host: values.HOST,
    workers: values.BELFRY_WORKERS,
    postgres: url
      ? {
          url,
          directUrl: values.DATABASE_DIRECT_URL,
          replicaUrl: values.DATABASE_REPLICA_URL,
          poolSize: values.DATABASE_POOL_SIZE,
          tlsVariables: environment,
        }
      : undefined,
    redis:
      (REDIS_URL ?? sentinel ?? clusterNodes) ? { url: REDIS_URL, sentinel, clusterNodes, tls } : undefined,
    dataDir: resolve(values.BELFRY_DATA_DIR),
    apiKey: values.BELFRY_API_KEY,
    secret: values.BELFRY_SECRET,
    previousSecret: values.BELFRY_PREVIOUS_SECRET,
    encryptEndpointUrls: values.BELFRY_ENCRYPT_ENDPOINT_URLS,
    publicUrl: values.BELFRY_PUBLIC_URL?.replace(/\/+$/, ''),
    proxy: readProxySettings(environment),
    corsOrigins: values.BELFRY_CORS_ORIGINS,
    leaseMs,
    pollMs: Math.min(2000, leaseMs / 4),
    logLevel: values.BELFRY_LOG_LEVEL,
    config: loadConfig(configSchema, values.BELFRY_CONFIG, environment),
    environment,
  };
}
