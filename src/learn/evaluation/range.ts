// How far the voters were. A score earned among close neighbors says little about locations that lie far from any.
import type { SearchIndex } from '../../search/search-index.ts';
import type { Task, Trials } from './trials.ts';
import type { Band, RangeComparison, Spread } from './types.ts';

/** Each band ends between two of these quantiles. They crowd toward the far end, where the score usually falls. */
const BAND_ENDS = [
  [0.05, 0.15],
  [0.2, 0.35],
  [0.45, 0.6],
  [0.7, 0.8],
  [0.87, 0.93],
  [0.96, 0.985],
];
/** Queries are clearly farther off when this share of them lies where a tenth of the scored rows did. */
const FAR_SHARE = 0.25;

const quantile = (sorted: Float64Array, share: number) => sorted[Math.ceil(share * sorted.length) - 1];
const spreadOf = (sorted: Float64Array): Spread => ({ median: quantile(sorted, 0.5), p90: quantile(sorted, 0.9) });
const finiteSorted = (distances: Float64Array) => distances.filter((distance) => distance < Infinity).sort();

/** The roundest number from `low` to `high`, or else `low` rounded up to three digits. */
function roundest(low: number, high: number): number {
  const power = Math.floor(Math.log10(low));
  let edge = low;
  for (const [step, exponent] of [
    [1, power + 1],
    ...[0, 1, 2].flatMap((digit) => [5, 1].map((unit) => [unit, power - digit])),
  ]) {
    edge = Number(`${Math.ceil(low / Number(`${step}e${exponent}`)) * step}e${exponent}`);
    if (edge <= high) break;
  }
  // Rounding may leave it just short, and a subnormal has no round neighbor.
  return edge >= low && edge < Infinity ? edge : low;
}

/** Round upper edges that share out each set of distances, however wide or narrow its spread. */
function edgesFor(sets: Float64Array[]): number[] {
  const positive = sets.map((set) => set.filter((distance) => distance > 0)).filter((set) => set.length > 0);
  const edges = [0];
  for (const set of positive) {
    for (const [low, high] of BAND_ENDS.map((shares) => shares.map((share) => quantile(set, share)))) {
      if (!edges.some((edge) => edge >= low && edge <= high)) edges.push(roundest(low, high));
    }
  }
  const most = Math.max(0, ...positive.map((set) => set[set.length - 1]));
  if (most > Math.max(...edges)) edges.push(roundest(most, 1.25 * most));
  return [...new Set(edges)].sort((a, b) => a - b);
}

export interface Range {
  distances: Spread | null;
  unanswered: number;
  /** Each band with the positions of its rows in the trials. */
  bands: { band: Band; members: number[] }[];
  queries?: RangeComparison;
}

export function measureRange<Points>(
  index: SearchIndex<unknown, Points>,
  { canVote }: Task,
  trials: Trials,
  queries: Points | undefined,
): Range {
  const earned = finiteSorted(trials.distances);
  const used = queries && finiteSorted(index.nearestMany(queries, { k: 1, filter: canVote }).distances);
  const edges = edgesFor(used ? [earned, used] : [earned]);
  const bands = edges.map((to, i) => {
    const band: Band = { from: edges[i - 1] ?? 0, to, rows: 0, ...(used && { queries: 0 }) };
    return { band, members: [] as number[] };
  });
  const bandOf = (distance: number) => bands.find(({ band }) => distance <= band.to);
  for (let i = 0; i < trials.distances.length; i++) bandOf(trials.distances[i])?.members.push(i);
  for (const { band, members } of bands) band.rows = members.length;
  for (const distance of used || []) {
    const { band } = bandOf(distance) as { band: Required<Band> };
    band.queries++;
  }

  const distances = earned.length > 0 ? spreadOf(earned) : null;
  const range: Range = {
    distances,
    unanswered: trials.rows.length - earned.length,
    bands: bands.filter(({ band }) => band.rows > 0 || band.queries),
  };
  if (!used || used.length === 0 || distances === null) return range;
  const beyond = used.filter((distance) => distance > distances.p90).length / used.length;
  return {
    ...range,
    queries: { count: used.length, distances: spreadOf(used), beyond, isShorter: beyond >= FAR_SHARE },
  };
}
