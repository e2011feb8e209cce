import type { z } from 'zod';
import { configSchema } from './config-schema.js';
import type { Environment } from './environment.js';
import { YamlFile } from './yaml-file.js';

export type Config = z.output<typeof configSchema> & { file?: YamlFile };

const REFERENCE = /\$\{(\w+)(?::-([^}]*))?\}/g;

/** References are filled in after parsing, so that a value can never change the file's structure. */
export function readConfig(path: string | undefined, environment: Environment): Config {
  if (!path) return configSchema.parse({});
  const file = new YamlFile(path);
  file.replaceText((text) =>
    text.replace(REFERENCE, (_, name: string, fallback: string | undefined) => {
      const value = environment[name] ?? fallback;
      if (value === undefined) throw new Error(`${name} is not set in the environment`);
      return value;
    }),
  );
  return { ...file.parse(configSchema), file };
}
