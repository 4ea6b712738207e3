import { EARTH_RADIUS, evaluate, GeoIndex, type LabelEvaluation } from 'nearmost';
import { compareAnswers, metresBetween } from '../answers.ts';
import { findPython, ONE_THREAD, PeerProcess, peerSource } from '../peers.ts';
import { figure, printTargets, speedup, startTable, type Target, times } from '../report.ts';
import { race, timed } from '../timing.ts';
import { type Columns, cities, cityCountries, scatter } from '../workloads.ts';

const K = 25;
const LEAF_SIZES = [16, 32, 64, 128];
const SIZES = [20_000, 80_000];
/** Four times the rows take 4 times as long if the work is linear, and 16 times if it is quadratic. */
const MOST_GROWTH = 8;

/** Each row's neighbors must be SciPy's, and a plain vote among them must give the evaluation's score. */
async function checkAnswers(peer: PeerProcess, places: Columns, labels: string[], evaluation: LabelEvaluation) {
  const ours = { indices: new Int32Array(labels.length * K), distances: new Float64Array(labels.length * K) };
  let right = 0;
  GeoIndex.from(places).forEachOther({ k: K }, (row, voters, distances) => {
    const votes = new Map<string, number>();
    for (let i = 0; i < K; i++) {
      ours.indices[row * K + i] = voters[i];
      ours.distances[row * K + i] = distances[i];
      votes.set(labels[voters[i]], (votes.get(labels[voters[i]]) ?? 0) + 1);
    }
    right += +([...votes].reduce((most, vote) => (vote[1] > most[1] ? vote : most))[0] === labels[row]);
  });
  const { indices, distances = [] } = await peer.answers();
  compareAnswers(
    ours,
    { indices, distances: Float64Array.from(distances, (angle) => angle * EARTH_RADIUS) },
    { peer: 'SciPy', k: K, tolerance: 1e-3, distanceTo: metresBetween(places, places) },
  );
  const accuracy = evaluation.results.find(({ k, weights }) => k === K && weights === 'uniform')?.accuracy;
  if (accuracy !== right / labels.length) {
    throw new Error(`At k = ${K} the evaluation gave ${accuracy}, and a plain vote ${right / labels.length}.`);
  }
}

/** Leaves the peer with the tree that it searches fastest, and returns that tree's options. */
async function tune(peer: PeerProcess): Promise<string> {
  const builds = LEAF_SIZES.flatMap((leafSize) => [false, true].map((isBalanced) => [leafSize, `${isBalanced}`]));
  const contenders = builds.map((build) => async () => {
    await peer.ask('fit', ...build);
    return peer.ask('search', K + 1, 1);
  });
  const best = await race(contenders, { budget: 0, check() {} });
  const [leafSize, isBalanced] = builds[best.indexOf(Math.min(...best))];
  await peer.ask('fit', leafSize, isBalanced);
  return `leaves of ${leafSize}, ${isBalanced === 'true' ? 'balanced' : 'unbalanced'}`;
}

async function besidePeer(places: Columns, labels: string[]): Promise<Target> {
  const peer = new PeerProcess(findPython('scipy'), [peerSource('scipy_others.py')], ONE_THREAD);
  peer.send('places', places.lat, places.lon);
  const build = await tune(peer);

  const index = GeoIndex.from(places);
  let evaluation: LabelEvaluation;
  const [oneThread, everyCore, ours] = await race(
    [
      () => peer.ask('search', K + 1, 1),
      () => peer.ask('search', K + 1, -1),
      timed(() => (evaluation = evaluate(index, labels))),
    ],
    { budget: 6000, check: () => checkAnswers(peer, places, labels, evaluation) },
  );
  peer.close();
  const variants = {
    'leave-one-out, of values (latitudes)': () => evaluate(index, { values: places.lat }),
    'a 100 km buffer': () => evaluate(index, labels, { buffer: 100_000 }),
    'grouped by country': () => evaluate(index, labels, { groups: labels }),
  };
  const others = await race(Object.values(variants).map(timed), { budget: 4000, check() {} });

  const printRow = startTable('The countries of 135,233 cities, with the index already built:', ['Work', 'ms']);
  const search = `SciPy's cKDTree (${build}): a search for ${K + 1} neighbors, no vote`;
  printRow(`${search}, one thread`, figure(oneThread));
  printRow(`${search}, every core`, figure(everyCore));
  const scoring = `Nearmost, one thread: k = 1..${K} scored under each weighting`;
  printRow(`${scoring}, leave-one-out`, figure(ours));
  for (const [i, name] of Object.keys(variants).entries()) printRow(`${scoring}, ${name}`, figure(others[i]));
  return speedup("Beside SciPy's bare search, one thread each", 2, oneThread / ours);
}

/** Evaluations in which nine rows in ten are crowded together, so that each has thousands to leave out. */
function crowds(centres: Columns, size: number): Record<string, () => unknown> {
  const isCrowded = (row: number) => row % 10 !== 0;
  const spread = scatter(centres, size, 0.05, 1);
  const gather = (values: Float64Array) => values.map((value, row) => (isCrowded(row) ? values[0] : value));
  const [apart, together] = [spread, { lat: gather(spread.lat), lon: gather(spread.lon) }].map((set) =>
    GeoIndex.from(set),
  );
  const labels = Array.from({ length: size }, (_, row) => row % 7);
  const groups = labels.map((_, row) => (isCrowded(row) ? -1 : row));
  return {
    'On one spot': () => evaluate(together, labels),
    'On one spot, with a buffer': () => evaluate(together, labels, { buffer: 500 }),
    'On one spot and in one group': () => evaluate(together, labels, { groups }),
    'In one group, spread among the others': () => evaluate(apart, labels, { groups }),
  };
}

export async function run(): Promise<void> {
  const places = cities();
  const target = await besidePeer(places, cityCountries());

  const sizes = SIZES.map((size) => `${figure(size)} rows`);
  const printRow = startTable('\nWith nine rows in ten crowded together, ms:', ['Crowd', ...sizes, 'Growth']);
  const sets = SIZES.map((size) => crowds(places, size));
  let worst = 0;
  for (const name of Object.keys(sets[0])) {
    const [small, large] = await race(
      sets.map((set) => timed(set[name])),
      { budget: 1000, check() {} },
    );
    worst = Math.max(worst, large / small);
    printRow(name, figure(small), figure(large), times(large / small));
  }
  printTargets([
    target,
    {
      work: 'Time for four times the crowd, worst case',
      target: `≤ ${MOST_GROWTH}×`,
      figure: times(worst),
      met: worst <= MOST_GROWTH,
    },
  ]);
}
