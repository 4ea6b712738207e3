import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { haversine } from '../../src/geo/sphere.ts';
import { nearmost } from '../support/cli.ts';
import { tempFile } from '../support/files.ts';

/** Far from all that is asked about, so that there is a tree to prune. */
const padding = (cells: (i: number) => string) =>
  Array.from({ length: 300 }, (_, i) => `${cells(i)},${-60 + i / 10},${100 + i / 7}\n`).join('');
const P = `id,kind,lat,lon\na,cafe,10,20\nb,bar,10,20\nc,cafe,10,20.01\n${padding((i) => `p${i},pub`)}`;
const csv = (text: string) => tempFile('places.csv', text);
const header = (text: string) => text.split('\n')[0];

async function run(args: string[], input?: string) {
  const { code, stdout, stderr } = await nearmost([...args, '--format', 'json'], { input });
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout) as Record<string, unknown>[];
}
const column = (rows: Record<string, unknown>[], name: string) => rows.map((row) => row[name]);
const pairs = (rows) => rows.map((row) => `${row.knn_query_id}>${row.knn_id}`);

describe('--self', () => {
  test.each(['a file', 'standard input'])('leaves out a row, and not its twin, from %s', async (source) => {
    const rows = await run(['nearest', source === 'a file' ? csv(P) : '-', '--self', '-k', '1'], P);
    expect(pairs(rows.slice(0, 3))).toEqual(['a>b', 'b>a', 'c>a']);
    expect(column(rows.slice(0, 3), 'knn_distance')).toEqual([0, 0, 1095.058]);
  });

  test('answers for rows that fail the filter or lack the label, and notes those with no point', async () => {
    const path = csv('id,kind,lat,lon\na,cafe,10,20\nx,cafe,,\n\nb,,10,20\nc,bar,10,20.01\nd,cafe,11,20\n');
    const joined = await run(['nearest', path, '--self', '-k', '1', '--filter', "kind = 'cafe'"]);
    expect(pairs(joined)).toEqual(['a>d', 'null>null', 'b>a', 'c>a', 'd>a']);
    const labeled = await run(['classify', path, '--self', '-k', '1', '--label', 'kind']);
    expect(column(labeled, 'knn_label')).toEqual(['bar', null, 'cafe', 'cafe', 'cafe']);
  });

  test('works on vectors, and on GeoJSON', async () => {
    const vectors = ['--features', 'a,b', '--scale', 'minmax', '--self', '-k', '1'];
    expect(pairs(await run(['nearest', csv('a,b\n0,0\n9,9\n1,1\n'), ...vectors]))).toEqual(['1>3', '2>3', '3>1']);
    const features = [0, 0, 1].map((lon, at) => ({
      type: 'Feature',
      id: `f${at}`,
      geometry: { type: 'Point', coordinates: [lon, 0] },
      properties: { about: { zone: at % 2 } },
    }));
    const path = tempFile('places.geojson', JSON.stringify({ type: 'FeatureCollection', features }));
    const rows = await run([
      'nearest',
      path,
      '--self',
      '--filter',
      'about.zone = query.about.zone',
      '--keep',
      'about.zone',
    ]);
    expect(pairs(rows)).toEqual(['f0>f2', 'f1>null', 'f2>f0']);
    expect(column(rows, 'place_about.zone')).toEqual([0, null, 0]);
  });
});

describe('query.NAME', () => {
  const nearest = (places: string, filter: string, queries: string) =>
    run(['nearest', csv(places), '-', '-k', '1', '--filter', filter], queries);

  test('is found as other columns are, and an empty cell matches nothing', async () => {
    const rows = await nearest(P, 'KIND = query.kind', 'id,Kind,lat,lon\nr,bar,10,20.009\ns,,10,20.009\n');
    expect(rows).toMatchObject([
      { knn_id: 'b', knn_distance: 985.552 },
      { knn_id: null, knn_note: 'no place passes the filter' },
    ]);
  });

  test('compares numbers, however each file spells them', async () => {
    const places = 'id,size,lat,lon\na,1.50,0,1\nb,20.25,0,2\nc,1500.00,0,3\n';
    const queries = 'size;lat;lon\n1,500;0,5;0\n1.500,0;0,5;0\n3;0,5;0\nNA;0,5;0\n';
    expect(column(await nearest(places, 'size = query.size', queries), 'knn_id')).toEqual(['a', 'c', null, null]);
    expect(column(await nearest(places, 'size > query.size', queries), 'knn_id')).toEqual(['b', null, 'b', null]);
  });

  test('passes over spaces around text, in either file', async () => {
    const places = 'id,kind,lat,lon\na, bar,0,1\nb,pub,0,2\n';
    expect(await nearest(places, 'kind <> query.kind', 'kind,lat,lon\nbar,0,0\npub ,0,3\n')).toMatchObject([
      { knn_id: 'b' },
      { knn_id: 'a', place_kind: ' bar' },
    ]);
  });

  test('keeps codes apart that spell one number', async () => {
    const rows = await nearest(
      'id,zone,lat,lon\na,1.1,0,1\nb,1.10,0,2\n',
      'zone = query.zone',
      'zone,lat,lon\n1.10,0,0\n',
    );
    expect(rows[0].knn_id).toBe('b');
  });

  test('compares times as instants, and notes a row whose time is spelled otherwise', async () => {
    const places = 'id,from,lat,lon\na,2024-01-01 12:00,0,1\nb,2023-01-01 00:00,0,2\n';
    const times = ['2024-01-01T11:00', '2024-01-01T11:00-02:00', '01/02/2024'];
    const rows = await nearest(
      places,
      '"from" <= query.at',
      `at,lat,lon\n${times.map((at) => `${at},0,0\n`).join('')}`,
    );
    expect(column(rows, 'knn_id')).toEqual(['b', 'a', null]);
    expect(rows[2].knn_note).toMatch(/"01\/02\/2024", but the filter needs a date such as/);
  });

  test.each([
    ['2024-01-31', '<=', '31/01/2024', /line 2: "day" is "31\/01\/2024".*2024-12-31/],
    ['31/01/2024', '<=', '01/02/2024', /which date is earlier.*"31\/01\/2024"/],
    ['31.01.2024', '=', '2024-01-31', /spelled as the places' are/],
    ['5', '<', '"1,200"', /no thousands separator/],
  ])('refuses %s %s %s', async (own, comparison, theirs, message) => {
    const args = ['nearest', csv(`day,lat,lon\n${own},0,1\n`), '-', '--filter', `day ${comparison} query.day`];
    const input = `day,lat,lon\n${theirs},0,0\n`;
    expect(await nearmost(args, { input })).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
  });
});

test('--within has no k, and a default k that cuts a range short is noted', async () => {
  const near = Array.from({ length: 15 }, (_, i) => `${i},0,${i / 10_000}\n`).join('');
  const path = csv(`size,lat,lon\n${near}${padding(() => '')}`);
  const queries = 'lat,lon\n0,0\n50,50\n';
  expect(await run(['nearest', path, '--lat', '0', '--lon', '0', '--within', '1km'])).toHaveLength(15);
  const statistics = ['--mean', 'size', '--max', 'size,lon', '--max', 'lat'];
  expect(await run(['summarize', path, '-', '--within', '1km', ...statistics], queries)).toMatchObject([
    { knn_count: 15, knn_distance: 0, knn_mean_size: 7, knn_max_size: 14, knn_max_lon: 0.0014, knn_max_lat: 0 },
    { knn_count: 0, knn_distance: null, knn_mean_size: null, knn_note: null },
  ]);
  const cut = ['nearest', path, '-', '--max-distance', '1km'];
  expect((await nearmost(cut, { input: queries })).stderr).toMatch(
    /more than 10 places are in range of 1 row.*--within/,
  );
  expect((await nearmost([...cut, '-k', '10'], { input: queries })).stderr).not.toContain('--within');
});

test('ties, inverse squares and the ellipsoid', async () => {
  const origin = ['--lat', '0', '--lon', '0'];
  expect(await run(['nearest', csv('lat,lon\n0,-0.01\n0,0.01\n1,1\n'), ...origin, '-k', '1', '--ties'])).toHaveLength(
    2,
  );
  const values = csv('v,lat,lon\n10,0,0.01\n40,0,0.02\n');
  const [{ knn_value }] = await run(['estimate', values, ...origin, '--value', 'v', '--weights', 'inverse-square']);
  expect(knn_value).toBeCloseTo(16);
  const apart = csv('lat,lon\n1.003,0\n0,1\n');
  expect(await run(['nearest', apart, ...origin, '-k', '1', '--metric', 'geodesic'])).toMatchObject([
    { lat: 1.003, knn_distance: 110906.112 },
  ]);
  const scored = await nearmost(['evaluate', csv(P), '--label', 'kind', '--metric', 'geodesic']);
  expect(scored.stderr).toMatch(/nearmost classify .* --metric geodesic/);
});

test.each([[], ['--prefix', 'shop_'], ['--prefix', '']].map((prefix) => ({ prefix })))(
  "a second join on the output of one with $prefix takes the row's own coordinates",
  async ({ prefix }) => {
    const first = await nearmost(['nearest', csv(P), '-', '-k', '1', ...prefix], { input: 'Y,X\n10,20.009\n' });
    const names = header(first.stdout).split(',');
    expect(new Set(names).size).toBe(names.length);
    const [row] = await run(['nearest', csv(P), '-', '-k', '1', '--prefix', 'next_'], first.stdout);
    expect(row.next_distance).toBe(109.506);
  },
);

test('added headings are distinct, and stay text in a spreadsheet', async () => {
  const path = csv('label,g,rank,lat,lon\na,b_c,1,0,0\na_b,c,2,0,1\n');
  const input = 'lat,lon\n0,0\n';
  const votes = await nearmost(['classify', path, '-', '--label', 'label', '--per', 'g', '--shares'], { input });
  expect(header(votes.stdout).match(/share\w+/g)).toEqual([
    'share_a_b_c',
    'share_a_b_b_c',
    'share_a_c',
    'share_a_b_c_2',
  ]);
  const join = await nearmost(['nearest', path, '-', '--keep', 'rank', '--per', 'g', '--prefix', '='], { input });
  expect(header(join.stdout)).toBe("lat,lon,'=rank,'=id,'=distance,'=rank_2,'=g,'=note");
});

test.each([
  ['store_id', ['7', '1'], { knn_id: '7' }],
  ['OBJECTID', ['7', '1'], { knn_id: '7' }],
  ['Shop No', ['7', '1'], { knn_id: '7' }],
  ['id', ['', '1'], { knn_id: null }],
  ['store_id', ['7', '7'], { knn_row: '1' }],
  ['country_code', ['FR', 'DE'], { knn_id: '1' }],
  ['rent', ['7', '1'], { knn_id: '1' }],
])('beside the column %s with %j, a place goes by %j', async (name, [first, second], expected) => {
  const [row] = await run(['nearest', csv(`${name},lat,lon\n${first},0,0\n${second},5,5\n`), '-'], 'lat,lon\n0,0\n');
  expect(Object.fromEntries(Object.entries(row).filter(([key]) => /^knn_(id|row)$/.test(key)))).toEqual(expected);
});

test.each([[[]], [['--prefix', 'shop_']]])(
  'the ids that a join with %j copied do not name its rows',
  async (prefix) => {
    const shops = csv('store_id,lat,lon\nS1,0,0\nS2,5,5\n');
    const { stdout } = await nearmost(['nearest', shops, '-', '-k', '1', ...prefix], { input: 'lat,lon\n0,0\n5,5\n' });
    const [row] = await run(['nearest', csv(stdout), '-', '-k', '1'], 'lat,lon\n5,5\n');
    expect(row.knn_id).toBe('2');
  },
);

const ZONES = 'kind,wkt\na,"POLYGON((0 0,1 0,1 1,0 0))"\n';
test.each(
  [
    [P, 'nearest --self --lat 0 --lon 0', /only one of/],
    [P, 'nearest --self --within 1 -k 2', /--within.*-k/],
    [P, 'nearest --self --query-sheet 2', /with --self there is none/],
    [P, 'nearest --self --keep knd', /--keep. Did you mean "kind"/],
    [P, 'nearest --self --per knd', /--per. Did you mean "kind"/],
    [P, 'nearest --self --filter kind=query.knd', /"query.knd" names a column of the queries.*Did you mean "kind"/],
    [P, 'nearest --lat 0 --lon 0 --filter kind=query.kind', /one point has no cells/],
    [P, 'evaluate --label kind --filter kind=query.kind', /can't score.*"query.kind"/],
    [P, 'summarize --self', /Give --within.*or -k/],
    [P, 'summarize --self -k 1 --mean kind', /line 2: "kind" is "cafe", but --mean needs plain numbers/],
    [P, 'nearest --self --features lat,lon --metric geodesic', /geodesic.*--features/],
    [ZONES, 'nearest --lat 0 --lon 0 --metric geodesic', /between points only/],
    [ZONES, 'nearest --self', /can't be measured to a shape/],
    [
      `id,lat,lon\n${padding(String)}${padding((i) => `b${i}`)}`,
      'classify --self --label id --per id --shares',
      /200,000 columns/,
    ],
  ].map(([places, line, message]) => ({ places, line, message })),
)('refuses $line', async ({ places, line, message }) => {
  const [kind, ...options] = (line as string).split(' ');
  const { code, stdout, stderr } = await nearmost([kind, csv(places as string), ...options]);
  expect([code === 0, stdout]).toEqual([false, '']);
  expect(stderr).toMatch(message);
});

describe('among many places', () => {
  const PLACES = Array.from({ length: 2500 }, (_, i) => ({
    id: i + 1,
    group: `g${i % 3}`,
    year: 2000 + ((i * 7) % 20),
    lat: ((i * 7919) % 50) / 100,
    lon: ((i * 104729) % 41) / 100,
  }));
  // The long cell makes the file large enough for workers.
  const file = () =>
    csv(
      `id,group,year,lat,lon,text\n${PLACES.map((place) => `${Object.values(place)},${'x'.repeat(1700)}\n`).join('')}`,
    );
  const earlierNear = (query: (typeof PLACES)[0], within: number) =>
    PLACES.filter((place) => place !== query && place.year <= query.year)
      .map((place) => ({ ...place, distance: haversine(query, place) }))
      .filter(({ distance }) => distance <= within);
  const options = ['--self', '--per', 'group', '--filter', 'year <= query.year'];

  test.each(['1', '3'])('options combine as brute force has them, in %s threads', async (threads) => {
    const common = [file(), ...options, '--within', '3km', '--threads', threads];
    const [summaries, joined] = [
      await run(['summarize', ...common, '--sum', 'year']),
      await run(['nearest', ...common, '--keep', 'id']),
    ];
    const expected = PLACES.map((query) => earlierNear(query, 3000));
    expect(column(summaries, 'knn_sum_year_g1')).toEqual(
      expected.map((found) => found.reduce((sum, { group, year }) => sum + (group === 'g1' ? year : 0), 0)),
    );
    const wanted = expected.flatMap((found, at) => found.map(({ id }) => `${at + 1}>${id}`));
    expect(pairs(joined.filter(({ knn_id }) => knn_id)).sort()).toEqual(wanted.sort());
  });

  test('ranges too full to hold at once come out whole and in order', async () => {
    const stack = csv(`lat,lon\n${'1,1\n'.repeat(70_000)}`);
    // The runs grow over the empty ranges, and then meet the full ones.
    const input = `lat,lon\n${'50,50\n'.repeat(100)}${'1,1\n'.repeat(16)}`;
    const { stdout } = await nearmost(
      ['nearest', stack, '-', '-k', '1', '--ties', '--max-distance', '1', '--keep', ''],
      { input },
    );
    const full = Array.from({ length: 70_000 }, (_, i) => `1,1,${i + 1},${i + 1},0,\n`).join('');
    const empty = '50,50,,,,no place within the maximum distance\n';
    const digest = (text: string) => createHash('sha1').update(text).digest('hex');
    expect(digest(stdout)).toBe(
      digest(`lat,lon,knn_rank,knn_id,knn_distance,knn_note\n${empty.repeat(100)}${full.repeat(16)}`),
    );
  });
});
