// The shape grid: two sets of polygons and two of points, on one thread. Then a file of points by county.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type NeighborTable, ShapeIndex } from 'nearmost';
import { feature } from 'topojson-client';
import { findPython, type PeerProcess, peerSource, scratchFolder, startCompiledPeer } from '../peers.ts';
import { contender, NEARMOST, writeQueries } from '../processes.ts';
import { figure, microsEach, printTargets, speedup, startTable, type Target, times } from '../report.ts';
import { geometricMean, race, timed } from '../timing.ts';
import { type Columns, cities, scatter, seeded, uniformOnGlobe } from '../workloads.ts';

const QUERIES = 200_000;
const STATES = { west: -124.8, south: 24.5, east: -66.9, north: 49.4 };
const MOST_BESIDE_S2 = 2;

type Rings = number[][][];
type Polygons = { features: { geometry: { type: string; coordinates: unknown } }[] };

function atlas(path: string, layer: string): Polygons {
  const topology = createRequire(import.meta.url)(path);
  return feature(topology, topology.objects[layer]) as unknown as Polygons;
}

function citiesInStates(): Columns {
  const { lat, lon } = cities();
  const { west, south, east, north } = STATES;
  const isInside = (_: number, i: number) => lon[i] > west && lon[i] < east && lat[i] > south && lat[i] < north;
  return { lat: lat.filter(isInside), lon: lon.filter(isInside) };
}

function uniformInStates(count: number): Columns {
  const random = seeded(3);
  const between = (least: number, most: number) =>
    Float64Array.from({ length: count }, () => least + (most - least) * random());
  return { lat: between(STATES.south, STATES.north), lon: between(STATES.west, STATES.east) };
}

/** GEOS knows no globe, so a polygon that jumps across 180° is drawn on both sides of the map, and closed at a pole. */
function onPlane(rings: Rings): Rings[] {
  const jumps = (ring: number[][], at: number) => (at > 0 ? Math.round((ring[at - 1][0] - ring[at][0]) / 360) : 0);
  if (!rings.some((ring) => ring.some((_, at) => jumps(ring, at) !== 0))) return [rings];
  const unwrapped = rings.map((ring) => {
    let turns = 0;
    const path = ring.map(([lon, lat], at) => {
      turns += jumps(ring, at);
      return [lon + 360 * turns, lat];
    });
    return turns === 0 ? path : [...path, [path[0][0] + 360 * turns, -90], [path[0][0], -90], path[0]];
  });
  return [-360, 0, 360].map((shift) => unwrapped.map((ring) => ring.map(([lon, lat]) => [lon + shift, lat])));
}

function flatten({ features }: Polygons, draw = (rings: Rings) => [rings]): Float64Array {
  const numbers = features.flatMap(({ geometry: { type, coordinates } }, row) =>
    ((type === 'Polygon' ? [coordinates] : coordinates) as Rings[])
      .flatMap(draw)
      .flatMap((rings) => [row, rings.length, ...rings.flatMap((ring) => [ring.length, ...ring.flat()])]),
  );
  return Float64Array.from(numbers);
}

/** Throws if more than `share` of the queries fail a test. */
function checkMost(peer: string, share: number, agrees: (query: number) => boolean): void {
  let wrong = 0;
  for (let query = 0; query < QUERIES; query++) if (!agrees(query)) wrong++;
  if (wrong > share * QUERIES) throw new Error(`${wrong} of ${QUERIES} answers differ from those of ${peer}.`);
}

/**
 * GEOS has the same edges, so every answer must agree. S2's edges are great circles, which stray from ours along a
 * straight border, so a few may not.
 */
async function raceCell(index: ShapeIndex, peer: PeerProcess, queries: Columns): Promise<number[]> {
  peer.send('queries', queries.lat, queries.lon);
  await peer.ask('load');
  let holding: NeighborTable;
  let nearest: NeighborTable;
  const holds = (query: number, row: number) =>
    row === holding.indices[query] ||
    index.within({ lat: queries.lat[query], lon: queries.lon[query] }, 0).some((found) => found.index === row);
  async function check(): Promise<void> {
    const { distances = [] } = await peer.answers();
    checkMost('S2', 0.005, (query) => Math.abs(distances[query] - nearest.distances[query]) < 200);
    for (const [name, share] of [
      ['geos', 0],
      ['s2', 0.005],
    ] as const) {
      await peer.ask(name);
      const { indices } = await peer.answers();
      checkMost(name, share, (query) => holds(query, indices[query]));
    }
  }
  // The peers search twice and keep the shorter time, so their second search finds the cache warm.
  const twice = (work: () => unknown) => async () => Math.min(await timed(work)(), await timed(work)());
  const contenders = [
    twice(() => (holding = index.nearestMany(queries, { k: 1, maxDistance: 0 }))),
    () => peer.ask('s2'),
    () => peer.ask('geos'),
    twice(() => (nearest = index.nearestMany(queries, { k: 1 }))),
    () => peer.ask('nearest'),
  ];
  return race(contenders, { budget: 12_000, check });
}

async function raceFile(counties: Polygons): Promise<Target> {
  const python = findPython('polars', 'shapely');
  const folder = scratchFolder();
  const [zones, queries, ourOutput, theirOutput] = ['counties.geojson', 'million.csv', 'ours.csv', 'theirs.csv'].map(
    (name) => join(folder, name),
  );
  writeFileSync(zones, JSON.stringify(counties));
  writeQueries(queries, 1, citiesInStates());
  const words = ['classify', zones, queries, '--label', 'name', '--max-distance', '0', '-o', ourOutput];
  const ours = contender([...NEARMOST, ...words], ourOutput);
  const theirs = contender([python, peerSource('polars_shapely.py'), zones, queries, theirOutput], theirOutput);
  const labelsIn = (path: string) =>
    readFileSync(path, 'utf8')
      .split('\n')
      .map((line) => line.split(',')[3])
      .join();
  function check(): void {
    if (labelsIn(ourOutput) !== labelsIn(theirOutput)) throw new Error("The counties differ from Shapely's.");
  }
  const [ourTime, theirTime] = await race([ours, theirs], { budget: 15_000, check });
  const printRow = startTable('\nA million CSV rows by county, whole process:', ['Program', 'Seconds', 'Peak MB']);
  printRow('Nearmost', figure(ourTime / 1000), figure(ours.megabytes));
  printRow('Polars + Shapely', figure(theirTime / 1000), figure(theirs.megabytes));
  return speedup('1M CSV rows by county, beside Polars + Shapely', 2, theirTime / ourTime);
}

export async function run(): Promise<void> {
  const peer = startCompiledPeer('shapes.cpp', ['s2/s2point.h', 'geos_c.h'], ['s2', 'geos_c']);
  const counties = atlas('us-atlas/counties-10m.json', 'counties');
  const sets = [
    ['Countries', atlas('world-atlas/countries-10m.json', 'countries'), cities(), uniformOnGlobe(QUERIES, 3)],
    ['Counties', counties, citiesInStates(), uniformInStates(QUERIES)],
  ] as const;
  const columns = ['Polygons', 'Queries', 'Which polygon', 'S2', 'GEOS', 'Speedup', 'The nearest', 'S2', 'Speedup'];
  const printRow = startTable('`nearestMany` on one thread, degrees in and rows out, µs a query:', columns);
  const holding: number[] = [];
  const nearest: number[] = [];
  const builds: Target[] = [];
  for (const [name, polygons, centres, uniform] of sets) {
    peer.send('spherical', flatten(polygons));
    peer.send('planar', flatten(polygons, onPlane));
    await peer.ask('plane');
    let index = ShapeIndex.from([]);
    const building = [timed(() => (index = ShapeIndex.from(polygons))), () => peer.ask('build')];
    const [ourBuild, theirBuild] = await race(building, { budget: 2000, check() {} });
    // Neither size counts the vertices, which are two doubles each here.
    const ourBytes = index.save().length - 8 * flatten(polygons).length;
    for (const [work, ours, theirs, unit] of [
      ['build', ourBuild, theirBuild, 'ms'],
      ['size', ourBytes / 1e6, (await peer.ask('bytes')) / 1e6, 'MB'],
    ] as const) {
      builds.push({
        work: `${name}, ${work} beside S2's`,
        target: `≤ ${MOST_BESIDE_S2}×`,
        figure: `${times(ours / theirs)}: ${figure(ours)} ${unit} and ${figure(theirs)}`,
        met: ours <= MOST_BESIDE_S2 * theirs,
      });
    }
    for (const [kind, queries] of Object.entries({ near: scatter(centres, QUERIES, 0.1, 2), uniform })) {
      const best = await raceCell(index, peer, queries);
      const micros = best.map((time) => microsEach(time, QUERIES));
      const ratios = [Math.min(best[1], best[2]) / best[0], best[4] / best[3]];
      holding.push(ratios[0]);
      nearest.push(ratios[1]);
      printRow(name, kind, ...micros.slice(0, 3), times(ratios[0]), ...micros.slice(3), times(ratios[1]));
    }
  }
  peer.close();
  printTargets([
    speedup('Which polygon, beside the better of S2 and GEOS, geometric mean', 6, geometricMean(holding)),
    speedup('The same, worst cell', 3, Math.min(...holding)),
    speedup('The nearest polygon, beside S2, geometric mean', 2, geometricMean(nearest)),
    ...builds,
    await raceFile(counties),
  ]);
}
