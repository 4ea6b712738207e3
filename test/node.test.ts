// The package as npm would pack it, in a project that has only its runtime dependencies.
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ROOT, spawnNode } from './support/cli.ts';

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const manifest = JSON.parse(read('package.json'));
const cwd = mkdtempSync(join(tmpdir(), 'nearmost app é #'));
const installed = join(cwd, 'node_modules/nearmost');

beforeAll(() => {
  for (const path of ['package.json', 'README.md', 'LICENSE', ...manifest.files]) {
    cpSync(join(ROOT, path), join(installed, path), { recursive: true });
  }
  for (const name of Object.keys(manifest.dependencies)) {
    const link = join(cwd, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, 'node_modules', name), link, 'junction');
  }
  writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
});
afterAll(() => rmSync(cwd, { recursive: true, force: true }));

const examples = [...read('docs/library.md').matchAll(/^```js\r?\n(.*?)^```/gms)].map(([, code]) => code);

test.each(['nodenext', 'preserve'])("the manual's examples are strict TypeScript with module %s", async (module) => {
  const vectors = `import { BallTree } from 'nearmost';
    import { readDataset } from 'nearmost/node';
    BallTree.from((await readDataset('wines.csv', { features: '1-4' })).points);`;
  const files = [...examples, vectors].map((code, number) => {
    writeFileSync(join(cwd, `${number}.ts`), code);
    return `${number}.ts`;
  });
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  const flags = ['--strict', '--noEmit', '--skipLibCheck', 'false', '--target', 'es2022', '--module', module];
  expect(await spawnNode([tsc, ...flags, ...files], { cwd }).finished).toMatchObject({ code: 0, stdout: '' });
});

test("the manual's examples of nearmost/node print what they say", async () => {
  const programs = examples.filter((code) => code.includes('nearmost/node'));
  expect(programs).not.toEqual([]);
  for (const input of programs) {
    const stdout = `${/console\.log.* \/\/ (.*)/.exec(input)[1]}\n`;
    const result = await spawnNode(['--input-type=module'], { cwd, input }).finished;
    expect(result).toEqual({ code: 0, stdout, stderr: '' });
  }
});

test('every link in the installed manual leads to an installed file', () => {
  const pages = readdirSync(installed, { recursive: true }).filter((path) => /^(?!dist).*\.md$/.test(path));
  const targets = pages.flatMap((page) =>
    [...readFileSync(join(installed, page), 'utf8').matchAll(/\]\((?!https?:)([^)#]+)[^)]*\)/g)].map(([, path]) =>
      join(installed, dirname(page), path),
    ),
  );
  expect(targets).toContain(join(installed, 'docs/operating.md'));
  expect(targets.filter((path) => !existsSync(path))).toEqual([]);
});

test('the lockfile names no registry', () => {
  expect(read('package-lock.json')).not.toContain('"resolved"');
});
