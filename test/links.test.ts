// Every relative link in the manual leads to a file, and every anchor to a heading.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/cli.ts';

const docs = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));
const pages = ['README.md', 'CHANGELOG.md', ...docs.map((name) => `docs/${name}`)];

const proseOf = (path: string) => readFileSync(path, 'utf8').replace(/^ *```.*?^ *```/gms, '');

/** As GitHub makes them, which numbers a heading that comes again. */
function anchorsOf(path: string): string[] {
  const anchors: string[] = [];
  for (const [, heading] of proseOf(path).matchAll(/^#+ (.*)/gm)) {
    const slug = heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-');
    let anchor = slug;
    for (let repeat = 1; anchors.includes(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.push(anchor);
  }
  return anchors;
}

test.each(pages)('the links of %s resolve', (page) => {
  const path = join(ROOT, page);
  const links = proseOf(path).match(/(?<=\]\()(?![a-z]+:)[^)\s]+/g) ?? [];
  const broken = links.filter((link) => {
    const [file, anchor] = link.split('#');
    const target = file === '' ? path : join(dirname(path), file);
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});
