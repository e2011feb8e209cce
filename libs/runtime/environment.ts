import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'dotenv';
import { UsageError } from './errors.js';
import { readTextFile } from './text-file.js';

export type Environment = Record<string, string | undefined>;

const ASSIGNMENT =
  /^[^\S\n]*(?:export\s+)?[\w.-]+[^\S\n]*(?:=|: )[^\S\n]*(?:"(?:\\"|[^"])*"|'[^']*'|`[^`]*`)?.*$/gm;

/** dotenv passes over a line that it cannot read, which would leave a setting quietly unset. */
function readEnvFile(path: string): Environment {
  const text = readTextFile(path);
  const leftovers = text.replace(ASSIGNMENT, (assignment) => assignment.replace(/[^\n]/g, '')).split('\n');
  const stray = leftovers.findIndex((line) => !/^\s*(#.*)?$/.test(line));
  if (stray >= 0) throw new UsageError(`${path}:${stray + 1}: expected NAME=value`);
  return parse(text);
}

/** The process's variables over those of `.env`. Values are trimmed, and an empty one counts as unset. */
export function readEnvironment(variables: Environment = process.env, envFile = '.env'): Environment {
  const merged = { ...(existsSync(envFile) ? readEnvFile(envFile) : {}), ...variables };
  const set = Object.entries(merged).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()] as const] : []));
  const usualConfig = join(dirname(envFile), 'belfry.yaml');
  return { ...(existsSync(usualConfig) && { BELFRY_CONFIG: usualConfig }), ...Object.fromEntries(set) };
}
