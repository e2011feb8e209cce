import { Program } from '#libs/testing/programs';

/** Gives what the program printed, and fails with that unless it ends well. */
export async function run(path: string, args: string[], cwd: string, env = process.env): Promise<string> {
  const program = new Program(path, args, { cwd, env });
  if ((await program.exited) !== 0) throw new Error(`${path} ${args.join(' ')} failed:\n${program.text}`);
  return program.text;
}
