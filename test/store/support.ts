import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { onTestFinished } from 'vitest';
import { Catalog } from '../../src/collection/catalog.ts';
import { openStore } from '../../src/store/open.ts';
import { ROOT, spawnNode } from '../support/cli.ts';

export const at = (id, lat = 0, lon = 0, properties = {}) => ({ id, lat, lon, properties });

export async function open(options) {
  const catalog = await Catalog.open({ store: await openStore(options) });
  onTestFinished(() => catalog.close());
  return catalog;
}

/** Each collection's ids, in order. */
export async function contents(catalog) {
  const entries = catalog.list().map(async (each) => [each.name, (await each.list()).map(({ id }) => id)]);
  return Object.fromEntries(await Promise.all(entries));
}

/** Node's arguments to run `script` with `catalog` open. */
export function writerArguments(options, script) {
  const built = (path) => JSON.stringify(pathToFileURL(join(ROOT, 'dist', path)));
  const source = `import { Catalog } from ${built('collection/catalog.js')};
    import { openStore } from ${built('store/open.js')};
    const catalog = await Catalog.open({ store: await openStore(${JSON.stringify(options)}) });
    ${script}`;
  return ['--input-type=module', '-e', source];
}

export function spawnWriter(options, script) {
  const writer = spawnNode(writerArguments(options, script));
  onTestFinished(() => void writer.child.kill('SIGKILL'));
  return writer;
}

export const AWKWARD = JSON.parse(
  String.raw`{"__proto__":{"a":1},"nul":"a\u0000b","half\ud800":"\udc00","lines":"a\r\nb\u2028","empty":"","none":null,
  "zero":"007","numbers":[1e308,5e-324,0.1,9007199254740993],"id":7,"geometry":"x","deep":{"list":[[],{},true]},"😀":"é"}`,
);
