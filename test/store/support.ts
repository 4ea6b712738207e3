import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';
import { Catalog } from '../../src/catalog/catalog.ts';
import { openStore } from '../../src/store/open.ts';
import { ROOT, spawnNode } from '../support/cli.ts';
import { tempDirectory } from '../support/files.ts';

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
  const source = `import { Catalog } from ${built('catalog/catalog.js')};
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

/** A folder and its two backups, as version 0.1.0 wrote them. Users have such files, so they are never written again. */
export const FORMAT_1 = join(import.meta.dirname, 'fixtures/format-1');

export function folderOfFormat1() {
  const dataDir = tempDirectory();
  cpSync(join(FORMAT_1, 'nearmost.json'), join(dataDir, 'nearmost.json'));
  writeFileSync(join(dataDir, 'data.mdb'), gunzipSync(readFileSync(join(FORMAT_1, 'data.mdb.gz'))));
  return { dataDir };
}

export const AWKWARD = JSON.parse(
  String.raw`{"__proto__":{"a":1},"nul":"a\u0000b","half\ud800":"\udc00","lines":"a\r\nb\u2028","empty":"","none":null,
  "zero":"007","numbers":[1e308,5e-324,0.1,9007199254740993],"id":7,"geometry":"x","deep":{"list":[[],{},true]},"😀":"é"}`,
);

/** The collection `shops` of FORMAT_1. */
export const SHOPS = [
  at('b', 48.85, 2.35, { kind: 'café' }),
  { ...at('a', -33.9, 151.2, { n: [1, null] }), expires: 4e12 },
  at('007', -90, 180, AWKWARD),
];
