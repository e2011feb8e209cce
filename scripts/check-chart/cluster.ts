import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent, fetch } from 'undici';
import { freePort, Program } from '#libs/testing/programs';
import { PROJECT_ROOT } from '#libs/testing/stack';
import { TestAuthority } from '#libs/testing/test-authority';
import { eventually } from '#libs/testing/waiting';
import { obtain } from '../matrix/releases.js';
import type { Resource } from './objects.js';

const NAMESPACE = 'notify';
const START_PATIENCE_MS = 300_000;

/** Where the API keeps the namespace's objects of one kind. */
export function collection(apiVersion: string, kind: string): string {
  const plural = `${kind.toLowerCase()}${kind.endsWith('s') ? 'es' : 's'}`;
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/${NAMESPACE}/${plural}`;
}

/** A throwaway Kubernetes API server with its etcd, on loopback. It has no controllers and no nodes. */
export class Cluster {
  private readonly helmPath = obtain({ program: 'helm', conda: 'kubernetes-helm' });
  private readonly etcdPath = obtain({ program: 'etcd', conda: 'etcd' });
  private readonly serverPath = obtain({ program: 'kube-apiserver', conda: 'kubernetes-server' });
  private readonly authority = new TestAuthority();
  private readonly folder = this.authority.folder;
  private readonly token = randomBytes(24).toString('hex');
  private readonly dispatcher = new Agent({ connect: { ca: readFileSync(this.authority.ca) } });
  private readonly programs: Program[] = [];
  private url = '';

  async start(): Promise<void> {
    const [clients, peers] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
    this.launch(this.etcdPath, {
      'data-dir': join(this.folder, 'etcd'),
      'listen-client-urls': clients,
      'advertise-client-urls': clients,
      'listen-peer-urls': peers,
      'initial-advertise-peer-urls': peers,
      'initial-cluster': `default=${peers}`,
    });
    const port = await freePort();
    this.url = `https://127.0.0.1:${port}`;
    const { cert, key } = this.authority.issue('kubernetes', 'IP:127.0.0.1');
    const server = this.launch(this.serverPath, {
      'etcd-servers': clients,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': String(port),
      // The usual reconciler refuses a loopback address.
      'endpoint-reconciler-type': 'none',
      'tls-cert-file': cert,
      'tls-private-key-file': key,
      'token-auth-file': this.write('tokens.csv', `${this.token},check,check,system:masters\n`),
      'authorization-mode': 'RBAC',
      'service-account-issuer': this.url,
      'service-account-key-file': cert,
      'service-account-signing-key-file': key,
      'service-cluster-ip-range': '10.96.0.0/24',
    });
    await eventually(() => !server.isRunning || this.call('GET', '/readyz'), START_PATIENCE_MS);
    if (!server.isRunning) throw new Error(`kube-apiserver ended early:\n${server.text}`);

    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await this.call('POST', '/api/v1/namespaces', { metadata: { name: NAMESPACE, labels } });
    await this.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default' } });
  }

  async call<Reply>(method: string, path: string, body?: object): Promise<Reply> {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const reply = await fetch(this.url + path, {
      method,
      headers: { authorization: `Bearer ${this.token}`, 'content-type': type },
      body: body && JSON.stringify(body),
      dispatcher: this.dispatcher,
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path} answered ${reply.status}: ${text}`);
    return (reply.headers.get('content-type')?.includes('json') ? JSON.parse(text) : text) as Reply;
  }

  /** An unknown or repeated field is refused. */
  async create<Kind extends Resource>(object: Kind, { dryRun = false } = {}): Promise<void> {
    const query = `fieldValidation=Strict${dryRun ? '&dryRun=All' : ''}`;
    await this.call('POST', `${collection(object.apiVersion, object.kind)}?${query}`, object);
  }

  async list<Kind extends Resource>(apiVersion: string, kind: string): Promise<Kind[]> {
    return (await this.call<{ items: Kind[] }>('GET', collection(apiVersion, kind))).items;
  }

  /** Helm gets a kubeconfig and a home of its own, and none of the caller's variables, so it can reach no other cluster. */
  helm(...args: string[]): Program {
    const kubeconfig = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [
        { name: 'check', cluster: { server: this.url, 'certificate-authority': this.authority.ca } },
      ],
      users: [{ name: 'check', user: { token: this.token } }],
      contexts: [{ name: 'check', context: { cluster: 'check', user: 'check', namespace: NAMESPACE } }],
      'current-context': 'check',
    };
    const env = { HOME: this.folder, KUBECONFIG: this.write('kubeconfig', JSON.stringify(kubeconfig)) };
    return new Program(this.helmPath, args, { cwd: PROJECT_ROOT, env });
  }

  /** Writes a private file that lasts as long as the cluster, and gives its path. */
  write(name: string, text: string): string {
    writeFileSync(join(this.folder, name), text, { mode: 0o600 });
    return join(this.folder, name);
  }

  async destroy(): Promise<void> {
    await this.dispatcher.destroy();
    await Promise.all(this.programs.map((program) => program.stop('SIGKILL')));
    await this.authority.destroy();
  }

  private launch(path: string, flags: Record<string, string>): Program {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const program = new Program(path, args, { cwd: this.folder, env: {} });
    this.programs.push(program);
    return program;
  }
}
