import { existsSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, onTestFinished, test } from 'vitest';
import { nearmost } from '../support/cli.ts';
import { tempDirectory, tempFile } from '../support/files.ts';
import { startServer } from '../support/server.ts';

// Node 24's own young generation is larger than this heap, and one collection of it could overflow the rest.
const env = { NODE_OPTIONS: '--max-old-space-size=64 --max-semi-space-size=4' };
const places = (rows) => tempFile('places.csv.gz', gzipSync(`lat,lon,zone\n${'1.5,2.5,north\n'.repeat(rows)}`));
const refusal = { code: 1, stderr: expect.stringMatching(/too little memory.*--max-old-space-size=2048/) };

const small = { env: { NEARMOST_MEMORY_MB: '250' } };
const lackOfMemory = { code: 1, stderr: expect.stringMatching(/too little memory.*more than 250 MB/) };

test('places that do not fit in memory are refused with the cure', async () => {
  const classify = (rows) => nearmost(['classify', places(rows), places(1), '--label', 'zone'], small);
  expect(await classify(3e6)).toMatchObject(lackOfMemory);
  expect(await classify(1000)).toMatchObject({ code: 0 });
});

test('rows that fit, but not as items, are refused and nothing is stored', async () => {
  const [file, folder] = [places(400_000), join(tempDirectory(), 'data')];
  const run = await nearmost(['import', file, '--collection', 'c', '--data-dir', folder], small);
  expect(run).toMatchObject(lackOfMemory);
  expect(run.stderr).toContain('nothing was written');
  expect(existsSync(folder)).toBe(false);
});

test.each(['.', '..'])('the id %s, which no URL can address, is refused', async (id) => {
  const file = tempFile('places.csv', `id,lat,lon\n${id},1,2\n`);
  const run = await nearmost(['import', file, '--collection', 'c', '--data-dir', tempDirectory()]);
  expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining('a URL takes for a folder') });
});

test('a workbook that would not fit in the heap is refused before it is parsed', async () => {
  const file = tempFile('places.xlsx', zipSync({ 'xl/workbook.xml': new Uint8Array(2e7) }, { level: 1 }));
  expect(await nearmost(['inspect', file], { env })).toMatchObject(refusal);
});

test('a body that would fill the heap is refused, and the service goes on', async () => {
  const server = await startServer([places(1)], { env });
  onTestFinished(() => server.stop());
  const batch = (points) =>
    server.fetch('/collections/places/nearest', {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: `{"points":[${points}]}`,
    });
  expect((await batch(Array(1000).fill(`[${Array(2000).fill('{}')}]`))).status).toBe(507);
  expect((await batch(Array(1000).fill(`{"coordinates":[${Array(2000).fill('[]')}]}`))).status).toBe(507);
  expect((await batch('{"lat":1,"lon":2}')).status).toBe(200);
});

test.each([
  ['over the limit', 2 ** 30 + 1, /over the limit of 1,073,741,824 bytes/],
  ['too large for the memory', 2 ** 28, /too little memory.*Split it/],
])('an archive that is %s is refused before it is read', async (_, size, message) => {
  const path = tempFile('places.zip', 'PK\x03\x04');
  truncateSync(path, size);
  expect(await nearmost(['inspect', path], small)).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});

test('a body that can never fit is not told to try again', async () => {
  const server = await startServer([], small);
  onTestFinished(() => server.stop());
  await server.fetch('/collections/c', { method: 'PUT' });
  const body = `{"type":"Feature","geometry":{"type":"LineString","coordinates":[${'[1,1],[1,2],'.repeat(1.5e6)}[1,1]]}}`;
  const headers = { 'content-type': 'application/json' };
  const response = await server.fetch('/collections/c/items/a', { method: 'PUT', headers, body });
  expect(await response.json()).toMatchObject({ status: 507, detail: expect.stringMatching(/more than 250 MB/) });
  expect((await server.fetch('/collections/c/items/a')).status).toBe(404);
});

test('a shape in Parquet that would not fit is refused before it is built', async () => {
  const line = Buffer.alloc(9 + 16 * 2e6);
  line.write('0102000000', 'hex');
  line.writeUInt32LE(2e6, 5);
  const geo = { primary_column: 'geometry', columns: { geometry: { encoding: 'WKB' } } };
  const file = parquetWriteBuffer({
    columnData: [{ name: 'geometry', data: [line], type: 'BYTE_ARRAY' }],
    kvMetadata: [{ key: 'geo', value: JSON.stringify(geo) }],
    statistics: false,
  });
  const run = await nearmost(['inspect', tempFile('line.parquet', Buffer.from(file))], small);
  expect(run).toMatchObject({ code: 1, stderr: expect.stringMatching(/too little memory.*a feature. Simplify/) });
});
