// Runs the two programs of docs/map-app.md. Each `console.log` must print what its comment says.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, spawnNode } from './support/cli.ts';
import { tempFile } from './support/files.ts';
import { freePort } from './support/postgres.ts';
import { startServer } from './support/server.ts';

const page = readFileSync(join(ROOT, 'docs/map-app.md'), 'utf8').replaceAll('\r', '');
const [locator, dispatch] = page.split('## A dispatch app');

async function run(section, env = {}) {
  const flags = /^nearmost serve (.*?)( &)?$/m.exec(section)[1].split(' ');
  const { url, stop } = await startServer(flags, { env });
  onTestFinished(() => stop().then(() => {}));
  const code = Array.from(section.matchAll(/^```js\n(.*?)^```/gms), ([, block]) => block).join('');
  const stdout = Array.from(code.matchAll(/^console\.log.* \/\/ (.*)$/gm), ([, line]) => `${line}\n`).join('');
  const program = spawnNode(['--input-type=module'], { input: code.replace('http://localhost:8080', url), env });
  onTestFinished(() => void program.child.kill());
  expect(await program.finished).toEqual({ code: 0, stdout, stderr: '' });
  expect(stdout.split('\n').length).toBeGreaterThan(5);
}

test('the store locator', async () => {
  const [, csv] = /<<'CSV'\n(.*?)^CSV$/ms.exec(locator);
  await run(locator.replace('serve shops.csv', `serve ${tempFile('shops.csv', csv)}`));
});

test('the dispatch app', async () => {
  await run(dispatch.replace(/\b9000\b/g, String(await freePort())), { NEARMOST_API_KEY: 'k'.repeat(64) });
});
