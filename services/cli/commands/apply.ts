import type { Command } from 'commander';
import { Server, type ServerOptions, withServerOptions } from '../api.js';

async function apply(target: string, options: ServerOptions): Promise<void> {
  const { readWorkflowFiles } = await import('../workflow-files.js');
  const files = readWorkflowFiles(target);
  const server = new Server(options);
  for (const { key, definition } of files) {
    const { version } = await server.call<{ version: number }>(
      'PUT',
      `/v1/workflows/${encodeURIComponent(key)}`,
      definition,
    );
    console.log(`${key}: version ${version}`);
  }
}

export function addApplyCommand(program: Command): void {
  withServerOptions(program.command('apply'))
    .description("Save workflows from YAML or JSON files. A file's name is its key, unless it has a `key`.")
    .argument('<folder>', 'a folder of files, or one file')
    .addHelpText('after', '\nExample:\n  belfry apply examples/orders')
    .action(apply);
}
