// Runs the recipe in docs/operating.md through real nginx.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { place } from '../support/api.ts';
import { ROOT } from '../support/cli.ts';
import { openWatch } from '../support/events.ts';
import { tempDirectory } from '../support/files.ts';
import { findOnPath, goWithout } from '../support/programs.ts';
import { startServer } from '../support/server.ts';

const NGINX = findOnPath('nginx') ?? '/usr/sbin/nginx';
const [, RECIPE] = readFileSync(join(ROOT, 'docs/operating.md'), 'utf8').match(/^```nginx\r?\n(.*?)^```/ms);
const PUBLIC_URL = 'https://example.com/geo';

beforeEach((context) => {
  if (!existsSync(NGINX)) goWithout('nginx', context);
});

/** The service behind an nginx that compresses whatever it may, as many do. */
async function behindNginx(recipe, args = [], key = '') {
  const server = await startServer(['--data-dir', 'data', ...args], { env: { NEARMOST_API_KEY: key } });
  onTestFinished(() => server.stop());
  const folder = tempDirectory();
  // Started by root, nginx gives its workers to another user.
  chmodSync(folder, 0o755);
  const socketPath = join(folder, 'socket');
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; pid pid; error_log stderr; events {}
    http {
      access_log off; gzip on; gzip_types *; gzip_min_length 1; ${temporary.join(' ')}
      server { listen unix:${socketPath}; ${recipe.replace('http://127.0.0.1:8080', server.url)} }
    }`,
  );
  const nginx = spawn(NGINX, ['-p', folder, '-c', 'nginx.conf'], { stdio: ['ignore', 'ignore', 'inherit'] });
  const exited = once(nginx, 'exit');
  onTestFinished(async () => void (nginx.kill() && (await exited)));
  await expect.poll(() => existsSync(join(folder, 'pid')), { timeout: 10_000 }).toBe(true);

  async function call(method, path, body?, headers = {}) {
    const usual = { host: 'example.com', 'content-type': 'application/json', authorization: `Bearer ${key}` };
    const sent = request({ socketPath, method, path: `/geo${path}`, headers: { ...usual, ...headers } });
    const [response] = await once(sent.end(typeof body === 'string' ? body : JSON.stringify(body)), 'response');
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  return { server, call, socketPath };
}

test('the recipe carries odd ids, long filters, ETags and large files', async () => {
  const { call } = await behindNginx(RECIPE, ['--public-url', PUBLIC_URL], 'key');
  expect((await call('PUT', '/collections/c', {}, { origin: 'https://example.com' })).status).toBe(201);
  expect((await call('DELETE', '/collections/c', undefined, { authorization: '' })).status).toBe(401);

  for (const id of ['way/1', 'a//b', 'a/../b', '50% é?#+']) {
    const path = `/collections/c/items/${encodeURIComponent(id)}`;
    expect((await call('PUT', path, place(id, 1, 2))).headers.location).toBe(PUBLIC_URL + path);
    const { etag } = (await call('GET', path, undefined, { 'accept-encoding': 'gzip' })).headers;
    expect(JSON.parse((await call('PATCH', path, {}, { 'if-match': etag })).body).id).toBe(id);
  }

  const filter = encodeURIComponent(`id = 'way/1' OR note = '${','.repeat(16_000)}'`);
  expect(JSON.parse((await call('GET', `/collections/c/items?filter=${filter}`)).body).numberReturned).toBe(1);

  const file = `lat,lon,note\n${`1,2,${'n'.repeat(2 ** 16)}\n`.repeat(530)}`;
  const uploaded = await call('PUT', '/collections/large/file', file, { 'content-type': 'text/csv' });
  expect(uploaded.status).toBe(201);
  expect((await call('GET', '/', undefined, { accept: 'text/html' })).body).toContain('web/main.js');
}, 60_000);

test('the recipe passes the events of a watch on at once', async () => {
  const { call, socketPath } = await behindNginx(RECIPE, ['--public-url', PUBLIC_URL], 'key');
  await call('PUT', '/collections/c', {});
  const headers = { authorization: 'Bearer key', 'accept-encoding': 'gzip' };
  const watch = await openWatch('http://example.com/geo/collections/c/items', { socketPath, headers });
  onTestFinished(watch.close);
  await call('PUT', '/collections/c/items/a', place('a', 1, 2));
  await expect.poll(watch.told).toEqual(['enter a']);
});

test.each([
  ['the recipe', RECIPE],
  ['a bare proxy_pass', 'location /geo/ { proxy_pass http://127.0.0.1:8080/; }'],
  [
    'a proxy that only passes Host on',
    'location /geo/ { proxy_pass http://127.0.0.1:8080/; proxy_http_version 1.1; proxy_set_header Host $host; }',
  ],
])('with no key, nothing is read or written through %s', async (_name, recipe) => {
  const { server, call } = await behindNginx(recipe, ['--allow-host', 'example.com']);
  await server.fetch('/collections/c', { method: 'PUT' });
  for (const method of ['GET', 'DELETE']) expect((await call(method, '/collections/c')).status, method).toBe(403);
  expect((await server.fetch('/collections/c')).status).toBe(200);
});
