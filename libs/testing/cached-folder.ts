import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorCode } from '#libs/platform/runtime/errors';

/**
 * Makes a folder unless it exists. Test files run in parallel, so `fill` works in a folder of another name, which is
 * renamed when it is complete.
 */
export async function cacheFolder(
  folder: string,
  fill: (unfinished: string) => Promise<void> | void,
): Promise<void> {
  if (existsSync(folder)) return;
  mkdirSync(dirname(folder), { recursive: true });
  const unfinished = mkdtempSync(`${folder}-`);
  await fill(unfinished);
  try {
    renameSync(unfinished, folder);
  } catch (error) {
    // Another test file has made it meanwhile.
    if (errorCode(error) !== 'ENOTEMPTY') throw error;
    rmSync(unfinished, { recursive: true });
  }
}
