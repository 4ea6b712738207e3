import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { nearmost } from '../support/cli.ts';
import { tempDirectory } from '../support/files.ts';
import { startServer } from '../support/server.ts';

test.each(['serve', 'import --collection many'])(
  '%s refuses a file that would fill the memory, and names the cure',
  async (command) => {
    const cwd = tempDirectory();
    // Their index alone is past the limit, so the refusal comes while they are read, however little garbage there is.
    writeFileSync(join(cwd, 'many.csv'), `lat,lon\n${'1,2\n'.repeat(2_500_000)}`);
    const env = { NEARMOST_MEMORY_MB: '200' };
    const { stderr } = await nearmost([...command.split(' '), 'many.csv'], { cwd, env });
    expect(stderr).toMatch(/too little memory left for many.csv.*more than 200 MB/);
  },
  30_000,
);

test.each(['new', 'existing'])(
  'filling the memory with %s items ends in a 507 that writes nothing, and the service goes on',
  async (kind) => {
    const server = await startServer(['--data-dir', 'store'], { env: { NEARMOST_MEMORY_MB: '250' } });
    const put = (path, body) =>
      server.fetch(`/collections/c${path}`, {
        method: 'PUT',
        headers: { 'Content-Type': 'application/json' },
        body: JSON.stringify(body),
      });
    const geometry = { type: 'Point', coordinates: [1, 2] };
    const feature = (id, text) => ({ type: 'Feature', id, geometry, properties: { text } });
    try {
      await put('', {});
      const seeds = Array.from({ length: kind === 'new' ? 0 : 250 }, (_, id) => feature(id, ''));
      await put('/items', seeds);
      let id = 0;
      let answer: { status?: number; detail?: string };
      do answer = await (await put(`/items/${++id}`, feature(id, `${id}`.padEnd(900_000, 'x')))).json();
      while (answer.status === undefined && id < 249);
      expect(answer).toMatchObject({
        status: 507,
        detail: expect.stringMatching(/nothing was written.*more than 250 MB/),
      });
      const refused = await (await server.fetch(`/collections/c/items/${id}`)).json();
      expect(refused).toMatchObject(kind === 'new' ? { status: 404 } : { properties: { text: '' } });
      expect((await put('/items/1', feature(1, 'short'))).status).toBe(200);
    } finally {
      await server.stop();
    }
  },
  30_000,
);

test('old versions of a large item do not fill the memory', async () => {
  const server = await startServer(['--data-dir', 'store'], { env: { NEARMOST_MEMORY_MB: '250' } });
  const geometry = { type: 'Point', coordinates: [1, 2] };
  try {
    await server.fetch('/collections/c', { method: 'PUT' });
    for (let version = 0; version < 300; version++) {
      const body = JSON.stringify({ type: 'Feature', geometry, properties: { text: `${version}`.padEnd(900_000) } });
      const headers = { 'Content-Type': 'application/json' };
      const response = await server.fetch('/collections/c/items/a', { method: 'PUT', headers, body });
      await response.arrayBuffer();
      expect(response.ok).toBe(true);
    }
  } finally {
    await server.stop();
  }
}, 30_000);
