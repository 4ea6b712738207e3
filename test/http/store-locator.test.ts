import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fileCollection, readDataset } from '../../src/node.ts';
import { startApi } from '../support/api.ts';
import { ROOT, spawnNode } from '../support/cli.ts';
import { tempFile } from '../support/files.ts';

test("the manual's store locator prints what it says", async () => {
  const page = readFileSync(join(ROOT, 'docs/map-app.md'), 'utf8').replaceAll('\r', '');
  const [, csv] = /<<'CSV'\n(.*?)^CSV$/ms.exec(page);
  const [, code] = /^```js\n(.*?)^```/ms.exec(page);
  const { url } = await startApi({
    files: [await fileCollection('shops', await readDataset(tempFile('shops.csv', csv)))],
  });
  const input = code.replace('http://localhost:8080', url);
  const stdout = Array.from(code.matchAll(/^console\.log.* \/\/ (.*)$/gm), ([, line]) => `${line}\n`).join('');
  expect(await spawnNode(['--input-type=module'], { input }).finished).toEqual({ code: 0, stdout, stderr: '' });
});
