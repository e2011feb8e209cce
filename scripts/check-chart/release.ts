import { parseAllDocuments } from 'yaml';
import { sleep } from '#libs/platform/runtime/waiting';
import type { Program } from '#libs/testing/programs';
import type { Cluster } from './cluster.js';
import type { LocalNode } from './local-node.js';
import type { Resource, Workload } from './objects.js';

const CHART = 'infra/helm';

export async function outputOf(program: Program): Promise<string> {
  if ((await program.exited) !== 0) throw new Error(program.text);
  return program.text;
}

/** The chart, under the release name `belfry`. */
export class Release {
  constructor(
    private readonly cluster: Cluster,
    private readonly node: LocalNode,
  ) {}

  async render(values: object): Promise<Resource[]> {
    const text = await outputOf(this.cluster.helm('template', 'belfry', CHART, ...this.flagsFor(values)));
    return parseAllDocuments(text).flatMap((document) => {
      if (document.errors[0]) throw document.errors[0];
      return (document.toJS() as Resource | null) ?? [];
    });
  }

  /** Has the API server judge each object, and each pod by the `restricted` security standard, without storing any. */
  async validate(values: object): Promise<Resource[]> {
    await outputOf(this.cluster.helm('lint', '--strict', CHART, ...this.flagsFor(values)));
    const objects = await this.render(values);
    for (const object of objects) {
      await this.cluster.create(object, { dryRun: true });
      if (!['Deployment', 'Job'].includes(object.kind)) continue;
      const { metadata, spec } = (object as Workload).spec.template;
      const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, name: 'trial' }, spec };
      await this.cluster.create(pod, { dryRun: true });
    }
    return objects;
  }

  /** Installs or upgrades, and runs the hook's Job while Helm waits for it. Gives what the hook printed. */
  async apply(values: object): Promise<string> {
    const helm = this.cluster.helm('upgrade', '--install', 'belfry', CHART, ...this.flagsFor(values));
    let printed = '';
    // Helm gives up by itself after five minutes.
    while (helm.isRunning) {
      const jobs = await this.cluster.list<Workload>('batch/v1', 'Job');
      for (const job of jobs) if (!job.status.conditions) printed += await this.node.runJob(job);
      await sleep(200);
    }
    if ((await helm.exited) !== 0) throw new Error(`${helm.text}\n${printed}`);
    return printed;
  }

  deployments(): Promise<Workload[]> {
    return this.cluster.list<Workload>('apps/v1', 'Deployment');
  }

  private flagsFor(values: object): string[] {
    return ['--values', this.cluster.write('values.json', JSON.stringify(values))];
  }
}
