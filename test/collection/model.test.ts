// Random writes, folds, restarts and queries, against a plain list.
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { Catalog } from '../../src/catalog/catalog.ts';
import { parseFilter } from '../../src/filter/parse.ts';
import { haversine } from '../../src/index.ts';
import { openEmbeddedStore } from '../../src/store/embedded/store.ts';
import { tempDirectory } from '../support/files.ts';

afterEach(() => vi.useRealTimers());

const lat = fc.oneof(
  fc.constantFrom(-90, 0, 10, 89.99, 90),
  fc.integer({ min: -900, max: 900 }).map((n) => n / 10),
);
const lon = fc.oneof(fc.constantFrom(-180, 0, 179.9, 180, 360), fc.integer({ min: -180, max: 360 }));
const id = fc.integer({ min: 0, max: 15 }).map(String);
const properties = fc.record({ kind: fc.constantFrom('a', 'b', 'rare'), size: fc.integer({ min: 0, max: 9 }) });
const draft = fc.record({ id, lat, lon, properties });
const drafts = fc.uniqueArray(draft, { selector: ({ id }) => id, maxLength: 8 });
const ttl = fc.constantFrom(undefined, undefined, 10, 100);

const FILTERS = {
  "kind = 'rare'": ({ kind }) => kind === 'rare',
  "kind IN ('a', 'none') AND size < 5": ({ kind, size }) => kind === 'a' && size < 5,
  'size > 8': ({ size }) => size > 8,
  "kind = 'crowd'": ({ kind }) => kind === 'crowd',
};

const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ do: fc.constant('upsert'), drafts, ttl }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constant('patch'), id, properties, ttl }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constant('remove'), id }) },
  fc.record({ do: fc.constant('replace'), drafts, ttl }),
  fc.record({ do: fc.constant('crowd'), count: fc.constantFrom(300, 4500), lat, ttl }),
  fc.record({ do: fc.constantFrom('fold', 'start fold', 'restart', 'wait') }),
);
const question = fc.record({
  point: fc.record({ lat, lon }),
  k: fc.constantFrom(1, 2, 5, 30),
  maxDistance: fc.constantFrom(0, 3e6, Infinity, Infinity),
  filter: fc.constantFrom(undefined, ...Object.keys(FILTERS)),
  box: fc.constantFrom([170, -90, -170, 90], [-180, -90, 180, 90], [-20, -20, 20, 20], [100, 0, 180, 90]),
});

class Model {
  /** In order of rank. */
  items = new Map();

  expire() {
    for (const [id, { expires }] of this.items) if (expires <= Date.now()) this.items.delete(id);
  }

  upsert(drafts, ttl) {
    for (const draft of drafts) this.items.set(draft.id, { ...draft, expires: ttl && Date.now() + 1000 * ttl });
  }

  matches(filter) {
    return [...this.items.values()].filter(({ properties }) => !filter || FILTERS[filter](properties));
  }
}

function holds([west, south, east, north], { lat, lon }) {
  const eastOf = (to) => (((to - west) % 360) + 360) % 360;
  return lat >= south && lat <= north && (east - west === 360 || eastOf(lon) <= eastOf(east));
}

async function expectAnswers(collection, model, { point, k, maxDistance, filter, box }) {
  const parsed = filter && parseFilter(filter);
  const ranked = model
    .matches(filter)
    .map((item) => [item.id, haversine(point, item), item.properties])
    .filter(([, distance]) => distance <= maxDistance)
    .sort((a, b) => a[1] - b[1]);
  const boxed = model.matches(filter).filter((item) => holds(box, item));
  let after;
  let afterRank;
  for (let from = 0; from < 2 * k; from += k) {
    const hits = await collection.nearest(point, { k, maxDistance, filter: parsed, after });
    expect(hits.map(({ item, distance }) => [item.id, distance, item.properties])).toEqual(
      ranked.slice(from, from + k),
    );
    const items = await collection.list({ box, limit: k, filter: parsed, after: afterRank });
    expect(items.map(({ id }) => id)).toEqual(boxed.slice(from, from + k).map(({ id }) => id));
    if (hits.length > 0) after = { distance: hits.at(-1).distance, rank: hits.at(-1).item.rank };
    afterRank = items.at(-1)?.rank ?? afterRank;
  }
  expect(collection.size).toBe(model.items.size);
}

test('a collection always answers as a plain list would', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const steps = fc.array(fc.tuple(step, question), { minLength: 10, maxLength: 30 });
  const property = fc.asyncProperty(steps, async (steps) => {
    const folder = tempDirectory();
    const open = async () => Catalog.open({ store: await openEmbeddedStore(folder) });
    let catalog = await open();
    const model = new Model();
    const outcome = (write) =>
      write.then(
        () => 'done',
        ({ reason }) => reason,
      );
    try {
      await catalog.configure('c');
      for (const [step, question] of steps) {
        const old = model.items.get(step.id);
        if (step.do === 'upsert' || step.do === 'replace') {
          await catalog[step.do]('c', step.drafts, { ttl: step.ttl });
          const stays = (id) => step.do === 'upsert' || step.drafts.some((draft) => draft.id === id);
          for (const id of model.items.keys()) if (!stays(id)) model.items.delete(id);
          model.upsert(step.drafts, step.ttl);
        } else if (step.do === 'crowd') {
          const crowd = Array.from({ length: step.count }, (_, i) => {
            return {
              id: `crowd ${i}`,
              lat: i % 3 ? step.lat : (i % 180) - 90,
              lon: i % 360,
              properties: { kind: 'crowd', size: 0 },
            };
          }).reverse();
          await catalog.upsert('c', crowd, { ttl: step.ttl });
          model.upsert(crowd, step.ttl);
        } else if (step.do === 'patch') {
          const edit = ({ lat, lon }) => ({ lat, lon, properties: step.properties });
          expect(await outcome(catalog.patch('c', step.id, edit, { ttl: step.ttl }))).toBe(old ? 'done' : 'missing');
          if (old) old.properties = step.properties;
          if (old && step.ttl) old.expires = Date.now() + 1000 * step.ttl;
        } else if (step.do === 'remove') {
          expect(await outcome(catalog.remove('c', step.id))).toBe(old ? 'done' : 'missing');
          model.items.delete(step.id);
        } else if (step.do === 'fold') await catalog.get('c').fold();
        else if (step.do === 'start fold') catalog.get('c').fold();
        else if (step.do === 'wait') vi.setSystemTime(Date.now() + 10_000);
        else {
          await catalog.close();
          catalog = await open();
        }
        model.expire();
        await expectAnswers(catalog.get('c'), model, question);
      }
    } finally {
      await catalog.close();
    }
  });
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 25) });
});
