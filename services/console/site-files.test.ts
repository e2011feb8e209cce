import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import express from 'express';
import { siteFiles } from './site-files.js';

it('serves the page for any path, and lets only files with a hash in their name be cached', async () => {
  // A checkout may well lie under a folder whose name starts with a dot.
  const folder = mkdtempSync(join(tmpdir(), '.belfry-site-'));
  mkdirSync(join(folder, 'assets'));
  writeFileSync(join(folder, 'index.html'), 'the page');
  writeFileSync(join(folder, 'assets/site-1a2b.js'), 'the script');
  const server = express().use('/console', siteFiles(folder)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const get = async (path) => {
    const response = await fetch(`http://127.0.0.1:${server.address().port}${path}`);
    return [await response.text(), response.headers.get('cache-control')];
  };
  try {
    for (const path of ['/console', '/console/', '/console/users/ada@example.com'])
      expect(await get(path)).toEqual(['the page', 'no-cache']);
    expect(await get('/console/assets/site-1a2b.js')).toEqual([
      'the script',
      expect.stringContaining('immutable'),
    ]);
  } finally {
    server.closeAllConnections();
    server.close();
    rmSync(folder, { recursive: true });
  }
});
