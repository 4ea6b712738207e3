// The library, the command and the service, on the same untidy file.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { GeoIndex, geodesic, haversine, KnnClassifier, KnnRegressor } from '../src/index.ts';
import { classify, draftsOf, estimate, fileCollection, parseFilter, readDataset, summarize } from '../src/node.ts';
import { useCluster } from './store/cluster.ts';
import { idsOf, place, startApi } from './support/api.ts';
import { nearmost } from './support/cli.ts';
import { tempFile } from './support/files.ts';
import { pick, seeded, times } from './support/generators.ts';

const BYTES = { 'content-type': 'application/octet-stream' };
const POINT = { lat: 0, lon: 0 };
const AT = ['--lat', '0', '--lon', '0', '-k', '3', '--format', 'json'];

/** The nearest place comes first. */
const fileOf = (cells) =>
  tempFile('a.csv', `lat;lon;country_code\n${cells.map((cell, row) => `${row + 1};1;${cell}\n`).join('')}`);

async function serve(path, label?) {
  const dataset = await readDataset(path);
  const api = await startApi({ files: [await fileCollection('file', dataset, { label })] });
  const drafts = draftsOf(dataset, undefined, label);
  await api.fill(
    'live',
    drafts.map(({ id, lat, lon, properties }) => place(id, lat, lon, properties)),
  );
  const ask = (name, query) => api.get(`/collections/${name}/${query}&lat=0&lon=0&k=3`);
  return { dataset, index: GeoIndex.from(dataset.points), ask };
}

test.each([
  [['b', ' a', '  ', 'a '], 'a'],
  [['NA', '', 'NA', 'ZA'], 'NA'],
  [['1.1', '1.10', '1.10'], '1.10'],
  [['7', '007', '007'], '007'],
])('the labels %j elect %s everywhere', async (cells, label) => {
  const path = fileOf(cells);
  const { dataset, index, ask } = await serve(path, 'country_code');
  const [row] = JSON.parse((await nearmost(['classify', path, '--label', 'country_code', ...AT])).stdout);
  const answers = [
    new KnnClassifier(index, dataset.labels('country_code'), { k: 3 }).predict(POINT),
    { label: row.knn_label, confidence: row.knn_confidence },
    await ask('file', 'classify?label=country_code'),
    await ask('live', 'classify?label=country_code'),
  ];
  for (const answer of answers) expect(answer).toMatchObject({ label, confidence: expect.closeTo(2 / 3, 3) });
});

test.each([
  [['3', 'NA', ' 6 ', '-', '', '9', '100'], 6],
  [['1,5', 'n/a', '2,5', '2 000'], 668],
  [['1,234', '2,5', '2,266'], 2, 'country_code'],
])('the values %j average %d everywhere', async (cells, value, label?) => {
  const path = fileOf(cells);
  const { dataset, index, ask } = await serve(path, label);
  const [row] = JSON.parse((await nearmost(['estimate', path, '--value', 'country_code', ...AT])).stdout);
  const answers = [
    new KnnRegressor(index, dataset.numbers('country_code'), { k: 3 }).predict(POINT).value,
    row.knn_value,
    (await ask('file', 'estimate?value=country_code')).value,
    (await ask('live', 'estimate?value=country_code')).value,
  ];
  for (const answer of answers) expect(answer).toBeCloseTo(value, 9);
});

test.each([
  ['country_code', 1, '"country_code" is "many"'],
  ['contry', 2, 'Did you mean "country_code"?'],
])('the value %s is refused everywhere, in the same words', async (name, code, words) => {
  const path = fileOf(['1', 'many', '3']);
  const { dataset, ask } = await serve(path);
  const message = expect.stringContaining(words);
  expect(() => dataset.numbers(name)).toThrow(words);
  expect(await nearmost(['estimate', path, '--value', name, ...AT])).toMatchObject({ code, stderr: message });
  expect(await ask('file', `estimate?value=${name}`)).toMatchObject({ status: 400, detail: message });
});

describe('a random file', () => {
  const cluster = useCluster();
  const NONE = Number.NaN;
  const ZONES = [
    ['1.1', '1.10', '102.00', '12E3', '12000', ''],
    ['7', '007', '7.0', 'NA', ''],
    ['north', ' north', 'south', 'NA', 'caf\u00e9', 'cafe\u0301', ''],
    ['2,5', '2,50', '3', 'NA', ''],
  ];
  /** Cells, and the number that each spells beside the others. */
  const DEPTHS = [
    { 1: 1, 2.5: 2.5, '-3': -3, 1.234: 1.234, NA: NONE, '': NONE },
    { '1.10': 1.1, 1.1: 1.1, '102.00': 102, '12E3': 12_000, 'n/a': NONE, '': NONE },
    { '2,5': 2.5, '1.200,50': 1200.5, '1.200': 1200, '1,234': 1.234, 7: 7, NA: NONE },
    { '2,5': 2.5, '2 000': 2000, '1,234': 1.234, '+4': 4, '-': NONE },
    { '007': 7, 12: 12, 0.5: 0.5, '': NONE },
  ];
  const placeOf = (random) => ({ lat: 10 + Math.floor(6 * random()), lon: 10 + Math.floor(6 * random()) });
  const csv = (name, rows) => tempFile(name, rows.map((cells) => `${cells.join(';')}\n`).join(''));

  function randomQuestion(random, kind, rows) {
    const { zone, cell } = pick(
      random,
      rows.filter(({ zone, cell }) => zone && cell),
    );
    const [filter, passes] = pick(random, [
      [undefined, () => true],
      ['depth > 1.2', (row) => row.depth > 1.2],
      ['NOT (depth >= 7)', (row) => row.depth < 7],
      [`zone = '${zone}'`, (row) => row.zone === zone],
      [`zone <> '${zone}' OR depth < 2`, (row) => (row.zone !== zone && row.zone !== '') || row.depth < 2],
      [`zone IS NULL OR depth = '${cell}'`, (row) => row.zone === '' || row.cell === cell],
      ["id LIKE 'p1%'", (row) => row.id.startsWith('p1')],
    ]);
    const options = {
      k: pick(random, [1, 2, 4, 9, 500]),
      maxDistance: pick(random, [undefined, undefined, 0, 120_000]),
      filter,
      weights: kind === 'nearest' ? undefined : pick(random, ['uniform', 'distance']),
      classWeights: kind === 'classify' ? pick(random, [undefined, 'balanced']) : undefined,
      ...{ classify: { label: 'zone' }, estimate: { value: 'depth' } }[kind],
    };
    return { kind, passes, options: JSON.parse(JSON.stringify(options)) };
  }

  /** A list of ids, a label with its confidence, or a value. */
  function bruteForce(rows, { kind, passes, options }, point) {
    const { k, maxDistance = Infinity, weights, classWeights } = options;
    const labelOf = ({ zone }) => zone.trim().normalize();
    const canAnswer = { nearest: () => true, classify: labelOf, estimate: ({ depth }) => !Number.isNaN(depth) }[kind];
    const voters = rows.filter((row) => passes(row) && canAnswer(row));
    const near = voters
      .map((row) => ({ ...row, distance: haversine(point, row) }))
      .filter(({ distance }) => distance <= maxDistance)
      .sort((a, b) => a.distance - b.distance)
      .slice(0, k);
    if (kind === 'nearest') return near.map(({ id }) => id);
    if (near.length === 0) return null;
    const byDistance = ({ distance }) => (near[0].distance === 0 ? +(distance === 0) : 1 / distance);
    const weightOf = (row) =>
      (weights === 'distance' ? byDistance(row) : 1) /
      (classWeights ? voters.filter((other) => labelOf(other) === labelOf(row)).length : 1);
    const total = near.reduce((sum, row) => sum + weightOf(row), 0);
    const mean = (of) => near.reduce((sum, row) => sum + of(row) * weightOf(row), 0) / total;
    if (kind === 'estimate')
      return expect.closeTo(
        mean(({ depth }) => depth),
        6,
      );
    const shares = [...new Set(near.map(labelOf))].map((label) => [label, mean((row) => +(labelOf(row) === label))]);
    const [label, share] = shares.reduce((best, next) => (next[1] > best[1] + 1e-12 ? next : best));
    return [label, expect.closeTo(share, 9)];
  }

  const gist = ({ features, label, confidence, value }) =>
    features ? idsOf({ features }) : label == null ? (value ?? null) : [label, confidence];
  const gistOfRows = (kind, rows, points) =>
    points.map((_, n) => {
      const own = rows.filter((row) => row.n === n);
      if (kind === 'nearest') return own.flatMap((row) => row.knn_id ?? []);
      return gist({ label: own[0].knn_label, confidence: own[0].knn_confidence, value: own[0].knn_value });
    });

  function askLibrary(dataset, rows, { kind, passes, options }, points) {
    const { label, value, ...rest } = { ...options, filter: (row) => passes(rows[row]) };
    const index = GeoIndex.from(dataset.points);
    if (kind === 'nearest')
      return points.map((point) => index.nearest(point, rest).map((hit) => dataset.id(hit.index)));
    const model = label
      ? new KnnClassifier(index, dataset.labels(label), rest)
      : new KnnRegressor(index, dataset.numbers(value), rest);
    return points.map((point) => gist(model.predict(point)));
  }

  async function askCollection(collection, { kind, options }, point) {
    const query = { ...options, filter: options.filter && parseFilter(options.filter) };
    if (kind === 'nearest') return (await collection.nearest(point, query)).map(({ item }) => item.id);
    return gist(await { classify, estimate }[kind](collection, point, query));
  }

  test.each(times(5, (seed) => seed))('gets the answers of brute force wherever it is asked: seed %i', async (seed) => {
    const random = seeded(seed);
    const [zones, depths] = [ZONES[seed % ZONES.length], DEPTHS[seed % DEPTHS.length]];
    const rows = times(seed % 2 ? 300 : 90, (row) => {
      const [cell, depth] = pick(random, Object.entries(depths));
      return { id: `p${row}`, ...placeOf(random), zone: pick(random, zones), cell, depth };
    });
    const cells = rows.map(({ id, lat, lon, zone, cell }) => [id, lat, lon, zone, cell]);
    const path = csv('places.csv', [['id', 'lat', 'lon', 'zone', 'depth'], ...cells]);
    const points = [...times(4, () => placeOf(random)), { lat: 12.5, lon: 12.5 }, { lat: 20, lon: 20 }];
    const queries = csv('queries.csv', [['n', 'lat', 'lon'], ...points.map(({ lat, lon }, n) => [n, lat, lon])]);

    const dataset = await readDataset(path);
    const { database } = cluster.place();
    await nearmost(['import', path, '--collection', 'imported', '--database', database]);
    const local = await startApi({ files: [await fileCollection('file', dataset)] });
    await local.call('PUT', '/collections/uploaded/file', readFileSync(path), BYTES);
    const served = [
      ['file', local],
      ['uploaded', local],
      ['imported', await startApi({ database })],
    ];

    for (let round = 0; round < 24; round++) {
      const question = randomQuestion(random, ['classify', 'estimate', 'nearest'][round % 3], rows);
      const { kind, options } = question;
      const answers = { library: askLibrary(dataset, rows, question, points) };
      const pathOf = (name) => `/collections/${name}/${kind}`;
      for (const [name, { get, call, catalog }] of served) {
        const each = (ask) => Promise.all(points.map(ask));
        answers[name] = await each((point) => askCollection(catalog.get(name), question, point));
        answers[`${name} by GET`] = await each((point) =>
          get(`${pathOf(name)}?${new URLSearchParams({ ...options, ...point })}`).then(gist),
        );
        const brevity = kind === 'nearest' ? {} : { neighbors: round % 2 === 0 };
        const { body } = await call('POST', pathOf(name), { points, ...options, ...brevity });
        answers[`${name} in a batch`] = body.results.map(gist);
      }
      // Each of these starts a process.
      if (round < 3) {
        const flag = (name) => (name === 'k' ? '-k' : `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`);
        const flags = Object.entries(options).flatMap(([name, value]) => [
          flag(name),
          `${value}${name === 'maxDistance' ? 'm' : ''}`,
        ]);
        const { stdout } = await nearmost([kind, path, queries, ...flags, '--format', 'json']);
        answers.command = gistOfRows(kind, JSON.parse(stdout), points);
      }
      if (round < 2) {
        const [name, { call }] = served[(seed + round) % served.length];
        const search = new URLSearchParams({ ...options, format: 'json' });
        const { body } = await call('POST', `${pathOf(name)}/file?${search}`, readFileSync(queries), BYTES);
        answers.upload = gistOfRows(kind, body, points);
      }
      const expected = points.map((point) => bruteForce(rows, question, point));
      for (const [way, given] of Object.entries(answers)) {
        expect(given, `${way}: ${kind} ${JSON.stringify(options)}`).toEqual(expected);
      }
    }
  });
});

describe('ranges, groups, ties and the cells of the query, in any combination', () => {
  const cluster = useCluster();
  const KINDS = ['bar', 'cafe', 'park'];
  const close = (value) => (Number.isNaN(value) ? null : expect.closeTo(value, 6));
  const sum = (rows, of) => rows.reduce((total, row) => total + of(row), 0);

  function randomOptions(random, kind) {
    const [filter, passes] = pick(random, [
      [undefined, () => true],
      ['rating >= 2', (row) => row.rating >= 2],
      ['brand <> query.brand', (row, query) => row.brand !== query.brand],
      ['rating <= query.rating AND id <> query.id', (row, query) => row.rating <= query.rating],
    ]);
    const options = {
      ...pick(random, [{ within: 0 }, { within: 170_000 }, { k: 1 }, { k: 3 }, { k: 2, maxDistance: 120_000 }]),
      filter,
      per: pick(random, [undefined, 'kind']),
      metric: pick(random, [undefined, 'geodesic']),
      ...{
        nearest: { ties: pick(random, [undefined, true]) },
        classify: { label: 'brand' },
        estimate: { value: 'rating', weights: pick(random, ['uniform', 'inverse-square']) },
        summarize: { mean: 'rating', sum: 'rating' },
      }[kind],
    };
    return { passes, options: JSON.parse(JSON.stringify(options)) };
  }

  /** The gist of the answer for one item, and whether `k` cut it short. */
  function bruteForce(rows, kind, { options, passes }, query) {
    const { within, k = Infinity, maxDistance = within ?? Infinity, per, ties, metric, weights } = options;
    const inRange = rows
      .filter((row) => row !== query && passes(row, query) && (kind !== 'estimate' || row.rating !== undefined))
      .map((row) => ({ ...row, distance: (metric ? geodesic : haversine)(query, row) }))
      .filter(({ distance }) => distance <= maxDistance)
      .sort((a, b) => a.distance - b.distance);
    const cut = (list) => list.filter(({ distance }, at) => at < k || (ties && distance === list[k - 1].distance));
    const groups = KINDS.map((value) => [value, cut(inRange.filter((row) => row.kind === value))]);
    if (kind === 'nearest') {
      const kept = per ? inRange.filter((row) => groups.some(([, own]) => own.includes(row))) : cut(inRange);
      const more = options.maxDistance !== undefined && kept.length < inRange.filter((row) => !per || row.kind).length;
      return { gist: kept.map((row) => [row.id, per && row.kind]), more };
    }
    const gistOf = (near) => {
      if (kind === 'classify') return near.map(({ id }) => id);
      const rated = near.filter(({ rating }) => rating !== undefined);
      const weightOf = ({ distance }) =>
        weights !== 'inverse-square' ? 1 : near[0].distance === 0 ? +(distance === 0) : distance ** -2;
      const mean = close(sum(rated, (row) => row.rating * weightOf(row)) / sum(rated, weightOf));
      if (kind === 'estimate') return mean;
      return [near.length, close(near[0]?.distance ?? Number.NaN), mean, sum(rated, ({ rating }) => rating)];
    };
    const more = options.maxDistance !== undefined && inRange.length > k && (!per || kind === 'summarize');
    const whole = !per || kind === 'summarize' ? gistOf(cut(inRange)) : undefined;
    return { gist: [whole, per && groups.map(([value, near]) => [value, gistOf(near)])], more };
  }

  function gistOf(kind, answer) {
    const idOf = (neighbor) => (neighbor.item ?? neighbor).id;
    if (kind === 'nearest') return (answer.features ?? answer).map((hit) => [idOf(hit), hit.group]);
    const own = (part, mean) =>
      kind === 'estimate'
        ? mean
        : kind === 'classify'
          ? part.neighbors?.map(idOf)
          : [part.count, part.distance, part.mean.rating, part.sum.rating];
    return [own(answer, answer.value), answer.groups?.map((group) => [group.value, own(group, group.estimate)])];
  }

  test.each([1, 2])('agree with brute force in the library and the service: seed %i', async (seed) => {
    const random = seeded(seed);
    const rows = times(seed === 1 ? 260 : 40, (row) => ({
      id: `p${row}`,
      lat: 10 + Math.floor(7 * random()),
      lon: 10 + Math.floor(7 * random()),
      kind: row < 3 ? KINDS[row] : pick(random, [...KINDS, undefined]),
      brand: pick(random, ['a', 'b', 'c']),
      rating: row < 3 ? 5 : pick(random, [1, 2, 3, 4, undefined]),
    }));
    const lines = rows.map((row) => Object.values(row).join());
    const dataset = await readDataset(tempFile('places.csv', ['id,lat,lon,kind,brand,rating', ...lines].join('\n')));
    const api = await startApi({ files: [await fileCollection('file', dataset)], ...(seed === 2 && cluster.place()) });
    const drafts = draftsOf(dataset);
    // The live collection ends with the same items, in several segments and with rows that are gone.
    const misplaced = drafts.map((draft, row) => (row % 9 === 0 ? { ...draft, lat: 12 } : draft));
    await api.catalog.replace('live', [...misplaced, { id: 'gone', lat: 12, lon: 12 }], { create: true });
    await api.catalog.upsert('live', drafts);
    await api.catalog.remove('live', 'gone');

    for (let round = 0; round < 48; round++) {
      const kind = ['nearest', 'classify', 'estimate', 'summarize'][round % 4];
      const question = randomOptions(random, kind);
      const { options } = question;
      const expected = rows.map((query) => bruteForce(rows, kind, question, query));
      const at = Math.floor(rows.length * random());
      const { id, lat, lon } = rows[at];
      for (const name of ['file', 'live']) {
        const about = `${name}: ${kind} ${JSON.stringify(options)}`;
        const path = `/collections/${name}/${kind}`;
        const { results } = (await api.call('POST', path, { self: true, ...options })).body;
        const given = results.map((result) => [result.id, { gist: gistOf(kind, result), more: result.more ?? false }]);
        expect(given, about).toEqual(rows.map(({ id }, row) => [id, expected[row]]));

        const collection = api.catalog.get(name);
        const query = { ...options, except: id, filter: options.filter && parseFilter(options.filter) };
        const askLibrary = { classify, estimate, summarize }[kind] ?? ((_, ...rest) => collection.nearest(...rest));
        const singles = [
          await askLibrary(collection, { lat, lon }, query),
          await api.get(`${path}?${new URLSearchParams({ id, ...options })}`),
          (await api.call('POST', path, { points: [{ id }], ...options })).body.results[0],
        ];
        for (const single of singles) expect(gistOf(kind, single), about).toEqual(expected[at].gist);
      }
    }
  });
});
