// Random writes, several to a commit, against brute force over every pair of an item and a zone.
import { expect, test } from 'vitest';
import { open } from '../store/support.ts';
import { tempDirectory } from '../support/files.ts';
import { pick, seeded, times } from '../support/generators.ts';
import { box, line, metresTo } from '../support/shapes.ts';

const FENCES = {
  inside: { zones: 'zones' },
  near: { zones: 'zones', within: 8000, margin: 9000, filter: 'team = query.team OR team IS NULL' },
  meets: { zones: 'vans', within: 12_000, margin: 3000 },
};

function metres(zone, item) {
  return metresTo(zone.geometry ?? { type: 'Point', coordinates: [zone.lon, zone.lat] }, item);
}

test.each([1, 2, 3, 4, 5, 6])('events alternate and end where brute force does, seed %i', async (seed) => {
  const random = seeded(seed);
  const place = { dataDir: tempDirectory() };
  let catalog = await open(place);
  const properties = () => ({ team: pick(random, ['red', 'blue', null]) });
  const id = (prefix, count) => `${prefix}${Math.floor(random() * count)}`;
  const point = (id) => ({ id, lat: random(), lon: random(), properties: properties() });
  function zone(id) {
    const [x, y] = [random(), random()];
    const geometry = pick(random, [box(x, y, x + 0.3, y + 0.3), line([x, y], [y, x]), undefined]);
    return geometry ? { id, geometry, properties: properties() } : point(id);
  }
  const some = (make, prefix, count) => [...new Set(times(count, () => id(prefix, count)))].map(make);
  const writes = [
    ...times(4, () => () => catalog.put('vans', point(id('v', 12)))),
    () => catalog.put('zones', zone(id('z', 6))),
    () => catalog.patch('vans', id('v', 12), (item) => ({ ...item, properties: properties() })),
    () => catalog.upsert('vans', some(point, 'v', 12)),
    () => catalog.remove('vans', id('v', 12)),
    () => catalog.remove('zones', id('z', 6)),
    () =>
      random() < 0.5 ? catalog.replace('vans', some(point, 'v', 12)) : catalog.replace('zones', some(zone, 'z', 6)),
  ];
  await catalog.upsert('zones', some(zone, 'z', 6), { create: true });
  await catalog.upsert('vans', some(point, 'v', 12), { create: true });
  for (const [name, options] of Object.entries(FENCES)) await catalog.fences.put('vans', name, options);

  const seen = Object.fromEntries(Object.keys(FENCES).map((name) => [name, { seq: 0, pairs: new Set() }]));
  for (let turn = 0; turn < 60; turn++) {
    const count = pick(random, [1, 1, 8]);
    for (const { reason } of await Promise.allSettled(times(count, () => pick(random, writes)())))
      if (reason) expect(reason.code).toBe('missing');
    if (turn === 30) {
      await catalog.close();
      catalog = await open(place);
    }
    const vans = await catalog.get('vans').list();
    for (const [name, { zones, within = 0, margin = 0, filter }] of Object.entries(FENCES)) {
      const state = seen[name];
      const before = new Set(state.pairs);
      for (const { seq, type, id, zone, feature } of await catalog.fences.events('vans', name, { after: state.seq })) {
        expect([seq, type, feature.id]).toEqual([++state.seq, state.pairs.has(`${id} ${zone}`) ? 'exit' : 'enter', id]);
        state.pairs[type === 'enter' ? 'add' : 'delete'](`${id} ${zone}`);
      }
      const expected = [];
      for (const zone of await catalog.get(zones).list()) {
        for (const van of vans) {
          const pair = `${van.id} ${zone.id}`;
          const { team } = van.properties;
          if (van.id === zone.id || (filter && team !== null && team !== zone.properties.team)) continue;
          // After several writes, the margin may be either way, by what came between them.
          const wasIn = (count === 1 ? before : state.pairs).has(pair);
          if (metres(zone, van) <= within + (wasIn ? margin : 0)) expected.push(pair);
        }
      }
      expect([...state.pairs].sort()).toEqual(expected.sort());
    }
  }
  for (const { seq } of Object.values(seen)) expect(seq).toBeGreaterThan(20);
});
