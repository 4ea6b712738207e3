import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { nearmost } from '../support/cli.ts';
import { tempDirectory } from '../support/files.ts';
import { box } from '../support/shapes.ts';
import { soon, useCluster } from './cluster.ts';
import { AWKWARD, at, contents, open } from './support.ts';

const cluster = useCluster();
const folder = () => ({ dataDir: tempDirectory() });
const flagsOf = ({ database, dataDir }) => (database ? ['--database', database] : ['--data-dir', dataDir]);
const restore = (file, place, ...flags) => nearmost(['import', file, '--all', ...flagsOf(place), ...flags]);
const LONGEST_ID = 'x'.repeat(512);
const brief = async ({ fences }) =>
  (await fences.events('vans', 'f')).map(({ type, id, cause }) => `${type} ${id[0]} ${cause}`);

/** One van in the backup is inside and has yet to expire. */
async function backUp(place) {
  const catalog = await open(place);
  await catalog.upsert('zones', [{ id: 'z', geometry: box(0, 0, 1, 1) }], { create: { label: 'kind', time: 'seen' } });
  await catalog.upsert('vans', [at(LONGEST_ID, 0.5, 0.5, AWKWARD), at('far', 9, 9)], { create: true });
  await catalog.create('empty');
  await catalog.fences.put('vans', 'f', { zones: 'zones', margin: 20 });
  await catalog.put('vans', at('brief', 0.5, 0.5), { ttl: 0.5 });
  const events = await catalog.fences.events('vans', 'f');
  await catalog.close();
  const file = join(tempDirectory(), 'all.ndjson');
  expect(await nearmost(['export', '--all', '-o', file, ...flagsOf(place)])).toMatchObject({ code: 0 });
  return { file, events };
}

test.each([
  ['a folder', 'PostgreSQL', folder, cluster.place],
  ['PostgreSQL', 'a folder', cluster.place, folder],
])('a store goes from %s to %s whole, and its fences go on where they were', async (_from, _to, from, to) => {
  const [{ file, events }, place] = [await backUp(from()), to()];
  expect(await restore(file, place)).toMatchObject({ code: 0, stderr: 'Restored 3 collections and 1 fence.\n' });
  const catalog = await open(place);
  await soon(() => brief(catalog)).toEqual(['enter x fence', 'enter b move', 'exit b expiry']);
  expect(await contents(catalog)).toEqual({ empty: [], vans: [LONGEST_ID, 'far'], zones: ['z'] });
  expect(catalog.get('zones').settings).toEqual({ label: 'kind', time: 'seen' });
  expect(await catalog.fences.events('vans', 'f', { limit: 2 })).toEqual(events);
  await catalog.put('vans', at(LONGEST_ID, 9, 9));
  expect((await brief(catalog)).slice(3)).toEqual(['exit x move']);
});

test('collections that exist are replaced only with --replace, and a fence of another sees its zones change', async () => {
  const [{ file }, place] = [await backUp(folder()), cluster.place()];
  const catalog = await open(place);
  for (const name of ['zones', 'vans', 'bikes']) await catalog.upsert(name, [at(name, 0.2, 0.2)], { create: true });
  for (const name of ['vans', 'bikes']) await catalog.fences.put(name, 'old', { zones: 'zones' });
  expect((await restore(file, place)).stderr).toMatch(/already a collection "vans". Add --replace/);
  expect((await restore(file, place, '--replace')).code).toBe(0);
  await soon(() => catalog.fences.list('vans').map(({ name }) => name)).toEqual(['f']);
  await soon(async () =>
    (await catalog.fences.events('bikes', 'old')).map(({ type, zone }) => `${type} ${zone}`),
  ).toEqual(['enter zones', 'exit zones', 'enter z']);
});

test('a backup that is cut at the end of any line, or is of the other kind, is refused', async () => {
  const [{ file }, place] = [await backUp(folder()), folder()];
  expect((await nearmost(['import', file, '--collection', 'c', ...flagsOf(place)])).stderr).toMatch(/import --all/);
  const lines = readFileSync(file, 'utf8').split(/(?<=\n)/);
  for (const count of [1, 2, 4, lines.length - 1]) {
    writeFileSync(file, lines.slice(0, count).join(''));
    expect((await restore(file, place)).stderr).toMatch(/is cut short/);
  }
  writeFileSync(file, 'lat,lon\n1,1\n');
  expect((await restore(file, place)).stderr).toMatch(/not the backup of a whole store. Import it with --collection/);
  expect(await contents(await open(place))).toEqual({});
});

test('a backup whose webhook was edited into no URL is refused', async () => {
  const [{ file }, place] = [await backUp(folder()), folder()];
  writeFileSync(file, readFileSync(file, 'utf8').replace('"margin":20', '"margin":20,"webhook":"example.com/hook"'));
  expect((await restore(file, place)).stderr).toMatch(/webhook must be a URL/);
  expect(await contents(await open(place))).toEqual({});
});

test.each([
  [['export'], /Give --collection NAME, or --all/],
  [['export', '--all', '--collection', 'c'], /cannot be used with/],
  [['export', '--all', '-o', 'all.csv'], /--all writes NDJSON/],
])('%j is a mistake of usage', async (args, message) => {
  const place = folder();
  await (await open(place)).create('c');
  const result = await nearmost([...args, ...flagsOf(place)], { cwd: tempDirectory() });
  expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
