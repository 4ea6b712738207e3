import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { FENCE_LIMITS } from '../../src/live/fences/limits.ts';
import { Catalog, fileCollection, openStore, readDataset } from '../../src/node.ts';
import { faultyLine, soon, useCluster } from '../store/cluster.ts';
import { at, open } from '../store/support.ts';
import { nearmost } from '../support/cli.ts';
import { tempDirectory } from '../support/files.ts';
import { times } from '../support/generators.ts';
import { box } from '../support/shapes.ts';

const cluster = useCluster();
/** Degrees at the equator. */
const METRE = 1 / 111_195;
const zone = (id, west, east = west + 1, properties = {}) => ({ id, geometry: box(west, -1, east, 1), properties });
const van = (id, lon, properties = {}) => at(id, 0, lon, properties);
const brief = (events) => events.map(({ type, id, zone, cause }) => `${type} ${id} ${zone} ${cause}`);

function lower(limit, value) {
  const was = FENCE_LIMITS[limit];
  FENCE_LIMITS[limit] = value;
  onTestFinished(() => void Object.assign(FENCE_LIMITS, { [limit]: was }));
}

async function start(place, { zones = [zone('a', 0), zone('b', 2)], vans = [], ...fence } = {}) {
  const catalog = await open(place);
  await catalog.upsert('zones', zones, { create: true });
  await catalog.upsert('vans', vans, { create: true });
  await catalog.fences.put('vans', 'f', { zones: 'zones', ...fence });
  return catalog;
}
const eventsOf = async (catalog, query?) => brief(await catalog.fences.events('vans', 'f', query));

describe.each([
  ['a folder', () => ({ dataDir: tempDirectory() })],
  ['PostgreSQL', () => cluster.place()],
])('in %s', (_, place) => {
  test('an event has the item as the write left it, and a jump leaves before it enters', async () => {
    const catalog = await start(place(), { vans: [van('v', 0.5, { n: 1 }), van('far', 9)] });
    await catalog.put('vans', van('v', 2.5, { n: 2 }));
    await catalog.remove('vans', 'v');
    const events = await catalog.fences.events('vans', 'f');
    expect(brief(events)).toEqual(['enter v a fence', 'exit v a move', 'enter v b move', 'exit v b deletion']);
    expect(events.map(({ seq, feature }) => [seq, feature.properties.n])).toEqual([
      [1, 1],
      [2, 2],
      [3, 2],
      [4, 2],
    ]);
    expect(events[1].feature).toEqual({
      type: 'Feature',
      id: 'v',
      geometry: { type: 'Point', coordinates: [2.5, 0] },
      properties: { n: 2 },
    });
    expect(Math.abs(Date.parse(events[3].time) - Date.now())).toBeLessThan(10_000);
    expect(await eventsOf(catalog, { after: 1, limit: 2 })).toEqual(['exit v a move', 'enter v b move']);
    expect(catalog.list().map(({ name }) => name)).toEqual(['vans', 'zones']);
  });

  test('a restart repeats no enter, and an item that expired meanwhile gets one exit', async () => {
    const options = place();
    const first = await start(options, { vans: [van('stays', 0.5)] });
    await first.upsert('vans', [van('brief', 0.5), van('outside', 9)], { ttl: 0.3 });
    await first.close();
    await sleep(300);
    const second = await open(options);
    await second.put('vans', van('stays', 0.6));
    const expected = ['enter stays a fence', 'enter brief a move', 'exit brief a expiry'];
    await soon(() => eventsOf(second)).toEqual(expected);
    await second.close();
    const third = await open(options);
    expect(await eventsOf(third)).toEqual(expected);
    expect(third.fences.get('vans', 'f')).toMatchObject({ zones: 'zones', seq: 3, inside: 1 });
  });

  test('a zone that shrinks, grows, expires, is deleted, or goes with its collection is the cause', async () => {
    const catalog = await start(place(), { vans: [van('v', 0.9)] });
    await catalog.put('zones', zone('a', 0, 0.5));
    await catalog.put('zones', zone('a', 0));
    await catalog.remove('zones', 'a');
    await catalog.put('zones', zone('c', 0), { ttl: 0.2 });
    await soon(() => catalog.fences.get('vans', 'f').seq).toBe(6);
    await catalog.replace('zones', [zone('d', 0)]);
    await catalog.drop('zones');
    await catalog.upsert('zones', [zone('e', 0)], { create: true });
    const pairs = [...'acd'].flatMap((id) => [`enter v ${id} zone`, `exit v ${id} zone`]);
    expect(await eventsOf(catalog)).toEqual(['enter v a fence', 'exit v a zone', ...pairs, 'enter v e zone']);
  });

  test('the import command keeps the fences of what it writes', async () => {
    const options = place();
    await (await start(options, { vans: [van('v', 0.5)] })).close();
    const file = join(tempDirectory(), 'vans.csv');
    writeFileSync(file, 'id,lat,lon\nw,0,2.5\n');
    const store = options.database ? ['--database', options.database] : ['--data-dir', options.dataDir];
    expect((await nearmost(['import', file, '--collection', 'vans', '--replace', ...store])).code).toBe(0);
    expect(await eventsOf(await open(options))).toEqual(['enter v a fence', 'enter w b move', 'exit v a deletion']);
  });

  test('a reader who is too late is told so, also after a restart', async () => {
    const options = place();
    const catalog = await start(options);
    for (let turn = 0; turn < 8; turn++) await catalog.put('vans', van('v', turn % 2 ? 9 : 0.5));
    lower('keptBytes', 1600);
    await soon(() => catalog.fences.get('vans', 'f').dropped).toBe(5);
    await catalog.close();
    const { fences } = await open(options);
    await expect(fences.events('vans', 'f', { after: 4 })).rejects.toMatchObject({ code: 'gone' });
    for (const query of [{ after: 5 }, {}])
      expect((await fences.events('vans', 'f', query)).map(({ seq }) => seq)).toEqual([6, 7, 8]);
  });

  test('fences go with their collection, and stay gone', async () => {
    const options = place();
    const catalog = await start(options, { vans: [van('v', 0.5)] });
    await Promise.all([catalog.put('vans', van('v', 9)), catalog.drop('vans'), catalog.create('vans')]);
    await catalog.close();
    expect((await open(options)).fences.list()).toEqual([]);
  });
});

const folder = () => ({ dataDir: tempDirectory() });

test('a second replica repeats no enter, and gives the same list', async () => {
  const options = cluster.place();
  const a = await start(options, { vans: [van('v', 0.5)] });
  const b = await open(options);
  await b.put('vans', van('v', 0.6));
  await a.put('vans', van('v', 2.5));
  expect(await b.fences.events('vans', 'f', { after: 3 })).toEqual([]);
  expect(await b.fences.events('vans', 'f')).toEqual(await a.fences.events('vans', 'f'));
  expect(await eventsOf(b)).toEqual(['enter v a fence', 'exit v a move', 'enter v b move']);
});

test('a replica that is behind does not call an event gone: a page is refused for now, and a stream waits', async () => {
  const place = cluster.place();
  const ahead = await start(place);
  const line = await faultyLine(place);
  const behind = await open(line.options);
  line.cut();
  await ahead.put('vans', van('v', 0.5));
  await ahead.remove('vans', 'v');
  const next = behind.fences.follow('vans', 'f', { after: 1 }).next();
  await expect(eventsOf(behind, { after: 1 })).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining('has yet to see event 1'),
  });
  line.isUp = true;
  expect((await next).value).toMatchObject({ seq: 2, type: 'exit' });
  await soon(() => eventsOf(behind, { after: 3 }).catch(({ code }) => code)).toBe('gone');
});

test('a process that loaded one collection takes up a fence that is made later', async () => {
  const options = cluster.place();
  const whole = await start(options);
  await whole.fences.remove('vans', 'f');
  const partial = await open({ ...options, only: 'vans' });
  await whole.fences.put('vans', 'f', { zones: 'zones' });
  await partial.put('vans', van('v', 0.5));
  await soon(() => eventsOf(whole)).toEqual(['enter v a move']);
});

test('an item outside all of 12,000 zones expires without an event', async () => {
  const zones = times(12_000, (i) => zone(`z${i}`, i / 100, (i + 1) / 100));
  const catalog = await start(folder(), { zones });
  await catalog.upsert('vans', [van('outside', -9), van('inside', 0.005)], { ttl: 0.05 });
  await soon(() => catalog.get('vans').rows.find('outside')).toBeUndefined();
  await soon(() => eventsOf(catalog)).toEqual(['enter inside z0 move', 'exit inside z0 expiry']);
});

test('a zone with too many items for one search takes them all in, and lets them go', async () => {
  const catalog = await start(
    { dataDir: tempDirectory() },
    { zones: [], vans: times(60_000, (n) => van(`${n}`, n / 60_000)) },
  );
  await catalog.put('zones', zone('a', 0.1 - 1e-9));
  expect(catalog.fences.get('vans', 'f')).toMatchObject({ seq: 54_000, inside: 54_000 });
  await catalog.put('zones', zone('a', -0.1 - 1e-9));
  expect(catalog.fences.get('vans', 'f')).toMatchObject({ seq: 66_000, inside: 54_000 });
});

test('jitter of 10 m across an edge is one enter with a margin of 20, and 21 m is an exit', async () => {
  const catalog = await start(folder(), { margin: 20 });
  await Promise.all(times(100, (i) => catalog.put('vans', van('v', (i % 2 ? 10 : -10) * METRE))));
  await catalog.put('vans', van('v', -19.9 * METRE));
  expect(await eventsOf(catalog)).toEqual(['enter v a move']);
  await catalog.put('vans', van('v', -21 * METRE));
  expect(await eventsOf(catalog)).toEqual(['enter v a move', 'exit v a move']);
});

test('writes that share a commit each get their events, and an item that comes back after expiry leaves first', async () => {
  const catalog = await start(folder());
  await Promise.all(times(6, (i) => catalog.put('vans', van('v', i % 2 ? 9 : 0.5))));
  expect(await eventsOf(catalog)).toEqual(times(6, (i) => (i % 2 ? 'exit v a move' : 'enter v a move')));
  await catalog.put('vans', van('v', 0.5), { ttl: 0.02 });
  await sleep(30);
  await catalog.put('vans', van('v', 0.5));
  expect(await eventsOf(catalog, { after: 6 })).toEqual(['enter v a move', 'exit v a expiry', 'enter v a move']);
});

test('a courier is near only the moving customer whose job it holds', async () => {
  const zones = [van('ann', 0), van('bob', 50 * METRE)];
  const catalog = await start(folder(), {
    zones,
    vans: [van('v', 100 * METRE)],
    within: 200,
    filter: 'job = query.id',
  });
  await catalog.put('vans', van('v', 100 * METRE, { job: 'bob' }));
  await catalog.put('zones', van('bob', 301 * METRE));
  await catalog.put('vans', van('v', 102 * METRE, { job: 'bob' }));
  await catalog.put('vans', van('v', 102 * METRE, { job: 'ann' }));
  const expected = ['enter v bob edit', 'exit v bob zone', 'enter v bob move', 'exit v bob edit', 'enter v ann edit'];
  expect(await eventsOf(catalog)).toEqual(expected);
});

test('items may be zones to each other, across 180°, but not to themselves', async () => {
  const catalog = await start(folder(), { vans: [van('v', 179.9999)] });
  await catalog.fences.put('vans', 'f', { zones: 'vans', within: 50 });
  await catalog.put('vans', van('w', 180.0001));
  await catalog.remove('vans', 'w');
  expect(await eventsOf(catalog)).toEqual(['enter w v move', 'enter v w zone', 'exit w v deletion', 'exit v w zone']);
});

test('a fence that is changed keeps its events, and one that is put as it is writes nothing', async () => {
  const catalog = await start(folder(), { vans: [van('v', 0.5, { free: false })] });
  expect(await catalog.fences.put('vans', 'f', { zones: 'zones' })).toBe(false);
  await catalog.fences.put('vans', 'f', { zones: 'zones', filter: 'free = TRUE' });
  expect(await eventsOf(catalog)).toEqual(['enter v a fence', 'exit v a fence']);
});

test('a served file gives zones, may change between runs, and is needed to move an item', async () => {
  const options = folder();
  const file = join(tempDirectory(), 'depots.csv');
  async function serve(lon) {
    writeFileSync(file, `id,lat,lon\nd,0,${lon}\n`);
    const files = [await fileCollection('depots', await readDataset(file))];
    const catalog = await Catalog.open({ store: await openStore(options), files });
    onTestFinished(() => catalog.close());
    return catalog;
  }
  const first = await serve(0);
  await first.upsert('vans', [van('v', 0)], { create: true });
  await first.fences.put('vans', 'f', { zones: 'depots', within: 10 });
  await first.close();
  const without = await open(options);
  await expect(without.put('vans', van('v', 1))).rejects.toThrow(/file "depots", which this process does not serve/);
  await without.close();
  const second = await serve(5);
  await soon(() => eventsOf(second)).toEqual(['enter v d fence', 'exit v d zone']);
});

test('follow gives what is kept and then what comes, until it is stopped or the fence goes', async () => {
  const catalog = await start(folder(), { vans: [van('v', 0.5)] });
  const stop = new AbortController();
  const [stopped, orphaned, closed] = [{ signal: stop.signal }, { after: 1 }, {}].map((options) =>
    catalog.fences.follow('vans', 'f', options),
  );
  expect((await stopped.next()).value.seq).toBe(1);
  const next = Promise.all([stopped.next(), orphaned.next()]);
  await catalog.put('vans', van('v', 9));
  expect((await next).map(({ value }) => value.seq)).toEqual([2, 2]);
  const ending = stopped.next();
  stop.abort();
  expect((await ending).done).toBe(true);
  await Promise.all([expect(orphaned.next()).rejects.toThrow(/has no fence "f"/), catalog.fences.remove('vans', 'f')]);
  await catalog.fences.put('vans', 'f', { zones: 'zones' });
  const closing = closed.next();
  await catalog.close();
  expect((await closing).done).toBe(true);
});

test('events go after their time, and the count goes on', async () => {
  const catalog = await start(folder(), { vans: [van('v', 0.5)] });
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 73 * 3_600_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  await soon(() => eventsOf(catalog)).toEqual([]);
  await catalog.put('vans', van('v', 9));
  expect(await catalog.fences.events('vans', 'f')).toMatchObject([{ seq: 2, type: 'exit' }]);
  await expect(catalog.fences.events('vans', 'f', { after: 3 })).rejects.toThrow(/has no event 3: its latest is 2/);
});

test('of writes that share a commit, only the one that a fence cannot take is refused', async () => {
  const catalog = await start(folder());
  lower('inside', 4);
  const drafts = [
    van('1', 0.5),
    van('2', 0.5),
    zone('shape', 0),
    van('3', 0.5),
    van('4', 0.5),
    van('5', 0.5),
    van('6', 9),
  ];
  const outcomes = await Promise.allSettled(drafts.map((draft) => catalog.put('vans', draft)));
  expect(outcomes.map(({ reason }) => reason?.message).filter(Boolean)).toEqual([
    expect.stringMatching(/follows points, but the item "shape" of "vans" is a Polygon/),
    expect.stringMatching(/more than 4 pairs/),
  ]);
  expect((await catalog.get('vans').list()).map(({ id }) => id)).toEqual([...'12346']);
  expect(await eventsOf(catalog)).toEqual([...'1234'].map((id) => `enter ${id} a move`));
});

test('limits on fences and on the zones in range are refusals', async () => {
  const catalog = await start(folder(), { vans: [van('v', 1.5)] });
  lower('zonesInRange', 1);
  await expect(catalog.fences.put('vans', 'f', { zones: 'zones', within: 1e6 })).rejects.toThrow(/more than 1 zones/);
  lower('perCollection', 1);
  await expect(catalog.fences.put('vans', 'g', { zones: 'zones' })).rejects.toThrow(/at most 1 fences/);
  expect(catalog.fences.list('vans')).toMatchObject([{ name: 'f', within: 0, seq: 0 }]);
});

test.each([
  ['a/b', { zones: 'zones' }, /can't name a fence/],
  ['g', {}, /zones must be text/],
  ['g', { zones: 'depots' }, /no collection "depots" to take the zones from/],
  ['g', { zones: 'zones', margin: -1 }, /margin must be a number of 0 or more/],
  ['g', { zones: 'zones', within: Infinity }, /farther than any place/],
  ['g', { zones: 'zones', radius: 5 }, /Unknown option "radius"/],
  ['g', { zones: 'zones', filter: 'a ==' }, /filter/i],
  ['g', { zones: 'zones', secret: 'x' }, /Give a webhook/],
  ['g', { zones: 'zones', webhook: 'file:///x' }, /must be a URL like/],
  ['g', { zones: 'zones', webhook: 'http://127.0.0.1:1/' }, /may not go to "127.0.0.1:1"/],
])('the fence %s %j is refused', async (name, options, message) => {
  const catalog = await start(folder());
  await expect(catalog.fences.put('vans', name, options)).rejects.toThrow(message);
});
