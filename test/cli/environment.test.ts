import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { nearmost } from '../support/cli.ts';
import { tempDirectory, tempFile } from '../support/files.ts';
import { freePort } from '../support/postgres.ts';
import { startServer } from '../support/server.ts';

const NO_DATABASE = 'postgres://app:hunter2@127.0.0.1:1/maps';
const file = (name) => tempFile(`${name}.csv`, 'lat,lon,kind,cost\n1,2,a,5\n');

async function serve(args, env) {
  const server = await startServer(args, { env: { NEARMOST_API_KEY: 'secret', ...env } });
  onTestFinished(() => server.stop().then(() => {}));
  return server;
}

test('every option of serve has a variable', async () => {
  const help = (await nearmost(['serve', '--help'])).stdout.split('Examples:')[0];
  const options = help.split(/^ {2}(?=--)/m).slice(1);
  const own = { port: 'PORT', database: 'NEARMOST_DATABASE_URL' };
  expect(options.length).toBeGreaterThan(25);
  for (const text of options.filter((text) => !text.startsWith('--no-'))) {
    const [, flag] = /^--([\w-]+)/.exec(text);
    expect(/env:\s+(\w+)/.exec(text)?.[1]).toBe(own[flag] ?? `NEARMOST_${flag.toUpperCase().replaceAll('-', '_')}`);
  }
});

test('variables give values, lists and switches, and an empty one is none', async () => {
  const port = await freePort();
  const server = await serve(['a', 'b', 'c'].map(file), {
    NEARMOST_PORT: String(port),
    NEARMOST_HOST: '',
    NEARMOST_LABEL: 'kind',
    NEARMOST_CORS: 'https://a.example,https://b.example',
    NEARMOST_PUBLIC: 'a:kind,name; b',
    NEARMOST_PUBLIC_READ: 'false',
  });
  expect(server.url).toBe(`http://127.0.0.1:${port}`);
  const response = await server.fetch('/collections', { headers: { origin: 'https://b.example' } });
  expect(response.headers.get('access-control-allow-origin')).toBe('https://b.example');
  const { collections } = await response.json();
  expect(collections.map(({ id, label, properties }) => [id, label, properties.length])).toEqual([
    ['a', 'kind', 1],
    ['b', 'kind', 2],
  ]);
});

test("a flag wins over its variable and over one that it excludes, and Kubernetes's NEARMOST_PORT is no port", async () => {
  const server = await serve([file('a'), file('b'), '--public', 'a', '--label', 'cost', '--data-dir', 'data'], {
    NEARMOST_PORT: 'tcp://10.0.0.1:8080',
    NEARMOST_LABEL: 'kind',
    NEARMOST_PUBLIC: 'b',
    NEARMOST_PUBLIC_READ: '1',
    NEARMOST_DATABASE_URL: NO_DATABASE,
  });
  expect((await (await server.fetch('/collections')).json()).collections).toMatchObject([{ id: 'a', label: 'cost' }]);
});

test('import and export use the same store as serve', async () => {
  const [cwd, env] = [tempDirectory(), { NEARMOST_DATA_DIR: join(tempDirectory(), 'store') }];
  await nearmost(['import', file('a'), '--collection', 'a'], { cwd, env });
  expect((await nearmost(['export', '--all'], { cwd, env })).stdout).toContain('"kind":"a"');
  expect(readdirSync(cwd)).toEqual([]);
});

test.each([
  [{ NEARMOST_PUBLIC_READ: 'maybe' }, /NEARMOST_PUBLIC_READ is "maybe". Set it to true or false/],
  [{ NEARMOST_RATE_LIMIT: 'fast' }, /NEARMOST_RATE_LIMIT is "fast". Give a number/],
  [{ NEARMOST_LOG_LEVEL: 'loud' }, /NEARMOST_LOG_LEVEL is "loud". Allowed choices/],
  [
    { NEARMOST_DATA_DIR: 'a', NEARMOST_DATABASE_URL: NO_DATABASE },
    /NEARMOST_DATA_DIR.* cannot be used with .*NEARMOST_DATABASE_URL/,
  ],
  [{ NEARMOST_DATA_DIR: NO_DATABASE }, /goes after --database/],
])('%j is refused', async (env, message) => {
  const { code, stderr } = await nearmost(['serve'], { env, cwd: tempDirectory() });
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(stderr).not.toContain('hunter2');
});
