// Runs each js block of the manual that imports only from 'nearmost', against the built package.
// A line `console.log(…); // expected` must print what its comment says. In the comment, … stands for any text.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, spawnNode } from './support/cli.ts';

const CHECKED_LOG = /console\.log\((.*)\); +\/\/ (.*)$/gm;
const MARK = 'checked:';
const PRELUDE = `import { format as __format } from 'node:util';
const __log = (line, ...values) => console.log('${MARK}' + JSON.stringify([line, __format(...values)]));`;

const pages = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)];
const examples = pages
  .filter((page) => page.endsWith('.md'))
  .flatMap((page) => {
    const blocks = readFileSync(join(ROOT, page), 'utf8').matchAll(/^```js\r?\n(.*?)^```/gms);
    return [...blocks].map(([, code], block) => ({ page, block: block + 1, code }));
  })
  .filter(({ code }) => {
    const modules = [...code.matchAll(/^import\b[^'"]*['"]([^'"]+)/gm)];
    return modules.length > 0 && modules.every(([, name]) => name === 'nearmost');
  });

const oneLine = (text: string) => text.replace(/\s+/g, ' ').trim();
const toPattern = (comment: string) =>
  new RegExp(
    `^${oneLine(comment)
      .replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')
      .replaceAll('…', '.*')}$`,
  );

test('the README teaches with runnable examples', () => {
  expect(examples.filter(({ page }) => page === 'README.md').length).toBeGreaterThanOrEqual(2);
});

test.each(examples)('$page, example $block, prints what it says', async ({ code }) => {
  const comments: string[] = [];
  const program = code.replace(CHECKED_LOG, (_, values, comment) => `__log(${comments.push(comment) - 1}, ${values});`);
  const result = await spawnNode(['--input-type=module'], { input: `${PRELUDE}\n${program}` }).finished;
  expect(result).toMatchObject({ code: 0, stderr: '' });

  const printed: [number, string][] = result.stdout
    .split('\n')
    .filter((line) => line.startsWith(MARK))
    .map((line) => JSON.parse(line.slice(MARK.length)));
  comments.forEach((comment, line) => {
    const texts = printed.filter(([from]) => from === line).map(([, text]) => text);
    expect(oneLine(texts.join(' '))).toMatch(toPattern(comment));
  });
});
