import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { tempDirectory, tempFile } from '../support/files.ts';
import { startServer } from '../support/server.ts';

const SOON = { timeout: 20_000, interval: 5 };

async function serve(uploads, env = {}) {
  const server = await startServer(['--data-dir', 'data'], { env: { TMPDIR: uploads, ...env }, detached: true });
  onTestFinished(() => server.stop());
  return server;
}

const holding = (uploads, file) => readdirSync(uploads).filter((folder) => existsSync(join(uploads, folder, file)));

test.each(['SIGTERM', 'SIGINT'])('an upload that is being read outlasts %s to the process group', async (signal) => {
  const [uploads, gate] = [tempDirectory(), tempDirectory()];
  // Holds each reader's reply until the signal has been sent, so that the reader is sure to meet it.
  const preload = tempFile(
    'hold.mjs',
    `import { existsSync, writeFileSync } from 'node:fs';
    const gate = ${JSON.stringify(gate)};
    const send = process.send?.bind(process);
    if (send) process.send = async (reply) => {
      writeFileSync(gate + '/' + process.pid, '');
      while (!existsSync(gate + '/open')) await new Promise((resolve) => setTimeout(resolve, 5));
      send(reply);
    };`,
  );
  const server = await serve(uploads, { NODE_OPTIONS: `--import=${pathToFileURL(preload)}` });
  const answer = server.fetch('/collections/c/file', { method: 'PUT', body: `lat,lon\n${'1,2\n'.repeat(500)}` });
  await expect.poll(() => readdirSync(gate), SOON).toHaveLength(1);
  const [reader] = readdirSync(gate);
  process.kill(-server.pid, signal);
  writeFileSync(join(gate, 'open'), '');
  expect((await (await answer).json()).collection).toMatchObject({ count: 500 });
  // No second reader had to start again.
  expect(readdirSync(gate).sort()).toEqual([reader, 'open']);
  expect([(await server.stop()).code, readdirSync(uploads)]).toEqual([0, []]);
});

test('so does one whose reader is only starting', async () => {
  const [uploads, started] = [tempDirectory(), join(tempDirectory(), 'started')];
  // Holds the first reader before its own code runs.
  const preload = tempFile(
    'hold.mjs',
    `import { existsSync, writeFileSync } from 'node:fs';
    if (process.send && !existsSync(${JSON.stringify(started)})) {
      writeFileSync(${JSON.stringify(started)}, '');
      await new Promise((resolve) => setTimeout(resolve, 30_000));
    }`,
  );
  const server = await serve(uploads, { NODE_OPTIONS: `--import=${pathToFileURL(preload)}` });
  const answer = server.fetch('/collections/c/file', { method: 'PUT', body: 'lat,lon\n1,2\n' });
  await expect.poll(() => existsSync(started), SOON).toBe(true);
  process.kill(-server.pid, 'SIGTERM');
  expect((await answer).status).toBe(201);
});

test("a start clears a killed server's folder, and not a live one's", async () => {
  const uploads = tempDirectory();
  async function beginUpload(server, count) {
    const open = request(`${server.url}/collections/c/file`, { method: 'PUT' }).on('error', () => {});
    open.write('lat,lon\n1,2\n');
    await expect.poll(() => holding(uploads, 'input'), SOON).toHaveLength(count);
    return open;
  }
  const [live, killed] = await Promise.all([serve(uploads), serve(uploads)]);
  const open = await beginUpload(live, 1);
  const kept = readdirSync(uploads);
  await beginUpload(killed, 2);
  await killed.stop('SIGKILL');
  // With no sign of an owner, only age tells.
  for (const name of ['nearmost-upload-new', 'nearmost-upload-old', 'other']) mkdirSync(join(uploads, name));
  for (const name of ['nearmost-upload-old', 'other', ...kept]) utimesSync(join(uploads, name), 0, 0);

  await serve(uploads);
  expect(readdirSync(uploads).sort()).toEqual([...kept, 'nearmost-upload-new', 'other'].sort());
  const [response] = await once(open.end(), 'response');
  expect(response.resume().statusCode).toBe(201);
});
