// Random combinations of every option of a question, on points and shapes in changing segments, against brute force.
import { describe, expect, test } from 'vitest';
import { Segments } from '../../src/collection/segments.ts';
import { finish } from '../../src/core/steps.ts';
import { parseFilter } from '../../src/filter/parse.ts';
import { geodesic, haversine, Shape, ShapeIndex } from '../../src/index.ts';
import { neighborsOf, prepare } from '../../src/query/ask.ts';
import { toQuestion } from '../../src/query/question.ts';
import { summarizeListed } from '../../src/query/summarize.ts';
import { firstPlace } from '../../src/shape/geometry.ts';
import { PlaceGeometry } from '../../src/table/places.ts';
import { pick, seeded, times } from '../support/generators.ts';
import { placeAt, randomShape, scenes } from '../support/shapes.ts';

/** A longer hunt: ROUNDS=20 npx vitest run test/query */
const ROUNDS = Number(process.env.ROUNDS ?? 1);
const known = (...values) => values.every((value) => value !== null && value !== undefined);

/** Each with its meaning, for a place's properties and a query's. */
const FILTERS = {
  'year >= 2005': (p) => known(p.year) && p.year >= 2005,
  "kind = 'bar'": (p) => p.kind === 'bar',
  'kind = query.kind': (p, q) => known(p.kind, q.kind) && p.kind === q.kind,
  'query.brand = brand': (p, q) => p.brand === q.brand,
  'kind <> query.kind AND year < 2008': (p, q) => known(p.kind, q.kind, p.year) && p.kind !== q.kind && p.year < 2008,
  'year <= query.year AND kind = query.kind': (p, q) =>
    known(p.year, q.year, p.kind) && p.year <= q.year && p.kind === q.kind,
  'query.kind IS NULL OR NOT (year > query.year)': (p, q) =>
    !known(q.kind) || (known(p.year, q.year) && p.year <= q.year),
};

const propertiesOf = (random) => ({
  kind: pick(random, ['bar', 'cafe', 'cafe', 'shop', null]),
  brand: `b${Math.floor(60 * random() ** 2)}`,
  year: random() < 0.1 ? null : 2000 + Math.floor(10 * random()),
  rating: random() < 0.2 ? null : Math.floor(50 * random()) / 4,
});

/** Writes in batches and one by one, then moves and deletes some, unless the collection is to be one whole table. */
async function collectionOf(random, position, { count, hasShapes, isWhole }) {
  const rows = await Segments.of();
  const items = new Map();
  let version = 0;
  const itemOf = (id) => {
    const geometry = hasShapes && random() < 0.7 ? randomShape(random, position) : undefined;
    const place = geometry ? firstPlace(geometry) : placeAt(position());
    const rank = items.get(id)?.rank ?? version;
    const item = { id, ...place, properties: propertiesOf(random), rank, version: version++ };
    if (geometry && geometry.type !== 'Point') item.geometry = geometry;
    items.set(id, item);
    return item;
  };
  await rows.put(times(count, (i) => itemOf(`a${i}`)));
  if (isWhole) await rows.mergeAll();
  else {
    await rows.put(times(5, (i) => itemOf(`a${2 * i}`)));
    await rows.put(times(6, (i) => itemOf(`b${i}`)));
    await rows.remove([{ id: 'a1' }, { id: 'b1' }]);
    for (const id of ['a1', 'b1']) items.delete(id);
  }
  return { segments: rows.current, items: [...items.values()] };
}

function optionsOf(random, kind, distances, isBetweenPoints) {
  const sometimes = (share, ...choices) => (random() < share ? pick(random, choices) : undefined);
  const distance = () => pick(random, distances);
  const within = sometimes(0.45, distance(), distance(), 0);
  return {
    within,
    k: within === undefined ? pick(random, [1, 1, 2, 5, 20]) : undefined,
    maxDistance: within === undefined ? sometimes(0.3, distance()) : undefined,
    minDistance: sometimes(0.15, distance() / 2),
    per: sometimes(0.4, 'kind', 'kind', 'brand', 'year'),
    metric: isBetweenPoints ? sometimes(0.2, 'geodesic') : undefined,
    ties: kind === 'nearest' ? sometimes(0.4, true) : undefined,
    weights: pick(random, ['uniform', 'distance', 'inverse-square']),
    label: 'kind',
    value: 'rating',
    ...(random() < 0.7 && { mean: 'rating,year', sum: ['rating'], min: 'year', max: 'rating' }),
  };
}

function weigh(found, weights) {
  const power = ['uniform', 'distance', 'inverse-square'].indexOf(weights);
  return found.map(({ distance }) => (power === 0 || distance === 0 ? 1 : (found[0].distance / distance) ** power));
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

function checkTally(answers, answer, kind, options, found) {
  const weights = weigh(found, options.weights);
  expect([answers.counts[answer], answers.nearest[answer]]).toEqual([found.length, found[0]?.distance ?? Infinity]);
  if (kind === 'classify') {
    const sums = new Map();
    for (const [i, { properties }] of found.entries())
      sums.set(properties.kind, (sums.get(properties.kind) ?? 0) + weights[i]);
    const [winner = null] = [...sums].find(([, weight]) => weight >= Math.max(...sums.values()) * (1 - 1e-12)) ?? [];
    expect(answers.labels[answers.votes.winners[answer]] ?? null).toBe(winner);
  } else if (kind === 'estimate') {
    const mean = sum(found.map(({ properties }, i) => properties.rating * weights[i])) / sum(weights);
    expect(answers.means.at(answer) ?? -1).toBeCloseTo(found.length ? mean : -1, 9);
  } else if (options.mean) checkStatistics(answers.summaries, answer, found);
}

function checkStatistics(summaries, answer, found) {
  const [ratings, years] = ['rating', 'year'].map((name) => found.flatMap(({ properties }) => properties[name] ?? []));
  const asked = [
    ['mean', 'rating'],
    ['mean', 'year'],
    ['sum', 'rating'],
    ['min', 'year'],
    ['max', 'rating'],
  ];
  expect(asked.map(([statistic, name]) => summaries.value(answer, statistic, name))).toEqual([
    ratings.length ? sum(ratings) / ratings.length : null,
    years.length ? sum(years) / years.length : null,
    sum(ratings),
    years.length ? Math.min(...years) : null,
    ratings.length ? Math.max(...ratings) : null,
  ]);
}

const worlds = ['grid', 'town', 'dateLine'].flatMap((scene) =>
  [
    { count: 500, isWhole: true },
    { count: 500 },
    { count: 30 },
    { count: 220, hasShapes: true, isWhole: scene === 'grid' },
    { count: 300, asksShapes: true, isWhole: scene === 'town' },
  ].flatMap((world) => times(ROUNDS, (seed) => ({ scene, seed, ...world }))),
);

describe.each(worlds)('%o', (world) => {
  test('every combination of options gives what brute force does', async () => {
    const random = seeded(world.seed * 1000 + world.count + world.scene.length);
    const position = scenes[world.scene](random);
    const { segments, items } = await collectionOf(random, position, world);
    const indexes = new Map(items.map((item) => [item, item.geometry && ShapeIndex.from([item.geometry])]));
    const queries = times(40, () => {
      const own = !world.hasShapes && random() < 0.4 ? pick(random, items) : undefined;
      const geometry = world.asksShapes && !own && random() < 0.3 ? randomShape(random, position) : undefined;
      const place = own ? { lat: own.lat, lon: own.lon } : placeAt(position());
      const index = geometry && ShapeIndex.from([geometry]);
      const rankBy = (measure) =>
        items
          .filter((item) => item !== own)
          .map((item) => {
            const shaped = index?.nearest(item) ?? indexes.get(item)?.nearest(place);
            return { ...item, distance: shaped ? shaped[0].distance : measure(place, item) };
          })
          .sort((a, b) => a.distance - b.distance || a.rank - b.rank);
      const ranked = { haversine: rankBy(haversine), geodesic: rankBy(geodesic) };
      return {
        point: geometry ? Shape.from(geometry) : place,
        own,
        ranked,
        cells: own?.properties ?? propertiesOf(random),
      };
    });

    for (let round = 0; round < 40; round++) {
      const kind = pick(random, ['nearest', 'classify', 'estimate', 'summarize', 'summarize']);
      const distances = pick(random, queries).ranked.haversine.map(({ distance }) => distance);
      const options = optionsOf(random, kind, distances, !world.hasShapes && !world.asksShapes);
      const text = random() < 0.6 ? pick(random, Object.keys(FILTERS)) : undefined;
      const question = toQuestion(kind, { ...options, filter: text && parseFilter(text) }, segments);
      const asked = queries.slice(0, options.per === 'brand' ? 3 : pick(random, [1, 40, 40]));
      const points = asked.map(({ point }) => point);
      const answerer = finish(prepare(segments, question, { mayBlock: random() < 0.5 }));
      const details = { more: random() < 0.5, neighbors: random() < 0.3 };
      const answers = finish(
        answerer(
          {
            ...(points.length === 1
              ? { point: points[0] }
              : { points: new PlaceGeometry().batch(points), count: points.length }),
            except: asked.some(({ own }) => own) ? asked.map(({ own }) => own?.rank ?? -1) : undefined,
            cells: (query, name) => asked[query].cells[name],
          },
          details,
        ),
      );

      const { k = Infinity, within, maxDistance = within ?? Infinity, minDistance = 0, per, ties } = options;
      const target = { classify: 'kind', estimate: 'rating' }[kind];
      const groups = answers.groups ?? [undefined];
      for (const [query, { ranked, cells }] of asked.entries()) {
        const inRange = ranked[options.metric ?? 'haversine'].filter(
          ({ distance, properties }) =>
            distance >= minDistance &&
            distance <= maxDistance &&
            (!text || FILTERS[text](properties, cells)) &&
            (!target || known(properties[target])) &&
            (!per || known(properties[per])),
        );
        const members = groups.map((value) =>
          inRange.filter(({ properties }) => !per || String(properties[per]) === value),
        );
        expect(sum(members.map(({ length }) => length))).toBe(inRange.length);
        const lists = members.map((all) =>
          all.filter(({ distance }, at) => at < k || (ties && distance === all[k - 1].distance)),
        );
        const isCut = lists.map(({ length }, group) => +(length < members[group].length));
        const context = JSON.stringify({ round, query, kind, text, options });
        if (kind === 'nearest') {
          const rankOf = new Map(lists.flatMap((list) => list.map((item, rank) => [item, rank])));
          const expected = inRange.filter((item) => rankOf.has(item));
          const found = neighborsOf(answers, query).map(({ table, row, distance }) => [table.ids.at(row), distance]);
          expect(found, context).toEqual(expected.map(({ id, distance }) => [id, distance]));
          const { ranks, starts } = answers.neighbors;
          if (per)
            expect(found.map((_, at) => ranks[starts[query] + at])).toEqual(expected.map((item) => rankOf.get(item)));
          if (answers.more) expect(answers.more[query], context).toBe(Math.max(0, ...isCut));
          continue;
        }
        for (const [group, list] of lists.entries()) {
          expect(() => checkTally(answers, query * groups.length + group, kind, options, list), context).not.toThrow();
          if (answers.more) expect(answers.more[query * groups.length + group]).toBe(isCut[group]);
        }
      }
    }
  });
});

describe('among many places', async () => {
  const random = seeded(3);
  const { segments, items } = await collectionOf(random, scenes.town(random), { count: 9000 });
  const statistics = { mean: 'rating,year', sum: 'rating', min: 'year', max: 'rating' };
  const point = { lat: 48.8, lon: 2.3 };
  const answer = (kind, options, limits?) =>
    finish(finish(prepare(segments, toQuestion(kind, options), limits))({ point }));

  test('a summary of a range that is read in pages loses and repeats no row', () => {
    const found = items.filter((item) => haversine(point, item) <= 2000);
    const { counts, summaries } = answer('summarize', { within: 2000, ...statistics });
    expect([counts[0], found.length > 5000]).toEqual([found.length, true]);
    checkStatistics(summaries, 0, found);
  });

  test('a summary of a box has a row for each group', () => {
    const listed = { box: [2.29, 48.79, 2.4, 48.81], filter: parseFilter('year >= 2005') };
    const { summaries, groups } = finish(summarizeListed(segments, listed, { per: 'kind', ...statistics }));
    expect(groups).toEqual(['bar', 'cafe', 'shop']);
    const inBox = items.filter(
      ({ lat, lon, properties }) => lon >= 2.29 && lat >= 48.79 && lat <= 48.81 && properties.year >= 2005,
    );
    for (const [group, kind] of groups.entries()) {
      checkStatistics(
        summaries,
        group,
        inBox.filter(({ properties }) => properties.kind === kind),
      );
    }
  });

  test('limits refuse an answer just past them, and let one that is at them through', () => {
    const [count] = answer('summarize', { within: 300 }).counts;
    expect(answer('nearest', { within: 300 }, { neighbors: count }).counts[0]).toBe(count);
    expect(() => answer('nearest', { within: 300 }, { neighbors: count - 1 })).toThrow(
      `more than ${count - 1} neighbors`,
    );
    expect(() => answer('summarize', { within: 300, metric: 'geodesic' }, { summed: count >> 1 })).toThrow(
      'places to sum up',
    );
    expect(() => answer('nearest', { per: 'kind' }, { groups: 2 })).toThrow(
      '"kind" has 3 different values, and the most is 2',
    );
  });

  test('options that contradict each other are refused by name', () => {
    expect(() => answer('nearest', { within: 5, k: 3 })).toThrow(
      "`within` takes every place in range, so it can't go with `k`",
    );
    expect(() => answer('summarize', {})).toThrow('Give `within`');
    expect(() => parseFilter('kind = query.kind').test({ kind: 'bar' })).toThrow('The filter names "query.kind"');
    expect(
      parseFilter('price < query."Sale Price"')
        .bind(() => '10')
        .test({ price: 9 }),
    ).toBe(true);
  });
});
