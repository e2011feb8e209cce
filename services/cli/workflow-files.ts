import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { z } from 'zod';
import { externalId } from '#libs/contracts/primitives';
import { workflowDefinition, type WorkflowDefinition } from '#libs/contracts/workflows';
import { UsageError } from '#libs/runtime/errors';
import { YamlFile } from '#libs/runtime/yaml-file';
import { workflowErrors } from '#libs/workflows/checks';

export interface WorkflowFile {
  path: string;
  key: string;
  definition: WorkflowDefinition;
}

function readWorkflowFile(path: string): WorkflowFile {
  const file = new YamlFile(path);
  const { key = basename(path, extname(path)), ...rest } = file.parse(
    z.looseObject({ key: externalId.optional() }),
  );
  const definition = file.parse(workflowDefinition, rest);
  const errors = workflowErrors(definition);
  if (errors.length > 0) throw file.refuse(errors);
  return { path, key, definition };
}

function pathsIn(target: string): string[] {
  if (!existsSync(target)) throw new UsageError(`${target}: there is no such file or folder`);
  if (!statSync(target).isDirectory()) return [target];
  // Editors and macOS leave hidden files beside the real ones.
  const names = readdirSync(target, { recursive: true, encoding: 'utf8' }).filter(
    (name) => /\.(ya?ml|json)$/i.test(name) && !/(^|[\\/])\./.test(name),
  );
  if (names.length === 0) throw new UsageError(`${target}: there is no .yaml, .yml or .json file in it`);
  return names.sort().map((name) => join(target, name));
}

/** Reads a file, or all those in a folder. Every mistake is reported, each with its file and line. */
export function readWorkflowFiles(target: string): WorkflowFile[] {
  const files: WorkflowFile[] = [];
  const complaints: string[] = [];
  for (const path of pathsIn(target)) {
    try {
      const file = readWorkflowFile(path);
      const twin = files.find(({ key }) => key === file.key);
      if (twin) complaints.push(`${path}: the key "${file.key}" is also that of ${twin.path}`);
      files.push(file);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      complaints.push(error.message);
    }
  }
  if (complaints.length > 0) throw new UsageError(`${complaints.join('\n')}\nNothing was applied.`);
  return files;
}
