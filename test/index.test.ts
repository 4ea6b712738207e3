// The main entry as a web app gets it: by its package name, through a bundler.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'vite';
import { expect, test } from 'vitest';
import * as library from '../src/index.ts';
import { BINARY as SIEVE } from '../src/vector/sieve-binary.ts';
import { testInBrowser } from './support/browser.ts';
import { ROOT } from './support/cli.ts';
import { tempDirectory } from './support/files.ts';

async function bundle(names = '*') {
  const root = tempDirectory();
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(ROOT, join(root, 'node_modules/nearmost'), 'junction');
  writeFileSync(join(root, 'app.js'), `export ${names} from 'nearmost';`);
  const builtins: string[] = [];
  const [{ output }] = await build({
    root,
    configFile: false,
    logLevel: 'silent',
    plugins: [{ name: 'builtins', enforce: 'pre', resolveId: (id) => void (isBuiltin(id) && builtins.push(id)) }],
    build: { write: false, minify: true, lib: { entry: 'app.js', name: 'nearmost', formats: ['iife'] } },
  });
  return { code: output[0].code, builtins };
}

test('the whole library bundles with no Node module, within the size that the manual states', async () => {
  const { code, builtins } = await bundle();
  expect(builtins).toEqual([]);
  expect(gzipSync(code).length).toBeLessThan(70_000);
});

test('an app that searches only places carries no ball tree', async () => {
  expect((await bundle('{ BallTree }')).code).toContain(SIEVE);
  expect((await bundle('{ GeoIndex }')).code).not.toContain(SIEVE);
});

/** Runs in both Node and the page, so it may use nothing from outside itself. */
function exercise({ GeoIndex, BallTree, KnnClassifier, evaluate }) {
  let seed = 1;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const places = Array.from({ length: 2000 }, () => ({ lat: 180 * random() - 90, lon: 360 * random() - 180 }));
  const vectors = Array.from({ length: 4000 }, () => Array.from({ length: 32 }, random));
  const labels = places.map(({ lat }) => (lat > 0 ? 'north' : 'south'));
  const index = GeoIndex.load(GeoIndex.from(places).save());
  return {
    places: [...index.nearestMany(places.slice(0, 50)).indices],
    geokdbush: [...GeoIndex.from(places, { engine: 'geokdbush' }).nearestMany(places.slice(0, 50)).indices],
    vectors: ['euclidean', 'manhattan', 'cosine'].map((metric) => [
      ...BallTree.from(vectors, { metric }).nearestMany(vectors.slice(0, 20)).indices,
    ]),
    label: new KnnClassifier(index, labels).predict({ lat: 50, lon: 4 }).label,
    accuracy: evaluate(index, labels, { k: 3 }).best.accuracy,
  };
}

testInBrowser('the bundle answers in Chromium as in Node, through the WebAssembly sieve', async (page) => {
  // Without WebAssembly the answers would be the same, so the sieve's calls are counted.
  await page.evaluate(() => {
    const { Instance } = WebAssembly;
    globalThis.sifts = 0;
    WebAssembly.Instance = class {
      constructor(module, imports) {
        const { exports } = new Instance(module, imports);
        const siftSquared = (...values) => ++globalThis.sifts && exports.siftSquared(...values);
        this.exports = { ...exports, siftSquared };
      }
    };
  });
  await page.addScriptTag({ content: (await bundle()).code });
  expect(await page.evaluate(`(${exercise})(nearmost)`)).toEqual(exercise(library));
  expect(await page.evaluate('sifts')).toBeGreaterThan(0);
});
